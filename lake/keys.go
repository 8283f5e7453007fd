package lake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/journal"
	"github.com/lakegate/lakegate/lake/locks"
	"github.com/lakegate/lakegate/lake/stage"
)

// arrivals holds for the rows that bring a value of the columns into the table, and departures for those that take one out.
func (b *batch) arrivals(columns []int) condition   { return b.is(plan.Insert).or(b.alters(columns)) }
func (b *batch) departures(columns []int) condition { return b.is(plan.Delete).or(b.alters(columns)) }

// keyed holds if the values at the positions are subject to a key.
func keyed(key *catalog.Constraint, positions []int) condition {
	switch {
	case !key.NullsNotDistinct:
	case key.Computed:
		positions = positions[len(positions)-1:]
	default:
		return always
	}
	return anyNull(positions...).not()
}

// uniqueKey is a key as a batch has it.
type uniqueKey struct {
	*catalog.Constraint
	// in is where the table has the key's values, which follow from the columns at sources.
	in      side
	sources []int
	// now and before are the positions of those values in the batch.
	now, before []int
}

// key returns nil unless a constraint of the table, given by its index, is a key that concerns the batch.
func (b *batch) key(i int) *uniqueKey {
	c := &b.Table.Constraints[i]
	columns := withTenant(b.Table, c.Columns)
	if computed := b.Computed[c.OID]; computed != nil {
		return &uniqueKey{c, entriesOf(computed, b.Table, b.Scope), columns, computed.New, computed.Old}
	}
	if !c.IsPlainKey() {
		return nil
	}
	return &uniqueKey{c, side{table: b.Table, scope: b.Scope, columns: columns}, columns, columns, b.old(columns)}
}

// locksOnKey locks the new values of a key in some rows, and the old ones in others.
func (b *batch) locksOnKey(key *uniqueKey, strength plan.Strength, withNew, withOld condition) (wanted []locks.Lock) {
	lock := locks.Lock{Space: locks.Space{Table: b.Table.OID, Key: key.OID}, Strength: strength}
	if b.rows.where(withNew.or(withOld)).bulk() {
		return wholes(lock, b.tenants)
	}
	add := func(c condition, positions []int, before bool) {
		for _, row := range b.rows.where(c.and(keyed(key.Constraint, positions))).rows {
			lock.Item.Value, lock.Tenant = keyOf(pick(row, positions)), b.tenant(row, before)
			wanted = append(wanted, lock)
		}
	}
	if add(withNew, key.now, false); b.Action != plan.Insert {
		add(withOld, key.before, true)
	}
	return wanted
}

// awaitKeys is acquire that also waits for the unseen transactions, and returns those that committed.
func (t *Txn) awaitKeys(ctx context.Context, v view, wanted []locks.Lock) (committed []*journal.Record, complete bool, err error) {
	unseen, complete, err := t.acquire(ctx, v, wanted, false)
	if err == nil {
		committed, err = awaitAll(ctx, unseen)
	}
	return committed, complete, err
}

// dropConflicts takes out the rows that DO NOTHING skips, after waiting for anyone who is giving up one of their keys. It keeps no lock.
func (e *execution) dropConflicts(ctx context.Context, v view, b *batch) (outcome, error) {
	if b.Conflict == 0 {
		return current, nil
	}
	conflicts := condition{func(row []types.Value) bool { return row[b.Conflict] == true }, plan.ColumnName(b.Conflict)}
	defer e.locks.ReleaseTo(e.locks.Count())
	for _, arbiter := range b.Arbiters {
		unseen, _, err := e.awaitKeys(ctx, v, b.locksOnKey(b.key(arbiter), plan.ForKeyShare, conflicts, never))
		switch {
		case err != nil:
			return current, err
		case len(unseen) > 0 && e.settings.Isolation != ReadCommitted:
			return current, errConcurrentUpdate
		case len(unseen) > 0:
			return stale, e.advance(ctx)
		}
	}
	return current, e.drop(ctx, b, conflicts)
}

