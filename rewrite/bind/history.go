package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/system"
	"github.com/lakegate/lakegate/tenant"
)

// A snapshot is given by its id or by a time.
var historySignatures = map[string]signatures{
	"lake_snapshots": {{}},
	"lake_at":        {{types.Text, types.Int8}, {types.Text, types.TimestampTZ}},
	"lake_changes": {
		{types.Text, types.Int8, types.Int8}, {types.Text, types.Int8, types.TimestampTZ},
		{types.Text, types.TimestampTZ, types.Int8}, {types.Text, types.TimestampTZ, types.TimestampTZ},
	},
}

// history binds a function that reads the past, or returns nil for any other.
func (b *Binder) history(entry *pg.RangeFunction, calls []*pg.Node) (bound.Relation, *item) {
	call := calls[0].GetFuncCall()
	if call == nil {
		return nil, nil
	}
	name := b.builtinName(call.Funcname, call.Location)
	switch {
	case historySignatures[name] == nil:
		return nil, nil
	case len(calls) > 1 || entry.Ordinality:
		refuse(call.Location, "%s with ORDINALITY or in ROWS FROM", name)
	case b.defining != nil:
		refuse(call.Location, "%s in a view", name)
	}
	args := b.argumentValues(name, call, historySignatures[name])
	if name == "lake_snapshots" {
		source := b.snapshots()
		return source, &item{name: name, fields: b.fieldsOf(source.Columns)}
	}
	table, named := args[0].(string)
	if !named {
		refuse(call.Location, "a parameter as the table of %s", name)
	}
	if name == "lake_at" {
		past := b.pastTable(b.requireForm(table, args[1]))
		return past, &item{name: name, fields: b.tableFields(past)}
	}
	changes, columns := b.changes(table, args[1], args[2])
	return changes, &item{name: name, fields: b.looseFields(columns)}
}

func (b *Binder) snapshots() *bound.Source {
	text := types.Of(types.Text)
	source := &bound.Source{Columns: []*bound.Column{
		b.newColumn("snapshot_id", bigintType), b.newColumn("committed_at", types.Of(types.TimestampTZ)),
		b.newColumn("role", text), b.newColumn("tenant", text), b.newColumn("message", text), b.newColumn("tables", text.Array()),
	}}
	if b.Describing {
		return source
	}
	transactions, err := b.Env.History.Transactions(b.Context)
	check(err, nowhere)
	orNull := func(text string) types.Value {
		if text == "" {
			return nil
		}
		return text
	}
	rows := mapped(b.Env.Access.Today().Recall(transactions), func(t plan.Transaction) []types.Value {
		tables := mapped(t.Tables, func(touch plan.Touch) types.Value { return touch.Name })
		return []types.Value{t.Snapshot, t.Time, orNull(t.Role), orNull(t.Tenant), orNull(t.Message), tables}
	})
	source.Read = &plan.RowsRead{
		Columns: mapped(source.Columns, func(c *bound.Column) types.Type { return c.Type }),
		Count:   len(rows), Open: func() types.RowReader { return types.SliceReader(rows) },
	}
	return source
}

// Form is a table as one snapshot has it, under today's rights.
type Form struct {
	Snapshot int64
	Access   *tenant.Access
	Table    *catalog.Relation // nil if the snapshot has none
}

func (b *Binder) snapshotOf(point types.Value) int64 {
	snapshot, err := plan.SnapshotOf(b.Context, b.Env.History, point)
	check(err, nowhere)
	return snapshot
}

// formOf finds at a snapshot the table that another catalog has, which may be nil.
func (b *Binder) formOf(table *catalog.Relation, snapshot int64) Form {
	then, err := b.Env.History.CatalogAt(b.Context, snapshot)
	check(err, nowhere)
	form := Form{Snapshot: snapshot, Access: b.Env.Access.Past(then)}
	if table != nil {
		form.Table = form.Access.Catalog.Incarnation(table)
	}
	return form
}

// formNamed finds at a point the table that has a name today, or failing that, the one that had it then.
// A point that is not known, as a statement is being described, is taken to be the present.
func (b *Binder) formNamed(name string, point types.Value) Form {
	form := Form{Snapshot: b.Env.Snapshot, Access: b.Env.Access.Today()}
	if form.Table = b.tableNamed(form.Access, name); point != nil {
		form = b.formOf(form.Table, b.snapshotOf(point))
	}
	if form.Table == nil {
		form.Table = b.tableNamed(form.Access, name)
	}
	return form
}

func (b *Binder) requireForm(name string, point types.Value) Form {
	form := b.formNamed(name, point)
	if form.Table == nil {
		fail(nowhere, pgerr.UndefinedTable, `relation "%s" does not exist at snapshot %d`, name, form.Snapshot)
	}
	return form
}

// tableNamed returns nil for a name that is no relation's.
func (b *Binder) tableNamed(access *tenant.Access, name string) *catalog.Relation {
	table, err := system.RelationSpelled(access, name)
	check(err, nowhere)
	if table != nil && (table.Kind != catalog.KindTable || table.Temporary()) {
		check(pgerr.New(pgerr.WrongObjectType, `"%s" is not a table of the lake`, table.Name).
			WithHint("To read a view as it was, set lakegate.as_of."), nowhere)
	}
	return table
}

