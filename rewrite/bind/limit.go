package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// count binds the argument of LIMIT, OFFSET or a frame, which is the same for all rows.
func (b *Binder) count(expression *pg.Node, construct string) *bound.Expr {
	defer b.in(clause{name: construct})()
	e := b.expr(expression)
	if own := bound.Find(e, func(e *bound.Expr) bool { return e.Op == bound.Ref && e.Column.Level == b.level.depth }); own != nil {
		fail(own.Location, pgerr.InvalidColumnReference, "argument of %s must not contain variables", construct)
	}
	return e
}

func (b *Binder) limit(expression *pg.Node, construct string, code pgerr.Code) *bound.Expr {
	if expression == nil {
		return nil
	}
	e := b.require(b.count(expression, construct), types.Int8, construct)
	return b.notNegative(e, pgerr.New(code, "%s must not be negative", construct))
}

// notNegative fails with err, when the statement runs, if e is negative.
func (b *Binder) notNegative(e *bound.Expr, err *pgerr.Error) *bound.Expr {
	if n, known := e.Value.(int64); known && e.Op == bound.Const {
		if n < 0 && !b.Describing {
			check(err, nowhere)
		}
		return e
	}
	return sharing(e, func(e *bound.Expr) *bound.Expr {
		return choose(b.operator("<", nowhere, e, constant("0", types.Unknown)), raise(err, e.Type), e)
	})
}

// withTies turns a query's limit into one on the rank of its rows by its first keys, which are the user's.
func (b *Binder) withTies(query *bound.Select, keys int) *bound.Select {
	columns, limit, offset := query.Columns(), query.Limit, query.Offset
	order := b.exposeOrder(query)
	query.Limit, query.Offset = nil, nil

	rank := b.function("rank", nowhere)
	rank.Args = []*bound.Expr{node(bound.Over, rank.Type, slices.Clone(order[:keys])...)}
	ranked := rows{from: query}
	rank = b.compute(&ranked, rank)[0]
	if offset != nil {
		rank = b.operator("-", nowhere, rank, node(bound.Coalesce, bigintType, offset, bigint(0)))
	}
	result := b.selectAll(ranked.from, columns)
	result.Where = and(not(isTrue(b.operator(">", nowhere, rank, limit))), not(isTrue(b.operator("=", nowhere, limit, bigint(0)))))
	result.Order, result.Offset = order, offset
	return result
}
