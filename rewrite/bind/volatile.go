package bind

import "github.com/lakegate/lakegate/rewrite/bound"

// Postgres runs a correlated subquery for each outer row, and the engine once for each distinct value of the
// outer columns that it reads. Where a volatile function would show that, the subquery reads the row's number too.

// variesByRow reports whether a relation is volatile, and reads columns up to lastOuter.
func variesByRow(relation bound.Relation, lastOuter int) bool {
	return bound.FindIn(&bound.Select{From: relation}, (*bound.Expr).IsVolatile) != nil && len(outerColumns(relation, lastOuter)) > 0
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

// takeVarying returns the subqueries of the current query that vary by row, and have not been taken before.
func (b *Binder) takeVarying() (queries []*bound.Select) {
	queries, b.level.varying = b.level.varying, nil
	return queries
}
