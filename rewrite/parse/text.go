package parse

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
)

// treeVersion is that of the trees that the parser makes, which its deparser asks for.
const treeVersion = 170007

const selectKeyword = "SELECT "

// Text spells a statement in a normal form.
func Text(statement *pg.Node) (string, error) {
	statement = proto.CloneOf(statement)
	for _, part := range Nodes[proto.Message](statement) {
		if name := bareName(part); name != nil && *name != "" {
			*name = ident.Quote(*name)
		}
		for _, operand := range looseOperands(part) {
			// The deparser leaves out many parentheses that are needed, but prints those of a row with no keyword.
			operand.Node = &pg.Node_RowExpr{RowExpr: &pg.RowExpr{Args: []*pg.Node{{Node: operand.Node}}, RowFormat: pg.CoercionForm_COERCE_IMPLICIT_CAST}}
		}
	}
	return pg.Deparse(&pg.ParseResult{Version: treeVersion, Stmts: []*pg.RawStmt{{Stmt: statement}}})
}

// ExpressionText spells an expression in a normal form.
func ExpressionText(expression *pg.Node) (string, error) {
	query := &pg.SelectStmt{TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(expression, -1)}, Op: pg.SetOperation_SETOP_NONE}
	text, err := Text(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}})
	return strings.TrimPrefix(text, selectKeyword), err
}

// FaithfulText is Text for a statement as the parser gave it. It refuses one whose text would read back as another.
func FaithfulText(statement *pg.Node) (string, error) {
	if text, err := Text(statement); err == nil {
		if again, _ := parse(text); len(again) == 1 && proto.Equal(unlocated(statement), unlocated(again[0])) {
			return text, nil
		}
	}
	return "", pgerr.Unsupported("storing this syntax in a definition")
}

func unlocated(tree *pg.Node) *pg.Node {
	tree = proto.CloneOf(tree)
	for _, part := range Nodes[proto.Message](tree) {
		if location := part.ProtoReflect().Descriptor().Fields().ByName("location"); location != nil {
			part.ProtoReflect().Clear(location)
		}
	}
	return tree
}

// bareName finds the name in a node that the deparser prints without quotes.
func bareName(part proto.Message) *string {
	switch n := part.(type) {
	case *pg.WindowDef:
		return &n.Name
	case *pg.NamedArgExpr:
		return &n.Name
	case *pg.JoinExpr:
		if n.JoinUsingAlias != nil {
			return &n.JoinUsingAlias.Aliasname
		}
	}
	return nil
}

// looseOperands lists the children of a node that need parentheses to stay its children.
func looseOperands(part proto.Message) []*pg.Node {
	var operands []*pg.Node
	switch n := part.(type) {
	case *pg.A_Expr:
		switch n.Kind {
		case pg.A_Expr_Kind_AEXPR_NULLIF:
		case pg.A_Expr_Kind_AEXPR_IN, pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
			operands = []*pg.Node{n.Lexpr}
		default:
			operands = append([]*pg.Node{n.Lexpr, n.Rexpr}, n.Rexpr.GetList().GetItems()...)
		}
	case *pg.FuncCall:
		if n.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX {
			operands = slices.Clone(n.Args)
		}
	case *pg.SubLink:
		operands = []*pg.Node{n.Testexpr}
	case *pg.JsonIsPredicate:
		operands = []*pg.Node{n.Expr}
	case *pg.A_Indirection:
		switch n.Arg.GetNode().(type) {
		case *pg.Node_ColumnRef, *pg.Node_FuncCall, *pg.Node_AIndirection, *pg.Node_AExpr, *pg.Node_TypeCast, *pg.Node_RowExpr, *pg.Node_AArrayExpr:
			// The deparser encloses these itself.
		default:
			return []*pg.Node{n.Arg}
		}
	case interface{ GetArg() *pg.Node }:
		operands = []*pg.Node{n.GetArg()}
	case *pg.SelectStmt:
		if n.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES && n.LimitCount != nil && n.LimitCount.GetAConst() == nil {
			return []*pg.Node{n.LimitCount}
		}
	}
	return slices.DeleteFunc(operands, func(operand *pg.Node) bool { return !isOperation(operand) })
}

// isOperation reports an expression that is written with an operator, or with keywords that act as one.
func isOperation(expression *pg.Node) bool {
	switch n := expression.GetNode().(type) {
	case *pg.Node_AExpr:
		return n.AExpr.Kind != pg.A_Expr_Kind_AEXPR_NULLIF
	case *pg.Node_SubLink:
		return n.SubLink.Testexpr != nil
	case *pg.Node_FuncCall:
		name := n.FuncCall.Funcname[len(n.FuncCall.Funcname)-1].GetString_().GetSval()
		return n.FuncCall.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX && (name == "timezone" || name == "overlaps" || name == "is_normalized")
	case *pg.Node_BoolExpr, *pg.Node_NullTest, *pg.Node_BooleanTest, *pg.Node_CollateClause, *pg.Node_JsonIsPredicate:
		return true
	}
	return false
}
