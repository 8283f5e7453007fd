package provenance

import (
	"slices"

	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// subquery gives the terms of the rows that a subquery found. What chose them is the value of an EXISTS.
func (t *Tracer) subquery(e *bound.Expr, kind Kind) Terms {
	query := t.unwrapped(e)
	var inner, own Terms
	switch {
	case e.Op == bound.Exists && kind == Value:
		if inner = t.row(query, Context); len(inner) == 0 {
			inner = t.row(query, Value)
		}
	case e.Op == bound.Exists:
	case kind == Value:
		inner = t.column(query.Outputs[0].Column, kind)
	default:
		inner = union(t.column(query.Outputs[0].Column, kind), t.row(query, kind))
	}
	if e.Op == bound.AnyRow {
		own = t.expr(e.Args[0], kind)
	}
	// The outer row's cells chose the subquery's rows even if there were none. Its terms' IDs are no cells.
	outer := slices.DeleteFunc(outerRefs(query), func(e *bound.Expr) bool { return e.Column.ID > firstID || e.Column.Position == plan.RowID })
	return union(own, t.deciding(kind, outer...), t.found(e, query, inner))
}

// unwrapped returns a subquery, which it has put under a layer of its own so that it can take more outputs.
func (t *Tracer) unwrapped(e *bound.Expr) *bound.Select {
	if e.Op != bound.Scalar && e.Op != bound.AnyRow {
		return e.Query
	}
	if t.wrapped[e] == nil {
		t.wrapped[e], e.Query = e.Query, t.Over(e.Query, nil, ref(e.Query.Outputs[0].Column))
	}
	return t.wrapped[e]
}

func (t *Tracer) found(e *bound.Expr, query *bound.Select, inner Terms) Terms {
	if len(inner) == 0 {
		return nil
	}
	again(e)
	var keys, values []*bound.Expr
	if e.Op == bound.AnyRow && e.Value == "=" {
		keys, values = refs(query.Columns()[:1]), e.Args
	}
	if (keys == nil || funcs.Key("", keys[0].Type) == "" && keys[0].Type == values[0].Type) && t.repeatable(&bound.Select{From: query}, keys) {
		terms := t.equalRows(query, keys, values, inner)
		if keys != nil {
			return terms.when(sql("(%s IS NOT NULL)", values[0]))
		}
		return terms
	}
	var matches *bound.Expr
	if keys != nil {
		matches = and(sql("(%s IS NOT NULL)", keys[0]), &bound.Expr{Op: bound.Same, Args: []*bound.Expr{keys[0], values[0]}})
	}
	return inner.listed(func(term Term) *bound.Expr {
		key := [2]any{e, term.IDs.Column}
		if t.wrapped[key] == nil {
			t.wrapped[key] = t.Over(query, matches, sql("list(%s)", term.IDs))
		}
		return &bound.Expr{Op: bound.Scalar, Type: bigint, Query: t.wrapped[key]}
	})
}
