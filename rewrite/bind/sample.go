package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// sample binds TABLESAMPLE. A lake has no pages, so SYSTEM too takes each row by its own chance.
func (b *Binder) sample(sample *pg.RangeTableSample) source {
	s := b.unmarked(sample.Relation)
	table := s.whole().table
	if table == nil {
		fail(sample.Relation.GetRangeVar().Location, pgerr.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views")
	}
	method := b.builtinName(sample.Method, sample.Location)
	if method != "bernoulli" && method != "system" {
		fail(sample.Location, pgerr.UndefinedObject, "tablesample method %s does not exist", method)
	}
	if len(sample.Args) != 1 {
		fail(sample.Location, pgerr.InvalidTablesampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(sample.Args))
	}
	percent := b.require(b.expr(sample.Args[0]), types.Float4, "TABLESAMPLE")
	if volatile := bound.Find(percent, (*bound.Expr).IsVolatile); volatile != nil {
		refuse(volatile.Location, "a volatile function in TABLESAMPLE")
	}
	percent = choose(
		and(b.operator(">=", nowhere, percent, constant("0", types.Unknown)), b.operator("<=", nowhere, percent, constant("100", types.Unknown))),
		percent, raise(pgerr.New(pgerr.InvalidTablesampleArgument, "sample percentage must be between 0 and 100"), percent.Type))
	draw := b.function("random", nowhere)
	if sample.Repeatable != nil {
		if table.Relation.Kind != catalog.KindTable {
			refuse(sample.Location, "REPEATABLE on a system relation")
		}
		seed := b.require(b.expr(sample.Repeatable), types.Float8, "REPEATABLE")
		absent := raise(pgerr.New(pgerr.InvalidTablesampleRepeat, "TABLESAMPLE REPEATABLE parameter cannot be null"), seed.Type)
		draw = node(bound.Draw, seed.Type, ref(table.RowID), node(bound.Coalesce, seed.Type, seed, absent))
	}
	chosen := b.operator("<", nowhere, draw, b.operator("/", nowhere, percent, constant(100.0, types.Float8)))
	s.relation, s.lateral = rows{table, chosen}.selectingAll(), true
	return s
}
