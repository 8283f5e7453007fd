package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// target is an entry of a select list. A hidden one is there only to be sorted or grouped by.
type target struct {
	name   string
	expr   *bound.Expr
	hidden bool
	// column is set once a visible target is an output.
	column *bound.Column
}

// value refers to the target from its query's ORDER BY or DISTINCT.
func (t *target) value() *bound.Expr {
	if t.hidden {
		return t.expr
	}
	return ref(t.column)
}

func (b *Binder) targets(list []*pg.Node) []*target {
	var targets []*target
	for _, entry := range list {
		result := entry.GetResTarget()
		if all, isAll := b.expandAll(result.Val); isAll {
			targets = append(targets, all...)
		} else {
			t := &target{name: result.Name, expr: b.expr(result.Val)}
			if t.name == "" {
				t.name, _ = b.columnName(result.Val)
			}
			targets = append(targets, t)
		}
		checkTargets(len(targets))
	}
	return targets
}

func checkTargets(count int) {
	if count > maxTargets {
		fail(nowhere, pgerr.TooManyColumns, "target lists can have at most %d entries", maxTargets)
	}
}

func targetsOf(fields []field, at int32) []*target {
	return mapped(fields, func(f field) *target { return &target{name: f.name, expr: located(f.value(), at)} })
}

// columnName names an output that has no alias. A sure name outranks that of a cast or a CASE around it.
func (b *Binder) columnName(expression *pg.Node) (name string, sure bool) {
	last := func(names []*pg.Node) string { return names[len(names)-1].GetString_().GetSval() }
	inner := func(expression *pg.Node, otherwise string) (string, bool) {
		if name, sure := b.columnName(expression); sure {
			return name, true
		}
		return otherwise, false
	}
	switch n := expression.GetNode().(type) {
	case *pg.Node_ColumnRef:
		if fields := n.ColumnRef.Fields; isStar(n.ColumnRef) {
			return last(fields[:len(fields)-1]), true
		}
		return last(n.ColumnRef.Fields), true
	case *pg.Node_FuncCall:
		return last(n.FuncCall.Funcname), true
	case *pg.Node_AIndirection:
		for _, step := range slices.Backward(n.AIndirection.Indirection) {
			if name := step.GetString_(); name != nil {
				return name.Sval, true
			}
		}
		return b.columnName(n.AIndirection.Arg)
	case *pg.Node_RowExpr:
		return "row", true
	case *pg.Node_CollateClause:
		return b.columnName(n.CollateClause.Arg)
	case *pg.Node_TypeCast:
		return inner(n.TypeCast.Arg, last(n.TypeCast.TypeName.Names))
	case *pg.Node_CaseExpr:
		return inner(n.CaseExpr.Defresult, "case")
	case *pg.Node_SubLink:
		if name, named := b.subqueryNames[n.SubLink]; named {
			return name, true
		}
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	case *pg.Node_GroupingFunc:
		return "grouping", true
	case *pg.Node_MergeSupportFunc:
		return "merge_action", true
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(keyword(n.MinMaxExpr.Op, "IS_")), true
	case *pg.Node_SqlvalueFunction:
		return valueFunctionName(n.SqlvalueFunction), true
	}
	if name := standardJSONName(expression); name != "" {
		return name, true
	}
	return "?column?", false
}

// keyword is the name of one of the parser's constants, without its prefix.
func keyword(constant interface{ String() string }, prefix string) string {
	return strings.TrimPrefix(constant.String(), prefix)
}
