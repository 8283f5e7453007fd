package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// setOperation binds a chain of one operator as one node, however long it is.
func (b *Binder) setOperation(statement *pg.SelectStmt) *bound.SetOp {
	operands := []*pg.SelectStmt{statement.Rarg}
	left := statement.Larg
	for ; left.Op == statement.Op && left.All == statement.All && isBare(left); left = left.Larg {
		operands = append(operands, left.Rarg)
	}
	operands = append(operands, left)
	slices.Reverse(operands)
	b.countTables(len(operands))
	return b.combine(statement, mapped(operands, func(operand *pg.SelectStmt) *bound.Select {
		if len(operand.LockingClause) > 0 {
			fail(nowhere, pgerr.FeatureNotSupported, "FOR UPDATE is not allowed with UNION/INTERSECT/EXCEPT")
		}
		return b.openQuery(operand)
	}))
}

// isBare reports that a set operation has no clauses of its own.
func isBare(s *pg.SelectStmt) bool {
	return s.WithClause == nil && len(s.SortClause) == 0 && s.LimitCount == nil && s.LimitOffset == nil && len(s.LockingClause) == 0
}

func setOperator(statement *pg.SelectStmt) string {
	if statement.All {
		return keyword(statement.Op, "SETOP_") + " ALL"
	}
	return keyword(statement.Op, "SETOP_")
}

// combine converts the inputs to common types.
func (b *Binder) combine(statement *pg.SelectStmt, inputs []*bound.Select) *bound.SetOp {
	operation := &bound.SetOp{Operator: setOperator(statement)}
	oids := b.commonOIDs(keyword(statement.Op, "SETOP_"), inputs)
	inputs = mapped(inputs, func(input *bound.Select) *bound.Select {
		return b.convertOutputs(input, func(i int, e *bound.Expr) *bound.Expr { return b.coerce(e, oids[i]) })
	})
	for i, first := range inputs[0].Outputs {
		if operation.Operator != "UNION ALL" {
			checkEquality(first.Expr)
		}
		t := funcs.CommonType(mapped(inputs, func(input *bound.Select) funcs.Arg { return input.Outputs[i].Expr.Arg() }))
		operation.Columns = append(operation.Columns, b.newColumn(first.Column.Name, t))
	}
	operation.Inputs = mapped(inputs, func(input *bound.Select) *bound.Select { return b.conform(input, operation.Columns) })
	return operation
}

// commonOIDs takes the inputs two at a time, as Postgres does.
func (b *Binder) commonOIDs(operator string, inputs []*bound.Select) []types.OID {
	oids := mapped(inputs[0].Columns(), func(c *bound.Column) types.OID { return c.Type.OID })
	for _, input := range inputs[1:] {
		if len(input.Outputs) != len(oids) {
			at := nowhere
			if len(input.Outputs) > 0 {
				at = input.Outputs[0].Expr.Location
			}
			fail(at, pgerr.SyntaxError, "each %s query must have the same number of columns", operator)
		}
		for i, output := range input.Outputs {
			var err error
			soFar := null(types.Of(oids[i]))
			oids[i], _, err = funcs.CommonOID(operator, []types.OID{oids[i], output.Column.Type.OID})
			b.checkTypes(err, output.Expr.Location, []*bound.Expr{soFar, output.Expr})
		}
	}
	return oids
}

// conform gives a query's outputs exactly the types of the columns.
func (b *Binder) conform(query *bound.Select, columns []*bound.Column) *bound.Select {
	return b.convertOutputs(query, func(i int, e *bound.Expr) *bound.Expr { return b.cast(e, columns[i].Type, funcs.Implicit) })
}
