package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/rewrite/parse"
	"github.com/lakegate/lakegate/rewrite/system"
)

// The catalog keeps an expression in the form that Postgres prints: every implicit cast is written out, every literal
// has its type, and IN, BETWEEN and LIKE are the operators that they stand for. So it needs no binder to be shown.

// anyType is the pseudo-type of a parameter that takes a value as it comes.
var anyType = types.ByName("any").OID

// explicitText returns that form of an expression which binds at this point. A bare literal takes the type given.
func (b *Binder) explicitText(expression *pg.Node, literal types.Type) string {
	tree := proto.CloneOf(expression)
	switch {
	case tree.GetAConst() == nil || b.typeOID(tree) != types.Unknown:
		tree = b.explicitForm(tree)
	case literal.Row != 0:
		tree = b.typedLiteral(tree, literal)
	default:
		tree = b.explicitAs(tree, literal.OID)
	}
	text, err := parse.ExpressionText(tree)
	check(err, nowhere)
	b.storing = true // for any literal that is left as it was written
	defer func() { b.storing = false }()
	b.expr(tree)
	return text
}

func (b *Binder) typeOID(n *pg.Node) types.OID { return b.expr(n).Type.OID }

// explicitAs is explicitForm for a value that is converted to a type. Both change the tree that they are given.
func (b *Binder) explicitAs(n *pg.Node, to types.OID) *pg.Node {
	switch e := b.expr(n); {
	case e.Op == bound.Param:
		return b.castNode(nullNode(), types.WithMod(to, -1))
	case e.Type.OID == to && e.Domain == 0, to == types.Record, to.Elem() == types.Record:
		return b.explicitForm(n)
	case n.GetAConst() != nil && e.Type.OID == types.Unknown:
		return b.typedLiteral(n, types.WithMod(to, -1))
	}
	return b.castNode(b.explicitForm(n), types.WithMod(to, -1))
}

func (b *Binder) castNode(n *pg.Node, to types.Type) *pg.Node {
	model, err := parse.StoredExpression("NULL::" + system.TypeName(b.Env.Access, to))
	check(err, nowhere)
	return &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: n, TypeName: proto.CloneOf(model.GetTypeCast().TypeName)}}}
}

// typedLiteral reads a string once and for all, so that neither the time nor a later setting changes it.
func (b *Binder) typedLiteral(n *pg.Node, t types.Type) *pg.Node {
	if n.GetAConst().Isnull || t.OID.IsReg() {
		return b.castNode(n, t)
	}
	e := b.settle(b.expr(n), t)
	e.Type.Trim = false
	text := string(types.AppendText(nil, e.Type, e.Value, b.Env.Style.WithFormats(types.Formats{})))
	switch unsigned := !strings.HasPrefix(text, "-"); {
	case t.OID == types.Bool:
		text = strconv.FormatBool(e.Value == true)
	case t.OID == types.Int4 && unsigned, t.OID == types.Numeric && t.Mod < 0 && unsigned && strings.Contains(text, "."):
	case t.OID == types.BPChar:
		return b.castNode(n, t) // its value has lost the spaces
	default:
		return b.castNode(pg.MakeAConstStrNode(text, nowhere), t)
	}
	bare, err := parse.StoredExpression(text)
	check(err, nowhere)
	return proto.CloneOf(bare)
}

func (b *Binder) explicitForm(n *pg.Node) *pg.Node {
	switch v := n.Node.(type) {
	case *pg.Node_AConst:
		if e := b.expr(n); e.Op == bound.Const && e.Type.OID.Info().Category == 'N' {
			return b.typedLiteral(pg.MakeAConstStrNode(string(types.AppendText(nil, e.Type, e.Value, nil)), nowhere), types.WithMod(e.Type.OID, -1))
		}
	case *pg.Node_ParamRef: // only ON CONFLICT can have one
		if e := b.expr(n); e.Op == bound.Const && e.Value != nil {
			return b.typedLiteral(pg.MakeAConstStrNode(string(types.AppendText(nil, e.Type, e.Value, b.Env.Style)), nowhere), types.WithMod(e.Type.OID, -1))
		}
		return b.castNode(nullNode(), types.WithMod(b.known(b.expr(n)).Type.OID, -1))
	case *pg.Node_ColumnRef:
		if !isStar(v.ColumnRef) { // the table may be renamed
			v.ColumnRef.Fields = v.ColumnRef.Fields[len(v.ColumnRef.Fields)-1:]
		}
	case *pg.Node_TypeCast:
		return b.explicitCast(n, v.TypeCast)
	case *pg.Node_AExpr:
		return b.explicitOperation(n, v.AExpr)
	case *pg.Node_FuncCall:
		b.explicitCall(b.expr(n), v.FuncCall)
	case *pg.Node_BoolExpr:
		b.explicitAll(v.BoolExpr.Args, types.Bool)
		if first := v.BoolExpr.Args[0]; first.GetBoolExpr().GetBoolop() == v.BoolExpr.Boolop {
			v.BoolExpr.Args[0] = b.castNode(first, boolType) // or the parser would merge the two
		}
	case *pg.Node_NullTest:
		v.NullTest.Arg = b.explicitForm(v.NullTest.Arg)
	case *pg.Node_BooleanTest:
		v.BooleanTest.Arg = b.explicitAs(v.BooleanTest.Arg, types.Bool)
	case *pg.Node_CaseExpr:
		b.explicitCase(v.CaseExpr, b.typeOID(n))
	case *pg.Node_CoalesceExpr:
		b.explicitAll(v.CoalesceExpr.Args, b.typeOID(n))
	case *pg.Node_MinMaxExpr:
		b.explicitAll(v.MinMaxExpr.Args, b.typeOID(n))
	case *pg.Node_AArrayExpr:
		b.explicitAll(v.AArrayExpr.Elements, b.typeOID(n).Elem())
	case *pg.Node_AIndirection:
		v.AIndirection.Arg = b.explicitForm(v.AIndirection.Arg)
	case *pg.Node_CollateClause:
		v.CollateClause.Arg = b.explicitAs(v.CollateClause.Arg, b.known(b.expr(n)).Type.OID)
	}
	return n
}

