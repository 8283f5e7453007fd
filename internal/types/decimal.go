package types

import (
	"encoding/binary"
	"math/big"
	"math/bits"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// uint128 is the magnitude of a Decimal.
type uint128 struct{ hi, lo uint64 }

// maxDigits64 is how many digits always fit in a uint64.
const maxDigits64 = 19

var powersOfTen = func() (powers [MaxDigits + 1]uint128) {
	powers[0].lo = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].mulAdd(10, 0)
	}
	return powers
}()

func (u uint128) less(v uint128) bool { return u.hi < v.hi || u.hi == v.hi && u.lo < v.lo }

// mulAdd returns u*factor + addend, which must fit.
func (u uint128) mulAdd(factor, addend uint64) uint128 {
	hi, lo := bits.Mul64(u.lo, factor)
	lo, carry := bits.Add64(lo, addend, 0)
	return uint128{u.hi*factor + hi + carry, lo}
}

func (u uint128) divide(divisor uint64) (quotient uint128, remainder uint64) {
	lo, remainder := bits.Div64(u.hi%divisor, u.lo, divisor)
	return uint128{u.hi / divisor, lo}, remainder
}

func (u uint128) negate() uint128 {
	lo, borrow := bits.Sub64(0, u.lo, 0)
	return uint128{-u.hi - borrow, lo}
}

func (u uint128) digits() int {
	length := bits.Len64(u.lo)
	if u.hi != 0 {
		length = 64 + bits.Len64(u.hi)
	}
	estimate := length * 1233 >> 12 // times log10(2)
	if u.less(powersOfTen[estimate]) {
		return estimate
	}
	return estimate + 1
}

func (u uint128) decimal(negative bool, scale int) Decimal {
	if negative {
		u = u.negate()
	}
	return Decimal{Lo: u.lo, Hi: int64(u.hi), Scale: scale}
}

func (d Decimal) magnitude() uint128 {
	u := uint128{uint64(d.Hi), d.Lo}
	if d.Hi < 0 {
		return u.negate()
	}
	return u
}

// SmallQuotient divides, rounding half away from zero, if both operands have at most 19 digits and the dividend gains at most 19 more.
func SmallQuotient(x, y Decimal, scale int) (quotient Decimal, small bool) {
	dividend, divisor, shift := x.magnitude(), y.magnitude(), scale+y.Scale-x.Scale
	if limit := powersOfTen[maxDigits64]; !dividend.less(limit) || !divisor.less(limit) || divisor.lo == 0 || shift < 0 || shift > maxDigits64 {
		return Decimal{}, false
	}
	u, remainder := dividend.mulAdd(powersOfTen[shift].lo, 0).divide(divisor.lo)
	if remainder >= divisor.lo-remainder {
		u = u.mulAdd(1, 1)
	}
	return u.decimal(x.Hi < 0 != (y.Hi < 0), scale), true
}

func errTooManyDigits() error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format").
		WithDetail("A numeric holds at most %d digits.", MaxDigits)
}

// DecimalOf returns n as a Decimal of scale 0.
func DecimalOf(n int64) Decimal { return Decimal{Lo: uint64(n), Hi: n >> 63} }

// DecimalFromBig returns unscaled / 10^scale, or 22003 past 38 digits.
func DecimalFromBig(unscaled *big.Int, scale int) (Decimal, error) {
	if unscaled.BitLen() > 127 || scale > MaxDigits {
		return Decimal{}, errTooManyDigits()
	}
	var buf [16]byte
	unscaled.FillBytes(buf[:])
	u := uint128{binary.BigEndian.Uint64(buf[:]), binary.BigEndian.Uint64(buf[8:])}
	if !u.less(powersOfTen[MaxDigits]) {
		return Decimal{}, errTooManyDigits()
	}
	return u.decimal(unscaled.Sign() < 0, scale).Rescale(max(scale, 0))
}

// Big sets dst to the unscaled value.
func (d Decimal) Big(dst *big.Int) *big.Int {
	if d.Hi == int64(d.Lo)>>63 {
		return dst.SetInt64(int64(d.Lo))
	}
	var buf [16]byte
	u := d.magnitude()
	binary.BigEndian.PutUint64(buf[:], u.hi)
	binary.BigEndian.PutUint64(buf[8:], u.lo)
	dst.SetBytes(buf[:])
	if d.Hi < 0 {
		dst.Neg(dst)
	}
	return dst
}

// Digits counts the digits of the unscaled value. Zero has one.
func (d Decimal) Digits() int { return max(d.magnitude().digits(), 1) }

// Rescale rounds half away from zero, or fails with 22003 past 38 digits.
// A negative scale rounds to tens, hundreds and so on, and gives a scale of 0.
func (d Decimal) Rescale(scale int) (Decimal, error) {
	if scale == d.Scale && scale >= 0 {
		return d, nil
	}
	u, current := d.magnitude(), d.Scale
	if scale < current {
		for drop := min(current-scale, MaxDigits+2) - 1; drop > 0; drop -= maxDigits64 {
			u, _ = u.divide(powersOfTen[min(drop, maxDigits64)].lo)
		}
		u, _ = u.mulAdd(1, 5).divide(10)
		current = scale
	}
	scale = max(scale, 0)
	if u == (uint128{}) {
		current = scale
	}
	if scale > MaxDigits || u.digits()+scale-current > MaxDigits {
		return Decimal{}, errTooManyDigits()
	}
	for add := scale - current; add > 0; add -= maxDigits64 {
		u = u.mulAdd(powersOfTen[min(add, maxDigits64)].lo, 0)
	}
	return u.decimal(d.Hi < 0, scale), nil
}

// Trimmed returns the same number at the least scale that holds it.
func (d Decimal) Trimmed() Decimal {
	u, scale := d.magnitude(), d.Scale
	for scale > 0 {
		quotient, remainder := u.divide(10)
		if remainder != 0 {
			break
		}
		u, scale = quotient, scale-1
	}
	return u.decimal(d.Hi < 0, scale)
}

// String prints all of the scale's places.
func (d Decimal) String() string { return string(AppendDecimal(nil, d, false)) }

// AppendDecimal prints d; with trim, without the zeros that end its fraction.
func AppendDecimal(dst []byte, d Decimal, trim bool) []byte {
	if d.Hi < 0 {
		dst = append(dst, '-')
	}
	if u := d.magnitude(); u.hi == 0 {
		dst = appendPadded(dst, u.lo, d.Scale+1)
	} else {
		high, low := u.divide(1e19)
		dst = appendPadded(appendPadded(dst, high.lo, d.Scale+1-maxDigits64), low, maxDigits64)
	}
	point := len(dst) - d.Scale
	for trim && len(dst) > point && dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	if len(dst) == point {
		return dst
	}
	dst = append(dst, 0)
	for i := len(dst) - 1; i > point; i-- {
		dst[i] = dst[i-1]
	}
	dst[point] = '.'
	return dst
}
