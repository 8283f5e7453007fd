package funcs

import (
	"math/big"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

func init() {
	Register("numeric_multiply", onDecimals((*calculator).multiply))
	Register("numeric_divide", onDecimals((*calculator).divide))
	Register("numeric_div", onDecimals(onAligned(func(a, b *big.Int) *big.Int { return a.Quo(a, b) }, true)))
	Register("numeric_modulo", onDecimals(onAligned(func(a, b *big.Int) *big.Int { return a.Rem(a, b) }, true)))
	Register("numeric_gcd", byName(map[string]Impl{
		"gcd": onDecimals(onAligned(greatestDivisor, false)),
		"lcm": onDecimals(onAligned(leastMultiple, false)),
	}))
	Register("numeric_round", Fn2(roundDecimal))
	Register("numeric_scale", Fn1(decimalScale))
	Register("numeric_bucket", Impl{Row: decimalBucket})
	Register("factorial", Fn1(factorial))
}

var bigPowersOfTen = func() (powers [3*types.MaxDigits + 1]big.Int) {
	powers[0].SetInt64(1)
	for i := 1; i < len(powers); i++ {
		powers[i].Mul(&powers[i-1], big.NewInt(10))
	}
	return powers
}()

// calculator holds wide intermediates, so that a chunk's rows share their memory.
type calculator struct {
	a, b, wide, quotient, remainder big.Int
}

// decimalOperation gives a result of the given scale.
type decimalOperation func(c *calculator, x, y types.Decimal, scale int) (types.Decimal, error)

func onDecimals(operation decimalOperation) Impl {
	return Impl{Chunk: func(site *Site, args *vector.Chunk, out vector.Writer) error {
		var c calculator
		left, right, results := &args.Columns[0], &args.Columns[1], vector.Slice[vector.Int128](out.Vector())
		for row := range args.Len {
			if left.IsNull(row) || right.IsNull(row) {
				if err := out.Set(row, nil); err != nil {
					return err
				}
				continue
			}
			d, err := operation(&c, left.Decimal(row), right.Decimal(row), site.Result.Scale)
			if err != nil {
				return err
			}
			results[row] = vector.Int128{Lo: d.Lo, Hi: d.Hi}
		}
		return nil
	}}
}

func (c *calculator) multiply(x, y types.Decimal, scale int) (types.Decimal, error) {
	c.wide.Mul(x.Big(&c.a), y.Big(&c.b))
	return c.ratio(&c.wide, &bigPowersOfTen[x.Scale+y.Scale-scale], scale)
}

func (c *calculator) divide(x, y types.Decimal, scale int) (types.Decimal, error) {
	if quotient, small := types.SmallQuotient(x, y, scale); small {
		return quotient, nil
	}
	if y.Big(&c.b).Sign() == 0 {
		return types.Decimal{}, errDivisionByZero
	}
	shift := scale + y.Scale - x.Scale
	if x.Big(&c.a); shift < 0 {
		return c.ratio(&c.a, c.wide.Mul(&c.b, &bigPowersOfTen[-shift]), scale)
	}
	return c.ratio(c.wide.Mul(&c.a, &bigPowersOfTen[shift]), &c.b, scale)
}

// ratio rounds dividend / divisor half away from zero, and makes that the unscaled value of a Decimal.
func (c *calculator) ratio(dividend, divisor *big.Int, scale int) (types.Decimal, error) {
	c.quotient.QuoRem(dividend, divisor, &c.remainder)
	if c.remainder.Lsh(&c.remainder, 1).CmpAbs(divisor) >= 0 {
		c.quotient.Add(&c.quotient, c.remainder.SetInt64(int64(dividend.Sign()*divisor.Sign())))
	}
	return types.DecimalFromBig(&c.quotient, scale)
}

// unscaled sets dst to d's unscaled value at a scale that is no less than its own.
func unscaled(dst *big.Int, d types.Decimal, scale int) *big.Int {
	return dst.Mul(d.Big(dst), &bigPowersOfTen[scale-d.Scale])
}

// onAligned applies f to the unscaled values at the larger of their scales.
func onAligned(f func(a, b *big.Int) *big.Int, divides bool) decimalOperation {
	return func(c *calculator, x, y types.Decimal, scale int) (types.Decimal, error) {
		common := max(x.Scale, y.Scale)
		if unscaled(&c.b, y, common).Sign() == 0 && divides {
			return types.Decimal{}, errDivisionByZero
		}
		return types.DecimalFromBig(f(unscaled(&c.a, x, common), &c.b), scale)
	}
}

func roundDecimal(s *Site, d types.Decimal, places int64) (types.Decimal, error) {
	kept := int(min(max(places, -2*types.MaxDigits), int64(d.Scale)))
	if s.Name == "round" {
		return d.Rescale(kept)
	}
	n, unit := d.Big(new(big.Int)), &bigPowersOfTen[d.Scale-kept]
	return types.DecimalFromBig(n.Mul(n.Quo(n, unit), unit), d.Scale)
}

func decimalScale(s *Site, d types.Decimal) (int64, error) {
	if s.Name == "min_scale" || s.Args[0].Trim {
		d = d.Trimmed()
	}
	return int64(d.Scale), nil
}

func decimalBucket(_ *Site, args []types.Value) (types.Value, error) {
	at := func(i int) *big.Int { return unscaled(new(big.Int), args[i].(types.Decimal), types.MaxDigits) }
	x, from, to, count := at(0), at(1), at(2), args[3].(int64)
	offset, width := x.Sub(x, from), to.Sub(to, from)
	switch {
	case count <= 0:
		return nil, errBucketCount
	case width.Sign() == 0:
		return nil, errBucketBounds
	case offset.Sign() == -width.Sign():
		return int64(0), nil
	case offset.CmpAbs(width) >= 0:
		return toInteger(count+1, types.Int8, types.Int4)
	}
	return offset.Quo(offset.Mul(offset, big.NewInt(count)), width).Int64() + 1, nil
}

func factorial(_ *Site, n int64) (types.Decimal, error) {
	if n < 0 {
		return types.Decimal{}, pgerr.New(pgerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	}
	// The factorial of MaxDigits overflows already.
	return types.DecimalFromBig(new(big.Int).MulRange(1, min(n, types.MaxDigits)), 0)
}