// explicitAll converts the members of a list. An array among an array's elements is a further dimension.
func (b *Binder) explicitAll(list []*pg.Node, to types.OID) {
	for i, n := range list {
		if to.Elem() == 0 && b.typeOID(n).Elem() != 0 {
			list[i] = b.explicitForm(n)
		} else {
			list[i] = b.explicitAs(n, to)
		}
	}
}

func (b *Binder) explicitCast(n *pg.Node, cast *pg.TypeCast) *pg.Node {
	column := b.declared(cast.TypeName)
	to := column.Type
	if row := cast.Arg.GetRowExpr(); row != nil && len(row.Args) == len(to.Fields()) {
		for i, f := range to.Fields() {
			row.Args[i] = b.explicitAs(row.Args[i], f.Type.OID)
		}
		return n
	}
	if column.Domain != 0 {
		if cast.Arg.GetAArrayExpr() == nil {
			cast.Arg = b.explicitAs(cast.Arg, to.OID)
		}
		return n
	}
	if array := cast.Arg.GetAArrayExpr(); array != nil && to.OID.Elem() != 0 {
		if len(array.Elements) == 0 || to.Mod >= 0 || to.Row != 0 || array.Elements[0].GetAArrayExpr() != nil {
			return n
		}
		b.explicitAll(array.Elements, to.OID.Elem())
		return cast.Arg
	}
	from := b.expr(cast.Arg).Type
	if from.OID == types.Unknown && cast.Arg.GetAConst() != nil {
		return b.typedLiteral(cast.Arg, to)
	}
	if cast.Arg = b.explicitForm(cast.Arg); from.Identity() == to.Identity() && from.Mod == to.Mod && b.expr(cast.Arg).Domain == 0 {
		return cast.Arg
	}
	return n
}

func (b *Binder) explicitCall(e *bound.Expr, call *pg.FuncCall) {
	if e.Op != bound.Call || len(e.Match.Args) != len(call.Args) {
		return
	}
	params := e.Match.Func.Params
	for i := range call.Args {
		arg := &call.Args[i]
		if named := (*arg).GetNamedArgExpr(); named != nil {
			arg = &named.Arg
		}
		switch {
		case i == 0 && e.Match.Func.Name == "extract": // a keyword
		case len(params) > 0 && params[min(i, len(params)-1)] == anyType,
			call.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX && b.typeOID(*arg) != types.Unknown:
			*arg = b.explicitForm(*arg)
		default:
			*arg = b.explicitAs(*arg, e.Match.Args[i])
		}
	}
}

func (b *Binder) explicitCase(c *pg.CaseExpr, result types.OID) {
	for _, arg := range c.Args {
		when, tested := arg.GetCaseWhen(), types.Bool
		if c.Arg != nil {
			tested = b.operandTypes("=", b.known(b.expr(c.Arg)).Type.OID, b.typeOID(when.Expr))[1]
		}
		when.Expr, when.Result = b.explicitAs(when.Expr, tested), b.explicitAs(when.Result, result)
	}
	if c.Arg != nil {
		c.Arg = b.explicitAs(c.Arg, b.known(b.expr(c.Arg)).Type.OID)
	}
	c.Defresult = b.explicitAs(cmp.Or(c.Defresult, nullNode()), result)
}

