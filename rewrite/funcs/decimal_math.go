package funcs

import (
	"math/big"

	"github.com/cockroachdb/apd/v3"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// mathContext has guard digits beyond those of a numeric. Results too small for it become zero.
var mathContext = &apd.Context{
	Precision: types.MaxDigits + 10, MaxExponent: 1000, MinExponent: -1000, Traps: apd.Overflow | apd.InvalidOperation,
}

var (
	errNumericOverflow = pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
	// hugeExponent is a power of e that overflows a numeric, and whose reciprocal rounds to zero.
	hugeExponent = apd.New(100, 0)
)

func init() {
	Register("numeric_sqrt", inDecimal(squareRoot))
	Register("numeric_exp", inDecimal(exponential))
	Register("numeric_ln", inDecimal(naturalLog))
	Register("numeric_log", inDecimal(logarithm))
	Register("numeric_power", inDecimal(power))
}

// inDecimal wraps a function that leaves its result in its first argument.
func inDecimal(f func(args ...*apd.Decimal) error) Impl {
	return Impl{Row: func(s *Site, values []types.Value) (types.Value, error) {
		args := make([]*apd.Decimal, len(values))
		for i, v := range values {
			args[i] = toAPD(v.(types.Decimal))
		}
		if err := f(args...); err != nil {
			return nil, err
		}
		return fromAPD(args[0], s.Result.Scale)
	}}
}

func toAPD(d types.Decimal) *apd.Decimal {
	return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(d.Big(new(big.Int))), int32(-d.Scale))
}

func fromAPD(x *apd.Decimal, scale int) (types.Decimal, error) {
	if err := overflows(mathContext.Quantize(x, x, int32(-scale))); err != nil {
		return types.Decimal{}, err
	}
	n := x.Coeff.MathBigInt()
	if x.Negative {
		n.Neg(n)
	}
	return types.DecimalFromBig(n, scale)
}

// overflows names apd's failures, which after the checks of each domain can only be of range.
func overflows(_ apd.Condition, err error) error {
	if err != nil {
		return errNumericOverflow
	}
	return nil
}

func squareRoot(args ...*apd.Decimal) error {
	if args[0].Sign() < 0 {
		return pgerr.New(pgerr.InvalidArgumentForPower, "cannot take square root of a negative number")
	}
	return overflows(mathContext.Sqrt(args[0], args[0]))
}

func exponential(args ...*apd.Decimal) error {
	x := args[0]
	if new(apd.Decimal).Abs(x).Cmp(hugeExponent) > 0 {
		negative := x.Negative
		x.Set(hugeExponent).Negative = negative
	}
	return overflows(mathContext.Exp(x, new(apd.Decimal).Set(x)))
}

func naturalLog(args ...*apd.Decimal) error {
	for _, x := range args {
		if err := checkLogarithm(x.IsZero(), x.Sign() < 0); err != nil {
			return err
		}
		if err := overflows(mathContext.Ln(x, new(apd.Decimal).Set(x))); err != nil {
			return err
		}
	}
	return nil
}

func logarithm(args ...*apd.Decimal) error {
	if err := naturalLog(args...); err != nil {
		return err
	}
	if args[0].IsZero() {
		return errDivisionByZero
	}
	return overflows(mathContext.Quo(args[0], args[1], args[0]))
}

// power goes by logarithms, unless the exponent is a small integer.
func power(args ...*apd.Decimal) error {
	base, exponent := args[0], args[1]
	var whole, fraction apd.Decimal
	exponent.Modf(&whole, &fraction)
	switch {
	case exponent.IsZero():
		base.SetInt64(1)
		return nil
	case base.IsZero() && exponent.Negative:
		return errZeroToNegative
	case base.IsZero():
		return nil
	case base.Negative && !fraction.IsZero():
		return errComplexPower
	}
	if small, err := whole.Int64(); err == nil && fraction.IsZero() && small > -16 && small < 16 {
		return overflows(mathContext.Pow(base, new(apd.Decimal).Set(base), &whole))
	}
	negative := base.Negative && whole.Coeff.Bit(0) == 1
	if err := naturalLog(base.Abs(base)); err != nil {
		return err
	}
	if err := overflows(mathContext.Mul(base, base, exponent)); err != nil {
		return err
	}
	err := exponential(base)
	base.Negative = negative
	return err
}
