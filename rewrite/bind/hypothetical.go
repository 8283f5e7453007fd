package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
)

var hypotheticalSets = []string{"rank", "dense_rank", "percent_rank", "cume_dist"}

// hypothetical binds "rank(values) WITHIN GROUP (ORDER BY keys)" and its kin, as counts of the rows that sort before the values.
func (b *Binder) hypothetical(call *pg.FuncCall, name string, values, keys []*bound.Expr) *bound.Expr {
	at := call.Location
	if len(values) != len(keys) {
		fail(at, pgerr.UndefinedFunction, "function %s takes as many direct arguments as ordering columns", name)
	}
	if call.Over != nil {
		fail(at, pgerr.FeatureNotSupported, "OVER is not supported for ordered-set aggregate %s", name)
	}
	var cases []*bound.Expr
	var fields []*target
	for i, key := range keys {
		pair := b.unify("WITHIN GROUP", key.Args[0], values[i])
		if own := bound.Find(values[i], isRef); own != nil {
			refuse(own.Location, "a column in the direct arguments of %s", name)
		}
		b.repeat(pair[0])
		b.repeat(pair[1])
		cases = append(cases, not(b.same(at, pair[0], pair[1])), b.sortsBefore(pair[0], pair[1], key.Value.(bound.Direction)))
		fields = append(fields, &target{expr: pair[0]})
	}
	before := node(bound.Case, boolType, append(cases, constant(name == "cume_dist", types.Bool))...)
	filter := b.condition(call.AggFilter, clause{name: "FILTER"})
	row := b.record(fields, at)
	count := func(condition *bound.Expr) *bound.Expr {
		e := b.function("count", at, row)
		if e.Distinct = name == "dense_rank"; condition != nil {
			e.Args = append(e.Args, node(bound.Filter, boolType, condition))
		}
		return b.ownAggregate(e)
	}
	rank, total := count(and(filter, before)), count(filter)
	next := func(e *bound.Expr) *bound.Expr { return b.operator("+", at, e, bigint(1)) }
	switch name {
	case "percent_rank":
		total = node(bound.Greatest, bigintType, total, bigint(1))
	case "cume_dist":
		rank, total = next(rank), next(total)
	default:
		return located(next(rank), at)
	}
	return located(b.operator("/", at, b.coerce(rank, types.Float8), b.coerce(total, types.Float8)), at)
}

// sortsBefore compares two values that are distinct.
func (b *Binder) sortsBefore(x, y *bound.Expr, direction bound.Direction) *bound.Expr {
	operator, first := "<", y
	if direction.Descending {
		operator = ">"
	}
	if direction.NullsFirst {
		first = x
	}
	return node(bound.Coalesce, boolType, b.operator(operator, nowhere, x, y), isNull(first))
}
