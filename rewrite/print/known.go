package print

import (
	"slices"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// knownRows returns the rows of a relation that only arranges constants, or else nil. Most INSERTs are such.
func knownRows(relation bound.Relation) [][]types.Value {
	rows, _ := evaluate(relation)
	return rows
}

func evaluate(relation bound.Relation) (rows [][]types.Value, columns []*bound.Column) {
	switch r := relation.(type) {
	case nil:
		return [][]types.Value{{}}, nil
	case *bound.Values:
		for _, row := range r.Rows {
			values, known := evaluateRow(row, nil, nil)
			if !known {
				return nil, nil
			}
			rows = append(rows, values)
		}
		return rows, r.Columns
	case *bound.Select:
		if r.Where != nil || r.Sets != nil || len(r.DistinctOn)+len(r.Order) > 0 || r.Limit != nil || r.Offset != nil {
			return nil, nil
		}
		exprs := make([]*bound.Expr, len(r.Outputs))
		for i, output := range r.Outputs {
			exprs[i] = output.Expr
		}
		rows, columns = evaluate(r.From)
		for i, row := range rows {
			values, known := evaluateRow(exprs, row, columns)
			if !known {
				return nil, nil
			}
			if rows[i] = values; r.PassOn {
				rows[i] = append(row, values...)
			}
		}
		if !r.PassOn {
			columns = nil
		}
		return rows, slices.Concat(columns, r.Columns())
	}
	return nil, nil
}

func evaluateRow(exprs []*bound.Expr, input []types.Value, columns []*bound.Column) (values []types.Value, known bool) {
	values = make([]types.Value, len(exprs))
	for i, e := range exprs {
		switch e.Op {
		case bound.Const:
			values[i] = e.Value
		case bound.Ref:
			position := slices.Index(columns, e.Column)
			if position < 0 {
				return nil, false
			}
			values[i] = input[position]
		case bound.Coalesce:
			choices, known := evaluateRow(e.Args, input, columns)
			if !known {
				return nil, false
			}
			if first := slices.IndexFunc(choices, func(v types.Value) bool { return v != nil }); first >= 0 {
				values[i] = choices[first]
			}
		default:
			return nil, false
		}
	}
	return values, true
}
