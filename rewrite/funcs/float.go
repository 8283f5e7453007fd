package funcs

import (
	"math"
	"math/rand/v2"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

var (
	errDivisionByZero  = pgerr.New(pgerr.DivisionByZero, "division by zero")
	errFloatOverflow   = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")
	errFloatUnderflow  = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: underflow")
	errInputOutOfRange = pgerr.New(pgerr.NumericValueOutOfRange, "input is out of range")
	errZeroToNegative  = pgerr.New(pgerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	errComplexPower    = pgerr.New(pgerr.InvalidArgumentForPower, "a negative number raised to a non-integer power yields a complex result")
	errLogOfZero       = pgerr.New(pgerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	errLogOfNegative   = pgerr.New(pgerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
)

func init() {
	Register("float4_arithmetic", floatArithmetic[float32]())
	Register("float8_arithmetic", floatArithmetic[float64]())
	Register("float_multiply", dyadic(multiplyFloats[float64]))
	Register("float_divide", dyadic(divideFloats[float64]))
	Register("float_round", total(unary(func(_ *Site, x float64) (float64, error) { return math.RoundToEven(x), nil })))
	Register("float_bucket", Impl{Row: floatBucket})
	Register("random_normal", dyadic(func(mean, deviation float64) (float64, error) {
		return mean + deviation*rand.NormFloat64(), nil
	}))

	Register("check_power", Fn3(checkPower))
	Register("check_exp", dyadic(func(x, result float64) (float64, error) {
		return result, checkFloat(result, isInf(x), isInf(x))
	}))
	Register("check_logarithm", unary(func(_ *Site, x float64) (float64, error) {
		return x, checkLogarithm(x == 0, x < 0)
	}))
	Register("check_angle", checkInput(isInf[float64]))
	Register("check_unit", checkInput(func(x float64) bool { return x < -1 || x > 1 }))
}

type float interface{ float32 | float64 }

func isInf[F float](x F) bool { return math.IsInf(float64(x), 0) }

func checkFloat[F float](result F, mayBeInfinite, mayBeZero bool) error {
	switch {
	case isInf(result) && !mayBeInfinite:
		return errFloatOverflow
	case result == 0 && !mayBeZero:
		return errFloatUnderflow
	}
	return nil
}

func floatArithmetic[F float]() Impl {
	return byName(map[string]Impl{
		"+": dyadic(addFloats[F]),
		"-": dyadic(func(a, b F) (F, error) { return addFloats(a, -b) }),
		"*": dyadic(multiplyFloats[F]),
		"/": dyadic(divideFloats[F]),
	})
}

func addFloats[F float](a, b F) (F, error) { return a + b, checkFloat(a+b, isInf(a) || isInf(b), true) }

func multiplyFloats[F float](a, b F) (F, error) {
	return a * b, checkFloat(a*b, isInf(a) || isInf(b), a == 0 || b == 0)
}

func divideFloats[F float](a, b F) (F, error) {
	if b == 0 && !math.IsNaN(float64(a)) {
		return 0, errDivisionByZero
	}
	return a / b, checkFloat(a/b, isInf(a), a == 0 || isInf(b))
}

func checkPower(_ *Site, base, exponent, result float64) (float64, error) {
	switch {
	case math.IsNaN(base) || math.IsNaN(exponent):
		return result, nil
	case base == 0 && exponent < 0:
		return 0, errZeroToNegative
	case base < 0 && exponent != math.Floor(exponent):
		return 0, errComplexPower
	}
	infinite := isInf(base) || isInf(exponent)
	return result, checkFloat(result, infinite, infinite || base == 0)
}

func checkLogarithm(zero, negative bool) error {
	switch {
	case zero:
		return errLogOfZero
	case negative:
		return errLogOfNegative
	}
	return nil
}

func checkInput(outside func(float64) bool) Impl {
	return unary(func(_ *Site, x float64) (float64, error) {
		if outside(x) {
			return 0, errInputOutOfRange
		}
		return x, nil
	})
}

func errBucket(message string) error {
	return pgerr.New(pgerr.InvalidArgumentForWidthBucket, "%s", message)
}

var (
	errBucketCount  = errBucket("count must be greater than zero")
	errBucketBounds = errBucket("lower bound cannot equal upper bound")
)

func floatBucket(_ *Site, args []types.Value) (types.Value, error) {
	x, from, to, count := args[0].(float64), args[1].(float64), args[2].(float64), args[3].(int64)
	if from > to {
		x, from, to = -x, -from, -to
	}
	switch {
	case count <= 0:
		return nil, errBucketCount
	case math.IsNaN(x) || math.IsNaN(from) || math.IsNaN(to):
		return nil, errBucket("operand, lower bound, and upper bound cannot be NaN")
	case isInf(from) || isInf(to):
		return nil, errBucket("lower and upper bounds must be finite")
	case from == to:
		return nil, errBucketBounds
	case x < from:
		return int64(0), nil
	case x >= to:
		return toInteger(count+1, types.Int8, types.Int4)
	case isInf(to - from):
		x, from, to = x/2, from/2, to/2
	}
	return min(int64(float64(count)*((x-from)/(to-from))), count-1) + 1, nil
}
