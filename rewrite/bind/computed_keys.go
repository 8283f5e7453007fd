package bind

import (
	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/system"
)

// indexOf returns the index of one of the table's keys.
func (c *change) indexOf(key catalog.Constraint) *catalog.Index {
	if key.Computed {
		return c.Env.Access.Catalog.Relation(key.OID).Index
	}
	return &catalog.Index{Elements: mapped(c.relation.Numbers(key.Columns), func(number int16) catalog.IndexElement { return catalog.IndexElement{Column: number} })}
}

// rowOf gives a table's row for stored expressions, which name only the columns at the positions.
func rowOf(table *bound.Table, positions []int) []*bound.Expr {
	row := make([]*bound.Expr, len(table.Columns))
	for _, position := range positions {
		row[position] = ref(table.Columns[position])
	}
	return row
}

// entry computes a row's values in a key's index, and whether the index has the row. exists, if set, is a further condition for that.
func (c *change) entry(key catalog.Constraint, row []*bound.Expr, exists *bound.Expr) (values []*bound.Expr, indexed *bound.Expr) {
	index := c.indexOf(key)
	if indexed = exists; index.Predicate != "" {
		indexed = and(exists, c.storedOn(index.Predicate, predicateClause, c.relation, row))
	}
	return mapped(index.Elements, func(element catalog.IndexElement) *bound.Expr {
		if element.Column != 0 {
			return row[c.relation.Position(element.Column)]
		}
		e := c.storedOn(element.Expression, indexClause, c.relation, row)
		if indexed != nil { // it need not be defined for other rows
			e = choose(indexed, e, null(e.Type))
		}
		return e
	}), indexed
}

// addComputedKeys has add put each row's entries into the write's query, and returns the queries for those of the table.
func (c *change) addComputedKeys(row []*bound.Expr, action *bound.Expr, add func(*bound.Expr) int) (entries map[catalog.OID]*bound.Select) {
	yes, no, tenant := constant(true, types.Bool), constant(false, types.Bool), c.relation.TenantIndex()
	for _, key := range c.relation.Constraints {
		if !key.Computed {
			continue
		}
		if entries == nil {
			entries, c.plan.Computed = map[catalog.OID]*bound.Select{}, map[catalog.OID]*plan.ComputedKey{}
		}
		place := func(row []*bound.Expr, exists *bound.Expr, tenantAt int) []int {
			values, indexed := c.entry(key, row, exists)
			positions := mapped(mapped(values, c.spelledShortest), add)
			if tenant >= 0 {
				positions = append(positions, tenantAt)
			}
			return append(positions, add(choose(indexed, yes, null(boolType))))
		}
		computed := &plan.ComputedKey{Names: system.ElementTexts(c.Env.Access, c.relation, c.indexOf(key))}
		computed.New = place(row, c.ifAction(action, plan.Delete, no, c.ifAction(action, plan.Keep, no, yes)), tenant)
		if c.plan.Action != plan.Insert {
			computed.Old = place(rowOf(c.table, key.Columns), c.ifAction(action, plan.Insert, no, yes), c.plan.Old[tenant])
		}
		c.plan.Computed[key.OID], entries[key.OID] = computed, c.tableEntries(key)
	}
	return entries
}

// tableEntries is the query of plan.ComputedKey.Entries.
func (c *change) tableEntries(key catalog.Constraint) *bound.Select {
	table := c.newTable(c.relation)
	table.Written = true
	values, indexed := c.entry(key, rowOf(table, key.Columns), nil)
	if tenant := c.relation.TenantIndex(); tenant >= 0 {
		values = append(values, ref(table.Columns[tenant]))
	}
	values = append(values, constant(true, types.Bool), ref(table.RowID))
	return rows{table, indexed}.selecting(mapped(values, func(e *bound.Expr) bound.Output { return c.output("", e) })...)
}
