package bind

import (
	"slices"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// Postgres runs a correlated subquery for each outer row, and the engine once for each distinct value of the
// outer columns that it reads. Where that would show, the subquery is made to read the row's number too.

// variesByRow reports whether a relation can differ between rows that are equal in the columns up to lastOuter.
// That takes a volatile function, or an interval: 1 month equals 30 days, but adds otherwise.
func variesByRow(relation bound.Relation, lastOuter int) bool {
	columns := outerColumns(relation, lastOuter)
	return slices.ContainsFunc(columns, func(c *bound.Column) bool { return hasInterval(c.Type) }) ||
		len(columns) > 0 && bound.FindIn(&bound.Select{From: relation}, (*bound.Expr).IsVolatile) != nil
}

func hasInterval(t types.Type) bool {
	return t.OID == types.Interval || t.OID.Elem() == types.Interval ||
		slices.ContainsFunc(t.Fields(), func(f types.Field) bool { return hasInterval(f.Type) })
}

// runForEachRow returns the rows to use in place of from, for each of which the queries then run.
func (b *Binder) runForEachRow(from bound.Relation, queries ...*bound.Select) bound.Relation {
	if from == nil || len(queries) == 0 {
		return from
	}
	numbered := rows{from: from}
	number := b.numberRows(&numbered)
	for _, query := range queries {
		query.Where = and(query.Where, not(isNull(number)))
	}
	return numbered.from
}

// separate is runForEachRow for the sides of a join.
func (b *Binder) separate(join *bound.Join, right source) {
	if right.varies {
		query := rows{from: join.Right}.selectingAll()
		join.Left, join.Right = b.runForEachRow(join.Left, query), query
	}
}

// separatePairs is runForEachRow for the subqueries in a join's condition.
func (b *Binder) separatePairs(join *bound.Join, queries []*bound.Select) {
	join.Left, join.Right = b.runForEachRow(join.Left, queries...), b.runForEachRow(join.Right, queries...)
}

// takeVarying returns the subqueries of the current query that vary by row, and have not been taken before.
func (b *Binder) takeVarying() (queries []*bound.Select) {
	queries, b.level.varying = b.level.varying, nil
	return queries
}

// takeVaryingIn is takeVarying for those within some outputs.
func (b *Binder) takeVaryingIn(outputs []bound.Output) (queries []*bound.Select) {
	b.level.varying = slices.DeleteFunc(b.level.varying, func(query *bound.Select) bool {
		within := bound.FindIn(&bound.Select{Outputs: outputs}, func(e *bound.Expr) bool {
			return e.Query == query || e.Query != nil && e.Query.From == bound.Relation(query)
		}) != nil
		if within {
			queries = append(queries, query)
		}
		return within
	})
	return queries
}
