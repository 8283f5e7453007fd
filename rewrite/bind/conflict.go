package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/rewrite/bound"
)

var errUpsertTwice = pgerr.New(pgerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
	WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")

// onConflict looks for the proposed rows' keys in the table.
func (c *change) onConflict(onConflict *pg.OnConflictClause, proposed []*bound.Expr) {
	updates := onConflict.Action == pg.OnConflictAction_ONCONFLICT_UPDATE
	if updates && onConflict.Infer == nil {
		check(pgerr.New(pgerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			WithHint("For example, ON CONFLICT (column_name)."), onConflict.Location)
	}
	if c.rows.from != nil {
		c.sequence = c.numberRows(&c.rows)
	}
	proposed = c.complete(proposed, true)
	insert := branch{action: plan.Insert, values: proposed}
	c.plan.Arbiters = c.arbiters(onConflict.Infer)

	// A row that breaks another rule is not looked for, and so fails as an insert.
	var broken []*bound.Expr
	if violation := c.violation(proposed); violation != nil {
		broken = append(broken, not(isNull(violation)))
	}
	for i, column := range c.relation.Columns {
		if e := proposed[i]; column.NotNull && (e.Op != bound.Const || e.Value == nil) {
			broken = append(broken, isNull(e))
		}
	}
	if !updates {
		c.branches = []branch{insert}
		if free := and(mapped(c.plan.Arbiters, func(key int) *bound.Expr {
			table := c.newTable(c.relation)
			table.Written = true
			return not(subquery(bound.Exists, boolType, rows{table, c.sameKey(table, key, proposed)}.selecting()))
		})...); free != nil {
			c.conflict = c.compute(&c.rows, not(or(append(broken, free)...)))[0]
		}
		return
	}

	c.item.need.Privileges |= catalog.Update
	c.plan.Repeats, c.plan.RepeatError = true, errUpsertTwice
	c.rows = rows{from: &bound.Join{Kind: bound.LeftJoin, Left: c.selectingAll(), Right: c.table, On: c.sameKey(c.table, c.plan.Arbiters[0], proposed)}}
	excluded := rowItem(c.relation, "excluded", func(position int) *bound.Expr { return proposed[position] })
	defer c.seeing(c.item, c.readable(excluded))()
	insert.condition = or(append(broken, isNull(ref(c.table.RowID)))...)
	update := branch{action: plan.Update, values: c.assignments(onConflict.TargetList)}
	update.condition = c.condition(onConflict.WhereClause, clause{name: "WHERE"})
	c.branches = []branch{insert, update, {action: plan.Keep}}
}

// selectingAll makes a relation of the rows.
func (r rows) selectingAll() *bound.Select {
	all := r.selecting()
	all.PassOn = true
	return all
}

// sameKey compares a row with those of a table, within its tenant.
func (c *change) sameKey(table *bound.Table, key int, row []*bound.Expr) *bound.Expr {
	constraint := c.relation.Constraints[key]
	positions := c.withoutTenant(constraint.Columns)
	if tenant := c.relation.TenantIndex(); tenant >= 0 {
		positions = append(positions, tenant)
	}
	return and(mapped(positions, func(position int) *bound.Expr {
		if constraint.NullsNotDistinct {
			return c.same(nowhere, ref(table.Columns[position]), row[position])
		}
		return c.operator("=", nowhere, ref(table.Columns[position]), row[position])
	})...)
}

// withoutTenant sorts a key's columns, less the one that every key implies.
func (c *change) withoutTenant(positions []int) []int {
	positions = slices.DeleteFunc(slices.Clone(positions), func(position int) bool { return position == c.relation.TenantIndex() })
	slices.Sort(positions)
	return slices.Compact(positions)
}

// arbiters lists the keys that the clause names, or all if it names none.
func (c *change) arbiters(infer *pg.InferClause) (keys []int) {
	matches := func(catalog.Constraint) bool { return true }
	switch {
	case infer.GetConname() != "":
		matches = func(key catalog.Constraint) bool { return key.Name == infer.Conname }
		i := slices.IndexFunc(c.relation.Constraints, matches)
		if i < 0 {
			fail(nowhere, pgerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, infer.Conname, c.relation.Name)
		}
		if !c.relation.Constraints[i].IsKey() {
			fail(nowhere, pgerr.WrongObjectType, "constraint in ON CONFLICT clause has no associated index")
		}
	case infer != nil:
		named := c.withoutTenant(mapped(infer.IndexElems, func(entry *pg.Node) int {
			element := entry.GetIndexElem()
			position := c.relation.ColumnIndex(element.Name)
			if element.Expr != nil || len(element.Collation) > 0 || len(element.Opclass) > 0 {
				return -2 // no key has such a part
			}
			if position < 0 {
				fail(infer.Location, pgerr.UndefinedColumn, `column "%s" does not exist`, element.Name)
			}
			return position
		}))
		matches = func(key catalog.Constraint) bool { return slices.Equal(c.withoutTenant(key.Columns), named) }
		defer c.seeing(c.item)()
		c.condition(infer.WhereClause, clause{name: "index predicates"}) // a key holds for all rows, so for these too
	}
	for i, key := range c.relation.Constraints {
		if key.IsKey() && matches(key) {
			keys = append(keys, i)
		}
	}
	if infer != nil {
		c.item.need.Privileges |= catalog.Select
		if len(keys) == 0 {
			fail(nowhere, pgerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification")
		}
	}
	return keys
}
