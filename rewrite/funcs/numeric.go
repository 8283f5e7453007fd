package funcs

import (
	"slices"
	"strconv"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/types"
)

// narrowDigits is what a 64-bit decimal holds. DuckDB keeps sums and products of such
// operands in 64 bits, and fails if they do not fit.
const narrowDigits = 18

func init() {
	renderers["numeric_add"] = renderer{render: renderSum, resultType: sumType}
	renderers["numeric_multiply"] = renderer{render: renderProduct, resultType: productType}
	renderers["numeric_round"] = renderer{render: renderRounding, resultType: roundedType}
	renderers["numeric_modulo"] = typed("@numeric_modulo($1, $2)", func(args []Arg) types.Type {
		a, b := args[0].Type, args[1].Type
		return derivedNumeric(min(wholeDigits(a), wholeDigits(b)), max(a.Scale, b.Scale), args)
	})
	renderers["numeric_gcd"] = typed("@numeric_gcd($1, $2)", func(args []Arg) types.Type {
		return derivedNumeric(types.MaxDigits, max(args[0].Type.Scale, args[1].Type.Scale), args)
	})
	renderers["trim_scale"] = typed("$1", func(args []Arg) types.Type {
		t := withOID(args[0].Type, types.Numeric)
		t.Trim = true
		return t
	})
}

// typed is a template with its own rule for the result's type.
func typed(template string, rule func(args []Arg) types.Type) renderer {
	return renderer{
		render:     func(m *Match, call *Call) (string, error) { return m.expand(call, template) },
		resultType: func(_ *Match, args []Arg) types.Type { return rule(args) },
	}
}

func wholeDigits(t types.Type) int { return t.Digits - t.Scale }

// derivedNumeric is a numeric that is trimmed if any operand is.
func derivedNumeric(whole, scale int, operands []Arg) types.Type {
	t := types.NumericOf(whole+scale, scale)
	t.Trim = slices.ContainsFunc(operands, func(a Arg) bool { return a.Type.Trim })
	return t
}

func needsWidening(args []Arg, resultDigits int) bool {
	return resultDigits > narrowDigits && max(args[0].Type.Digits, args[1].Type.Digits) <= narrowDigits
}

func (a *Arg) widen(digits, scale int) {
	a.SQL = ducksql.Cast(a.SQL, types.NumericOf(max(digits, narrowDigits+1), scale))
}

func sumType(_ *Match, args []Arg) types.Type {
	a, b := args[0].Type, args[1].Type
	return derivedNumeric(max(wholeDigits(a), wholeDigits(b))+1, max(a.Scale, b.Scale), args)
}

func renderSum(m *Match, call *Call) (string, error) {
	if !call.Narrow && needsWidening(call.Args, call.Result.Digits) {
		// DuckDB adds a digit for the carry, which gives the declared type with no further cast.
		call.Args[0].widen(call.Result.Digits-1, call.Result.Scale)
	}
	return m.expand(call, infix)
}

// productIsFree reports that the exact scale would leave too few digits before the point.
func productIsFree(a, b types.Type) bool {
	return a.Digits+b.Digits > types.MaxDigits && a.Scale+b.Scale > types.FreeScale
}

func productType(_ *Match, args []Arg) types.Type {
	a, b := args[0].Type, args[1].Type
	if productIsFree(a, b) {
		return types.Of(types.Numeric)
	}
	digits, scale := a.Digits+b.Digits, a.Scale+b.Scale
	if needsWidening(args, digits) {
		// This is what DuckDB derives from the widened operand, so no further cast is needed.
		digits = narrowDigits + 1 + min(a.Digits, b.Digits)
	}
	return derivedNumeric(digits-scale, scale, args)
}

func renderProduct(m *Match, call *Call) (string, error) {
	a, b := &call.Args[0], &call.Args[1]
	if productIsFree(a.Type, b.Type) {
		return m.expand(call, "@numeric_multiply($1, $2)")
	}
	if !call.Narrow && needsWidening(call.Args, call.Result.Digits) {
		if b.Type.Digits > a.Type.Digits {
			a = b
		}
		a.widen(a.Type.Digits, a.Type.Scale)
	}
	return m.expand(call, "$1 * $2")
}

// roundingPlaces returns the second argument of round or trunc, if it is known.
func roundingPlaces(args []Arg) (int, bool) {
	if len(args) == 1 {
		return 0, true
	}
	places, known := args[1].Value.(int64)
	return int(places), known && args[1].Const
}

func roundedType(_ *Match, args []Arg) types.Type {
	from := args[0].Type
	places, known := roundingPlaces(args)
	if !known || places > from.Scale && wholeDigits(from)+places > types.MaxDigits {
		t := types.NumericOf(from.Digits+1, from.Scale)
		t.Trim = true
		return t
	}
	scale := max(places, 0)
	return types.NumericOf(wholeDigits(from)+1+scale, scale)
}

func renderRounding(m *Match, call *Call) (string, error) {
	places, known := roundingPlaces(call.Args)
	switch {
	case !known || places < 0:
		return m.expand(call, "@numeric_round($1, $2)")
	case places >= call.Args[0].Type.Scale:
		return call.Args[0].SQL, nil
	case len(call.Args) == 1:
		return m.expand(call, "$name($1)")
	}
	return m.expand(call, "$name($1, "+strconv.Itoa(places)+")")
}
