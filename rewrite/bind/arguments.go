package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// argumentClause is under the rules for stored expressions, though nothing keeps it.
var argumentClause = clause{name: "EXECUTE parameters", stored: true}

// Arguments binds those of an EXECUTE, as a query of one row that has the parameters' types.
func (b *Binder) Arguments(expressions []*pg.Node, params []types.OID) (_ *bound.Statement, err error) {
	defer recovered(&err)
	query := &bound.Select{}
	for i, expression := range expressions {
		e, to := b.argument(expression), b.paramType(params[i])
		if !canCast(e.Type, to, funcs.Assignment) {
			check(pgerr.New(pgerr.DatatypeMismatch, "parameter $%d of type %s cannot be coerced to the expected type %s", i+1, e.Type.OID, params[i]).
				WithHint("You will need to rewrite or cast the expression."), e.Location)
		}
		if to.Row != 0 {
			e = b.cast(e, to, funcs.Assignment)
		}
		query.Outputs = append(query.Outputs, b.output("", b.coerce(e, to.OID)))
	}
	b.statement.Result, b.statement.Counted = query, -1
	return &b.statement, nil
}

func (b *Binder) argument(expression *pg.Node) *bound.Expr {
	defer b.enterRow(argumentClause, nil, nil)()
	return b.expr(expression)
}