// operandTypes gives the types that an operator converts its operands to.
func (b *Binder) operandTypes(operator string, operands ...types.OID) []types.OID {
	if match, err := funcs.ResolveOperator(operator, operands); err == nil {
		return match.Args
	}
	return operands
}

func (b *Binder) explicitOperation(n *pg.Node, e *pg.A_Expr) *pg.Node {
	name := b.builtinName(e.Name, e.Location)
	switch {
	case e.Lexpr == nil:
		e.Rexpr = b.explicitAs(e.Rexpr, b.operandTypes(name, b.typeOID(e.Rexpr))[0])
		return n
	case e.Lexpr.GetRowExpr() != nil:
		return n
	}
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.explicitIn(name, e.Lexpr, e.Rexpr.GetList().Items)
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		to := b.operandTypes(name, b.typeOID(e.Lexpr), cmp.Or(b.typeOID(e.Rexpr).Elem(), types.Unknown))
		e.Lexpr, e.Rexpr = b.explicitAs(e.Lexpr, to[0]), b.explicitAs(e.Rexpr, to[1].Array())
		return n
	case pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE, pg.A_Expr_Kind_AEXPR_SIMILAR:
		e.Kind = pg.A_Expr_Kind_AEXPR_OP
	}
	if e.Rexpr.GetList() != nil {
		return b.explicitBetween(e)
	}
	to := b.operandTypes(name, b.typeOID(e.Lexpr), b.typeOID(e.Rexpr))
	if e.Lexpr, e.Rexpr = b.explicitAs(e.Lexpr, to[0]), b.explicitAs(e.Rexpr, to[1]); e.Kind == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT {
		e.Kind = pg.A_Expr_Kind_AEXPR_DISTINCT
		return pg.MakeBoolExprNode(pg.BoolExprType_NOT_EXPR, []*pg.Node{n}, nowhere)
	}
	return n
}

func nullNode() *pg.Node { return &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true}}} }

func operationNode(kind pg.A_Expr_Kind, operator string, left, right *pg.Node) *pg.Node {
	return pg.MakeAExprNode(kind, []*pg.Node{pg.MakeStrNode(operator)}, proto.CloneOf(left), proto.CloneOf(right), nowhere)
}

// junctionNode joins conditions by AND if all must hold, and else by OR.
func junctionNode(all bool, conditions ...*pg.Node) *pg.Node {
	switch {
	case len(conditions) == 1:
		return conditions[0]
	case all:
		return pg.MakeBoolExprNode(pg.BoolExprType_AND_EXPR, conditions, nowhere)
	}
	return pg.MakeBoolExprNode(pg.BoolExprType_OR_EXPR, conditions, nowhere)
}

func (b *Binder) explicitBetween(e *pg.A_Expr) *pg.Node {
	bounds, inside := e.Rexpr.GetList().Items, !strings.Contains(e.Kind.String(), "NOT")
	above, below := ">=", "<="
	if !inside {
		above, below = "<", ">"
	}
	test := func(low, high *pg.Node) *pg.Node {
		return junctionNode(inside, operationNode(pg.A_Expr_Kind_AEXPR_OP, above, e.Lexpr, low), operationNode(pg.A_Expr_Kind_AEXPR_OP, below, e.Lexpr, high))
	}
	if strings.HasSuffix(e.Kind.String(), "SYM") {
		return b.explicitForm(junctionNode(!inside, test(bounds[0], bounds[1]), test(bounds[1], bounds[0])))
	}
	return b.explicitForm(test(bounds[0], bounds[1]))
}

// explicitIn puts the items that hold no column into an array, as inList compares them.
func (b *Binder) explicitIn(operator string, value *pg.Node, items []*pg.Node) *pg.Node {
	varies := func(item *pg.Node) bool { return bound.Find(b.expr(item), isRef) != nil }
	fixed, all := slices.DeleteFunc(slices.Clone(items), varies), operator == "<>"
	var tests []*pg.Node
	if common, _, err := funcs.CommonOID("IN", mapped(append([]*pg.Node{value}, fixed...), b.typeOID)); err == nil && len(fixed) > 1 && common.Elem() == 0 {
		items = slices.DeleteFunc(items, func(item *pg.Node) bool { return !varies(item) })
		b.explicitAll(fixed, common)
		kind := pg.A_Expr_Kind_AEXPR_OP_ANY
		if all {
			kind = pg.A_Expr_Kind_AEXPR_OP_ALL
		}
		tests = append(tests, b.explicitForm(operationNode(kind, operator, value, &pg.Node{Node: &pg.Node_AArrayExpr{AArrayExpr: &pg.A_ArrayExpr{Elements: fixed}}})))
	}
	for _, item := range items {
		tests = append(tests, b.explicitForm(operationNode(pg.A_Expr_Kind_AEXPR_OP, operator, value, item)))
	}
	return junctionNode(all, tests...)
}