// lockKeys locks the keys that a batch adds or removes, and returns a view that shows who has them now.
func (e *execution) lockKeys(ctx context.Context, b *batch) (view, outcome, error) {
	v, held := e.view(), e.locks.Count()
	var arbiters []identity
	for _, arbiter := range b.Arbiters {
		key := b.key(arbiter)
		arbiters = append(arbiters, identity{b.is(plan.Insert).and(keyed(key.Constraint, key.now)), key.now})
	}
	if err := e.dropRepeats(ctx, b, arbiters...); err != nil {
		return v, current, err
	}
	behind := false
	var all []locks.Lock
	for i := range b.Table.Constraints {
		key := b.key(i)
		if key == nil {
			continue
		}
		wanted := b.locksOnKey(key, plan.ForUpdate, b.arrivals(key.sources), b.departures(key.sources))
		unseen, complete, err := e.awaitKeys(ctx, v, wanted)
		switch {
		case err != nil:
			return v, current, err
		case len(unseen) > 0 && slices.Contains(b.Arbiters, i) && e.settings.Isolation != ReadCommitted:
			return v, current, errConcurrentUpdate
		case len(unseen) > 0 && slices.Contains(b.Arbiters, i):
			// The next run locks the key's row, whose holder may come to want the key.
			e.locks.ReleaseTo(held)
			return v, stale, e.advance(ctx)
		}
		behind, all = behind || len(unseen) > 0 || !complete, append(all, wanted...)
	}
	if e.wrote(all); !behind {
		return v, current, nil
	}
	v, err := e.latestView(ctx)
	return v, current, err
}

// checkKeys fails if a key that the batch brings is also another row's.
func (e *execution) checkKeys(ctx context.Context, v view, b *batch) error {
	for i := range b.Table.Constraints {
		key := b.key(i)
		if key == nil {
			continue
		}
		arrived := b.rows.where(b.arrivals(key.sources).and(keyed(key.Constraint, key.now)))
		if key.Computed {
			e.rememberKey(ctx, key.OID, b.Computed[key.OID])
		} else if len(b.rows.rows) == 1 && !arrived.empty() && e.surelyFree(ctx, v, key.in, key.Constraint, b.rows.rows[0]) {
			continue
		}
		found, err := e.duplicate(ctx, v, key.in, key.Constraint, arrived.project(append(slices.Clip(key.now), b.id)...), b.Action == plan.Insert)
		switch {
		case err != nil:
			return err
		case found != nil && e.defers(key.Constraint):
			e.postpone(b.Write, key.Constraint, false, arrived.project(key.now...))
		case found != nil:
			return b.locate(found[len(key.now)], e.errDuplicate(b.Write, key.Constraint, found))
		}
	}
	return nil
}

func (t *Txn) errDuplicate(w *plan.Write, key *catalog.Constraint, values []types.Value) error {
	failure := t.violation(w.Table, key, pgerr.UniqueViolation, `duplicate key value violates unique constraint "%s"`, key.Name)
	if computed := w.Computed[key.OID]; computed != nil {
		return w.Quoting(failure, "Key %s already exists.", t.spellValues(computed.Names, computed.Entries.Columns, values))
	}
	return w.Quoting(failure, "Key %s already exists.", t.spellKey(w.Table, key.Columns, values))
}

// locate adds the line of a COPY to an error, if the row of the id is in memory.
func (b *batch) locate(id types.Value, err error) error {
	if i := slices.IndexFunc(b.rows.rows, func(row []types.Value) bool { return row[b.id] == id }); i >= 0 {
		return b.check.Locate(b.rows.rows[i], -1, err)
	}
	return err
}

// duplicate returns one of the keys, each followed by its row's id, that another row has too. For new rows, it is the first.
func (e *execution) duplicate(ctx context.Context, v view, in side, key *catalog.Constraint, keys *rowset, added bool) ([]types.Value, error) {
	if keys.empty() {
		return nil, nil
	}
	m := e.match(keys, in, key.NullsNotDistinct)
	id := m.key[len(in.columns)]
	other := "t.rowid <> " + id
	if added && len(keys.rows) > 1 {
		other = "t.rowid < " + id + " ORDER BY " + id
	}
	return firstOf(e.rows(ctx, v, m.found("")+" AND "+other+" LIMIT 1", m.reads...))
}

func firstOf(rows [][]types.Value, err error) ([]types.Value, error) {
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

func (t *Txn) violation(table *catalog.Relation, constraint *catalog.Constraint, code pgerr.Code, format string, args ...any) *pgerr.Error {
	err := pgerr.New(code, format, args...)
	err.Schema, err.Table, err.Constraint = t.schemaOf(table), table.Name, constraint.Name
	return err
}

// spellKey gives "(a, b)=(1, 2)". As in Postgres, the caller's first values are those of the columns.
func (t *Txn) spellKey(table *catalog.Relation, columns []int, values []types.Value) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = ident.Quote(table.Columns[column].Name)
	}
	return t.spellValues(names, pick(stage.ColumnTypes(table), columns), values)
}

