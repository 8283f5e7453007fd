package funcs

import (
	"slices"

	"github.com/lakegate/lakegate/internal/types"
)

// pure1 is Fn1 for a function that needs no Site.
func pure1[A, R any](f func(A) (R, error)) Impl {
	return Fn1(func(_ *Site, a A) (R, error) { return f(a) })
}

// infallible is pure1 for a function that cannot fail.
func infallible[A, R any](f func(A) R) Impl {
	return total(Fn1(func(_ *Site, a A) (R, error) { return f(a), nil }))
}

func pure2[A, B, R any](f func(A, B) (R, error)) Impl {
	return Fn2(func(_ *Site, a A, b B) (R, error) { return f(a, b) })
}

func pure3[A, B, C, R any](f func(A, B, C) (R, error)) Impl {
	return Fn3(func(_ *Site, a A, b B, c C) (R, error) { return f(a, b, c) })
}

// either renders with the fast template where that gives Postgres's answer, and else with the general one.
func either(isExact func(*Call) bool, fast, general string) renderer {
	return renderer{render: func(m *Match, call *Call) (string, error) {
		if !m.spreads() && isExact(call) {
			return m.expand(call, fast)
		}
		return m.expand(call, general)
	}}
}

// known returns an argument's value if it is a constant other than NULL.
func known[T any](arg Arg) (T, bool) {
	value, ok := arg.Value.(T)
	return value, ok && arg.Const
}

// optional returns the argument at index i, or else the default of a shorter signature.
func optional[T any](args []types.Value, i int, otherwise T) T {
	if i < len(args) {
		return args[i].(T)
	}
	return otherwise
}

func valuesOf[T any](items []T) []types.Value {
	array := make([]types.Value, len(items))
	for i, item := range items {
		array[i] = item
	}
	return array
}

// printed is the text that the type's output function gives, or nil for NULL.
func (s *Site) printed(t types.Type, v types.Value) types.Value {
	if v == nil {
		return nil
	}
	return string(types.AppendText(nil, t, v, s.Env.Style))
}

// printsAlike reports that DuckDB's text for each type is Postgres's.
func printsAlike(oids ...types.OID) bool {
	alike := []types.OID{types.Text, types.Varchar, types.Name, types.Int2, types.Int4, types.Int8, types.UUID}
	return !slices.ContainsFunc(oids, func(oid types.OID) bool { return !slices.Contains(alike, oid) })
}
