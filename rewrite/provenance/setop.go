package provenance

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/rewrite/bound"
)

const unionAll = "UNION ALL"

// operands gives the terms of a set operation's column, or of its rows.
func (t *Tracer) operands(operation *bound.SetOp, position int, kind Kind) (terms Terms) {
	for i := range operation.Inputs {
		input := t.operand(operation, i)
		var own Terms
		if position == allRows {
			own = t.row(input, kind)
		} else {
			own = t.column(input.Outputs[position].Column, kind)
		}
		if operation.Operator == unionAll {
			terms = union(terms, own.changed(func(term Term) *bound.Expr { return t.branchColumn(operation, i, term) }))
			continue
		}
		columns := refs(input.Columns()[:len(operation.Columns)])
		if position == allRows {
			own = union(own, t.deciding(kind, columns...))
		}
		if i == 0 || !strings.HasPrefix(operation.Operator, "EXCEPT") {
			terms = union(terms, t.equalRows(input, columns, refs(operation.Columns), own))
		} else if position == allRows && kind == Context {
			terms = union(terms, t.equalRows(input, nil, nil, own))
		}
	}
	return terms
}

// operand returns an input, which it has put under a layer of its own so that it can take more outputs.
func (t *Tracer) operand(operation *bound.SetOp, i int) *bound.Select {
	key := [2]any{operation, i}
	if t.wrapped[key] == nil {
		input := operation.Inputs[i]
		t.wrapped[key], operation.Inputs[i] = input, t.Over(input, nil, refs(input.Columns())...)
	}
	return t.wrapped[key]
}

// branchColumn refers to a column of a UNION ALL that has a term's IDs in one branch, and NULL in the others.
func (t *Tracer) branchColumn(operation *bound.SetOp, branch int, term Term) *bound.Expr {
	position := slices.IndexFunc(operation.Inputs[branch].Outputs, func(o bound.Output) bool { return bound.Equal(o.Expr, term.IDs) })
	if position < 0 {
		for i := range operation.Inputs {
			t.operand(operation, i)
			t.addOutput(operation.Inputs[i], onlyFor(i == branch, term))
		}
		position = len(operation.Columns)
		operation.Columns = append(slices.Clip(operation.Columns), t.newColumn(operation, term.IDs))
	}
	return ref(operation.Columns[position])
}

// equalRows gives the terms of those rows of a query whose keys equal the values.
func (t *Tracer) equalRows(query *bound.Select, keys, values []*bound.Expr, inner Terms) Terms {
	if len(inner) > 0 && !t.repeatable(&bound.Select{From: query}, keys) {
		refuse("UNION, INTERSECT or EXCEPT over " + unrepeatableInput)
	}
	return t.link([2]any{query, len(keys)}, Link{From: query, Key: Hash(keys...)}).term(Hash(values...), inner)
}