func (t *Txn) spellValues(names []string, of []types.Type, values []types.Value) string {
	spelled := stage.Spell(of[:len(names)], values, t.settings.Style)
	return "(" + strings.Join(names, ", ") + ")=(" + strings.Join(spelled, ", ") + ")"
}

// side is some columns of a table in a scope.
type side struct {
	table   *catalog.Relation
	scope   catalog.Scope
	columns []int
	// entries, if set, is a computed key's query, and the columns are its own.
	entries *plan.Query
}

// match is the parts of a query that pairs keys with the rows, named t, whose columns have their first values.
type match struct {
	reads []plan.Read
	// table is the FROM item of the rows.
	table string
	// keys is the FROM item of the keys, or empty for just one. key spells each of their columns.
	keys string
	key  []string
	on   string
}

// source returns a FROM item with the side's columns and rowid, and the read for its one hole.
func (s side) source() (string, *plan.TableRead) {
	if s.entries == nil {
		return plan.Hole(0), &plan.TableRead{Table: s.table, Scope: s.scope, Columns: slices.Compact(slices.Sorted(slices.Values(append([]int{plan.RowID}, s.columns...))))}
	}
	read := *s.entries.Reads[0].(*plan.TableRead)
	read.Scope = s.scope
	return fmt.Sprintf("(SELECT *, c%d AS rowid FROM (%s))", len(s.columns), s.entries.SQL), &read
}

func (e *execution) match(keys *rowset, in side, nullsMatch bool) match {
	table, read := in.source()
	m := match{reads: []plan.Read{read}, table: table}
	for i, t := range keys.columns {
		if m.key = append(m.key, "k."+plan.ColumnName(i)); len(keys.rows) == 1 {
			m.key[i] = ducksql.Literal(keys.rows[0][i], t)
		}
	}
	if len(keys.rows) != 1 {
		m.reads, m.keys = append(m.reads, e.readOf(keys)), plan.Hole(1)+" AS k"
	}
	var on []string
	for i, column := range in.columns {
		if name := "t." + plan.ColumnName(column); nullsMatch {
			on = append(on, name+" IS NOT DISTINCT FROM "+m.key[i])
		} else if on = append(on, name+" = "+m.key[i]); in.entries == nil {
			for _, filter := range bounds(keys, i, column, in.table.Columns[column].Type) {
				if read.Filters = append(read.Filters, filter); filter.Operator != "=" {
					on = append(on, name+" "+filter.Operator+" "+ducksql.Literal(filter.Value, filter.Type))
				}
			}
		}
	}
	m.on = strings.Join(on, " AND ")
	return m
}

// bounds returns filters on a column that hold wherever it equals one of the keys' values at a position.
func bounds(keys *rowset, position, column int, t types.Type) []plan.Filter {
	filter := func(operator string, value types.Value) plan.Filter {
		return plan.Filter{Column: column, Operator: operator, Value: value, Type: keys.columns[position]}
	}
	var numbers []int64
	for _, row := range keys.rows {
		if number, ok := row[position].(int64); ok {
			numbers = append(numbers, number)
		}
	}
	switch {
	case len(keys.rows) == 1 && (numbers != nil || t.OID == keys.columns[position].OID):
		return []plan.Filter{filter("=", keys.rows[0][position])}
	case numbers != nil:
		return []plan.Filter{filter(">=", slices.Min(numbers)), filter("<=", slices.Max(numbers))}
	}
	return nil
}

// found selects the key of each pair, and then more. Conditions may follow, each after an AND.
func (m match) found(more string) string {
	from := m.table + " AS t"
	if m.keys != "" {
		from += ", " + m.keys
	}
	return fmt.Sprintf("SELECT %s%s FROM %s WHERE %s", strings.Join(m.key, ", "), more, from, m.on)
}

// missing selects the keys that are in no pair, and present the others.
func (m match) missing() string { return m.joined("ANTI") }
func (m match) present() string { return m.joined("SEMI") }

func (m match) joined(kind string) string {
	keys := m.keys
	if keys == "" {
		keys = "(SELECT 1)"
	}
	return fmt.Sprintf("SELECT %s FROM %s %s JOIN %s AS t ON %s", aliased(m.key), keys, kind, m.table, m.on)
}

func aliased(items []string) string {
	named := make([]string, len(items))
	for i, item := range items {
		named[i] = item + " AS " + plan.ColumnName(i)
	}
	return strings.Join(named, ", ")
}