func (b *Binder) pastTable(form Form) *bound.Table {
	table := b.newTable(b.servable(form))
	table.Past, table.Access = form.Snapshot, form.Access
	b.need(form.Table, catalog.Select).Access = form.Access
	return table
}

// servable makes text of the columns whose enum has since been dropped, or lost one of its labels.
func (b *Binder) servable(form Form) *catalog.Relation {
	table := form.Table.Clone()
	for i, column := range table.Columns {
		then := form.Access.Catalog.Relation(catalog.EnumOf(column.Type))
		if then == nil {
			continue
		}
		now := b.Env.Access.Enum(then.OID)
		if now != nil && !slices.ContainsFunc(then.Labels, func(label string) bool { return !slices.Contains(now.Labels, label) }) {
			continue
		}
		if table.Columns[i].Type = types.Of(types.Text); !column.Type.OID.IsEnum() {
			table.Columns[i].Type = types.Of(types.Text).Array()
		}
	}
	return table
}

func (b *Binder) lifetime(form Form) (first, last int64) {
	first, last, err := b.Env.History.Lifetime(b.Context, form.Snapshot, form.Table.OID)
	check(err, nowhere)
	return first, last
}

// lastForm follows a table up to a snapshot, or to the one before that which dropped it.
func (b *Binder) lastForm(form Form, limit int64) Form {
	for {
		_, last := b.lifetime(form)
		if last >= limit {
			return b.formOf(form.Table, limit)
		}
		next := b.formOf(form.Table, last+1)
		if next.Table == nil {
			return b.formOf(form.Table, last)
		}
		form = next
	}
}

// changes binds lake_changes, in the columns that the table has last. An ALTER that wrote
// the table anew gave each row another rowid, and so shows as their deletion and insertion.
func (b *Binder) changes(name string, start, end types.Value) (bound.Relation, []*bound.Column) {
	form := b.formNamed(name, end)
	from, to := form.Snapshot, form.Snapshot
	if start != nil && end != nil {
		if from = b.snapshotOf(start); from > to {
			fail(nowhere, pgerr.InvalidParameterValue, "snapshot %d comes after snapshot %d", from, to)
		}
		b.formOf(nil, from)
	}
	if form.Table == nil {
		form = b.lastForm(b.requireForm(name, cmp.Or[types.Value](start, from)), to)
	}
	last, union := b.servable(form), &bound.SetOp{Operator: "UNION ALL"}
	union.Columns = append(b.stampColumns(), mapped(last.Columns, func(c catalog.Column) *bound.Column { return b.newColumn(c.Name, c.Type) })...)
	for form.Table != nil {
		if form.Snapshot < to {
			gone := b.pastTable(form)
			union.Inputs = append(union.Inputs, b.changeRows(gone, last, bigint(form.Snapshot+1), constant("delete", types.Text)))
		}
		if form.Snapshot < from {
			break
		}
		feed, stamp := b.pastTable(form), b.stampColumns()
		for _, column := range []*bound.Column{stamp[0], stamp[2]} {
			column.Table, column.Position = feed, len(feed.Columns)
			feed.Columns = append(feed.Columns, column)
		}
		feed.ChangesFrom = &from
		union.Inputs = append(union.Inputs, b.changeRows(feed, last, ref(stamp[0]), ref(stamp[2])))
		if len(form.Table.Formerly) == 0 || b.Describing {
			break
		}
		first, _ := b.lifetime(form)
		if first < from {
			break
		}
		form = b.formOf(form.Table, first-1)
	}
	return union, union.Columns
}

func (b *Binder) stampColumns() []*bound.Column {
	return []*bound.Column{b.newColumn("snapshot_id", bigintType), b.newColumn("rowid", bigintType), b.newColumn("change_type", types.Of(types.Text))}
}

// changeRows gives a table's rows their stamp, and the columns of its last form.
func (b *Binder) changeRows(table *bound.Table, last *catalog.Relation, snapshot, kind *bound.Expr) *bound.Select {
	values := []*bound.Expr{snapshot, ref(table.RowID), kind}
	for i := range last.Columns {
		column := &last.Columns[i]
		if position := table.Relation.Position(column.Number); position >= 0 {
			values = append(values, b.carry(ref(table.Columns[position]), column))
		} else {
			values = append(values, b.missingOf(column, null(column.Type)))
		}
	}
	return &bound.Select{From: table, Outputs: mapped(values, func(e *bound.Expr) bound.Output { return b.output("", e) })}
}

// carry converts a value of one form of a column to another form.
func (b *Binder) carry(value *bound.Expr, column *catalog.Column) *bound.Expr {
	defer withoutPosition()
	if value.Type.OID != column.Type.OID {
		value = b.explicit(value, types.Of(column.Type.OID), nowhere)
	}
	return b.assign(value, column, "its earlier form")
}

// missingOf is the value that a column was given in the rows that are older, if that was one constant.
func (b *Binder) missingOf(column *catalog.Column, otherwise *bound.Expr) *bound.Expr {
	if column.Missing == "" {
		return otherwise
	}
	return b.assign(b.storedOn(column.Missing, defaultClause, nil, nil), column, "default expression")
}
