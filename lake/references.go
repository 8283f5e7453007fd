package lake

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

// link is a foreign key within a scope. If the parent is scoped, the columns of both sides end in the tenant's.
type link struct {
	key           *catalog.Constraint
	child, parent side
}

// newLink takes the scope of a write to one of the key's tables.
func newLink(c *catalog.Catalog, child *catalog.Relation, key *catalog.Constraint, scope catalog.Scope) link {
	parent := c.Relation(key.References.Table)
	l := link{key, side{table: child, scope: scope, columns: key.Columns}, side{table: parent, scope: scope, columns: key.References.Columns}}
	if parent.TenantColumn != "" && child.TenantColumn != "" {
		l.child.columns, l.parent.columns = withTenant(child, l.child.columns), withTenant(parent, l.parent.columns)
	}
	for _, s := range []*side{&l.child, &l.parent} {
		if s.table.TenantColumn == "" {
			s.scope = catalog.Scope{All: true}
		}
	}
	return l
}

// enforceReferences makes foreign keys hold after the statement's writes, and after those that it calls for itself.
func (e *execution) enforceReferences(ctx context.Context) error {
	var deferred []func() error
	for i := 0; i < len(e.written); i++ {
		b := e.written[i]
		if b.Action != plan.Insert && slices.ContainsFunc(b.Table.Constraints, func(c catalog.Constraint) bool { return c.IsKey() }) {
			for _, referrer := range e.catalog.Referrers(b.Table.OID) {
				l := newLink(e.catalog, referrer.Table, referrer.Key, b.Scope)
				for _, changed := range []bool{false, true} {
					check, err := e.react(ctx, b, l, changed)
					if err != nil {
						return err
					}
					deferred = append(deferred, check)
				}
			}
		}
		for j := range b.Table.Constraints {
			if key := &b.Table.Constraints[j]; key.Kind == catalog.ForeignKey {
				deferred = append(deferred, func() error { return e.requireParents(ctx, b, newLink(e.catalog, b.Table, key, b.Scope)) })
			}
		}
	}
	for _, check := range deferred {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// react takes the action of a foreign key whose parents a batch has deleted or changed, and returns what is left to check.
func (e *execution) react(ctx context.Context, b *batch, l link, changed bool) (func() error, error) {
	to, old := l.key.References, b.old(l.parent.columns)
	reaction, rows := to.OnDelete, b.is(plan.Delete)
	if changed {
		reaction, rows = to.OnUpdate, b.alters(l.parent.columns)
	}
	gone := b.rows.where(rows.and(anyNull(old...).not()))
	check := func() error {
		return e.forbidChildren(ctx, b.Write, l, gone.project(old...), reaction == catalog.Restrict)
	}
	if reaction == catalog.NoAction && e.plan.React != nil && e.defers(l.key) {
		e.postpone(b.Write, l.key, true, gone.project(old...))
		return func() error { return nil }, nil
	}
	if gone.empty() || e.plan.React == nil || reaction == catalog.NoAction || reaction == catalog.Restrict {
		return check, nil
	}
	layout := b.old(to.Columns)
	if changed {
		layout = append(layout, to.Columns...)
	}
	if at := b.Table.TenantIndex(); at >= 0 {
		layout = append(layout, b.Old[at])
	}
	// A write waits for whoever is altering the table, which may be another tenant's own.
	child, err := e.anyChild(ctx, e.view(), e.match(gone.project(old...), l.child, false))
	if child != nil {
		var write *plan.Write
		if write, err = e.plan.React(l.child.table, l.key, l.child.scope, changed, e.readOf(gone.project(layout...))); err == nil {
			_, err = e.write(ctx, write, e.stage.State, nil)
		}
	}
	switch {
	case reaction == catalog.SetDefault, changed && slices.Contains(b.Assigned, b.Table.TenantIndex()):
		// A default may be the key that has gone, and a child cannot follow its parent to another tenant.
		return check, err
	case e.settings.Isolation != ReadCommitted:
		// The action has missed any child that is newer than the snapshot.
		return func() error {
			if err := check(); !pgerr.Is(err, pgerr.ForeignKeyViolation) {
				return err
			}
			return errConcurrentUpdate
		}, err
	}
	return func() error { return nil }, err
}

// forbidChildren fails if a row refers to one of the keys. Unless restrict is set, another parent may have taken the key over.
func (e *execution) forbidChildren(ctx context.Context, w *plan.Write, l link, keys *rowset, restrict bool) (err error) {
	if !restrict {
		if keys, err = e.missing(ctx, e.view(), keys, l.parent); err != nil {
			return err
		}
	}
	for outcome := stale; !keys.empty() && outcome != current; {
		v := e.view()
		if e.settings.Isolation != ReadCommitted {
			if v, err = e.latestView(ctx); err != nil {
				return err
			}
		}
		// The table may have been altered since. If another has taken its place, the commit checks that one.
		table := v.catalog.Relation(l.child.table.OID)
		if table == nil || table.Constraint(l.key.OID) == nil {
			return nil
		}
		l = newLink(v.catalog, table, table.Constraint(l.key.OID), w.Scope)
		m := e.match(keys, l.child, false)
		found, err := e.anyChild(ctx, v, m)
		if found == nil {
			return err
		}
		// The child may be on its way out.
		child := lockIDs(m.reads[0].(*plan.TableRead), &rowset{rows: [][]types.Value{found}}, len(found)-1, plan.ForShare)
		if outcome, err = e.lockRows(ctx, v, l.child.table, child, false); err != nil {
			return err
		}
		if outcome == current {
			failure := e.violation(l.child.table, l.key, pgerr.ForeignKeyViolation, `update or delete on table "%s" violates foreign key constraint "%s" on table "%s"`,
				l.parent.table.Name, l.key.Name, l.child.table.Name)
			return w.Quoting(failure, `Key %s is still referenced from table "%s".`, e.spellKey(l.parent.table, l.key.References.Columns, found), l.child.table.Name)
		}
	}
	return nil
}

// anyChild returns one of a match's keys, followed by the id of a row that has it, or nil.
func (e *execution) anyChild(ctx context.Context, v view, m match) ([]types.Value, error) {
	return firstOf(e.rows(ctx, v, m.found(", t.rowid")+" LIMIT 1", m.reads...))
}

// missing returns the keys that no row has.
func (e *execution) missing(ctx context.Context, v view, keys *rowset, in side) (*rowset, error) {
	return e.subset(ctx, v, keys, in, match.missing)
}

// subset returns the keys that a query on their match selects.
func (e *execution) subset(ctx context.Context, v view, keys *rowset, in side, query func(match) string) (*rowset, error) {
	if keys.empty() {
		return keys, nil
	}
	m, chosen := e.match(keys, in, false), &rowset{columns: keys.columns}
	var err error
	if !keys.bulk() {
		chosen.rows, err = e.rows(ctx, v, query(m), m.reads...)
		return chosen, err
	}
	table, count, err := e.spool(ctx, v, &plan.Query{SQL: plan.Text(query(m)), Reads: m.reads})
	if count > 0 {
		chosen.from = table
	}
	return chosen, err
}

func (t *Txn) errOrphan(l link) *pgerr.Error {
	return t.violation(l.child.table, l.key, pgerr.ForeignKeyViolation, `insert or update on table "%s" violates foreign key constraint "%s"`, l.child.table.Name, l.key.Name)
}

// requireParents fails unless each row that a batch has stored finds its parent, and keeps those from going.
func (e *execution) requireParents(ctx context.Context, b *batch, l link) error {
	arrived, columns := b.rows.where(b.arrivals(l.child.columns)), l.key.Columns
	subject := anyNull(columns...).not()
	if l.key.References.MatchFull {
		subject = anyValue(columns)
	}
	keys := arrived.where(subject).project(l.child.columns...)
	if e.defers(l.key) {
		e.postpone(b.Write, l.key, false, keys)
		return nil
	}
	return e.requireKeys(ctx, b.Write, l, keys)
}

func anyValue(positions []int) condition {
	return anyOf(positions, func(position int) condition { return anyNull(position).not() })
}

// forbidPartial fails if a row still has one of the keys, in which MATCH FULL has found a NULL.
func (e *execution) forbidPartial(ctx context.Context, l link, keys *rowset) error {
	if key, err := keys.first(ctx, e.lake.db); key == nil {
		return err
	}
	if child, err := e.anyChild(ctx, e.view(), e.match(keys, l.child, true)); child == nil {
		return err
	}
	return e.errOrphan(l).WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
}

// requireKeys is requireParents for the keys that a write has stored, less those that no child has any more.
func (e *execution) requireKeys(ctx context.Context, w *plan.Write, l link, keys *rowset) error {
	if l.key.References.MatchFull {
		partial := anyNull(upTo(len(l.key.Columns))...)
		if err := e.forbidPartial(ctx, l, keys.where(partial)); err != nil {
			return err
		}
		keys = keys.where(partial.not())
	}
	if keys.rows = distinct(keys.rows, identity{always, upTo(len(keys.columns))}); keys.empty() {
		return nil
	}
	orphan, err := e.lockParents(ctx, keys, l.parent)
	if orphan == nil {
		return err
	}
	if child, err := e.anyChild(ctx, e.view(), e.match(&rowset{columns: keys.columns, rows: [][]types.Value{orphan}}, l.child, false)); err != nil {
		return err
	} else if child != nil {
		return w.Quoting(e.errOrphan(l), `Key %s is not present in table "%s".`, e.spellKey(l.child.table, l.key.Columns, orphan), l.parent.table.Name)
	}
	if keys, err = e.subset(ctx, e.view(), keys, l.child, match.present); err != nil {
		return err
	}
	return e.requireKeys(ctx, w, l, keys)
}

// lockParents locks the rows that have the keys, and returns a key that none has.
func (e *execution) lockParents(ctx context.Context, keys *rowset, in side) (orphan []types.Value, err error) {
	for {
		v, m, parents := e.view(), e.match(keys, in, false), keys
		if !keys.bulk() {
			parents = &rowset{}
			if parents.rows, err = e.rows(ctx, v, m.found(", t.rowid"), m.reads...); err != nil {
				return nil, err
			}
		}
		wanted := lockIDs(m.reads[0].(*plan.TableRead), parents, len(keys.columns), plan.ForKeyShare)
		if outcome, err := e.lockRows(ctx, v, in.table, wanted, false); err != nil {
			return nil, err
		} else if outcome != current {
			continue
		}
		if e.wrote(wanted); keys.bulk() {
			return firstOf(e.rows(ctx, v, m.missing()+" LIMIT 1", m.reads...))
		}
		present := map[string]bool{}
		for _, parent := range parents.rows {
			present[keyOf(parent[:len(keys.columns)])] = true
		}
		return keys.where(condition{holds: func(key []types.Value) bool { return !present[keyOf(key)] }}).first(ctx, nil)
	}
}
