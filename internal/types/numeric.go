package types

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// numeral is a number of any size: digits / 10^scale.
type numeral struct {
	negative bool
	digits   string // with no leading zero
	scale    int
}

func parseNumeric(t Type, text string) (Decimal, error) {
	if d, ok := parsePlainDecimal(text); ok {
		if t.Mod < 0 {
			return d, nil
		}
		return FitDecimal(t, d)
	}
	n, err := parseNumeral(text)
	if err != nil {
		return Decimal{}, err
	}
	return n.decimal(t)
}

// parsePlainDecimal is the fast path for short numbers such as -12.50.
func parsePlainDecimal(text string) (Decimal, bool) {
	s, negative := cutSign(text)
	if s == "" || s == "." || len(s) > maxDigits64 {
		return Decimal{}, false
	}
	var n uint64
	scale := -1
	for i := range len(s) {
		switch c := s[i]; {
		case isDigit(c):
			n = n*10 + uint64(c-'0')
		case c == '.' && scale < 0:
			scale = len(s) - i - 1
		default:
			return Decimal{}, false
		}
	}
	return uint128{lo: n}.decimal(negative, max(scale, 0)), true
}

func errNotFinite() error { return pgerr.Unsupported("NaN or infinity in a numeric") }

func parseNumeral(text string) (numeral, error) {
	trimmed := trimSpace(text)
	s, negative := cutSign(trimmed)
	if strings.EqualFold(trimmed, "nan") || strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity") {
		return numeral{}, errNotFinite()
	}
	s, base := cutBase(s)
	if base != 10 {
		digits, rest := cutDigits(strings.TrimPrefix(s, "_"), base)
		if digits == "" || rest != "" {
			return numeral{}, errSyntax(Numeric, text)
		}
		return numeralInBase(digits, base, negative)
	}
	whole, s := cutDigits(s, 10)
	var fraction string
	if at(s, 0) == '.' {
		fraction, s = cutDigits(s[1:], 10)
	}
	if whole == "" && fraction == "" {
		return numeral{}, errSyntax(Numeric, text)
	}
	n := numeral{negative, strings.TrimLeft(whole+fraction, "0"), len(fraction)}
	if at(s, 0)|0x20 == 'e' {
		unsigned, small := cutSign(s[1:])
		var digits string
		if digits, s = cutDigits(unsigned, 10); digits == "" {
			return numeral{}, errSyntax(Numeric, text)
		}
		exponent, err := strconv.Atoi(digits)
		if err != nil || exponent > math.MaxInt32/2 {
			return numeral{}, errTooManyDigits()
		}
		if small {
			exponent = -exponent
		}
		n.scale -= exponent
	}
	if s != "" {
		return numeral{}, errSyntax(Numeric, text)
	}
	return n, nil
}

// cutDigits takes leading digits, and drops single underscores between them.
func cutDigits(s string, base uint64) (digits, rest string) {
	i := 0
	for digitValue(at(s, i)) < base || i > 0 && at(s, i) == '_' && digitValue(at(s, i+1)) < base {
		i++
	}
	return strings.ReplaceAll(s[:i], "_", ""), s[i:]
}

func numeralInBase(digits string, base uint64, negative bool) (numeral, error) {
	var u uint128
	for i := range len(digits) {
		if u.hi >= math.MaxInt64/base {
			return numeral{}, errTooManyDigits()
		}
		u = u.mulAdd(base, digitValue(digits[i]))
	}
	return numeral{negative, strings.TrimLeft(u.decimal(false, 0).String(), "0"), 0}, nil
}

// decimal rounds to t's modifier. With none, it drops only zeros, and only those that do not fit.
func (n numeral) decimal(t Type) (Decimal, error) {
	scale := t.Scale
	if t.Mod < 0 {
		scale = max(min(n.scale, MaxDigits, MaxDigits-len(n.digits)+n.scale), 0)
	}
	if n.digits == "" {
		return Decimal{Scale: scale}, nil
	}
	keep := len(n.digits) - n.scale + scale
	if t.Mod >= 0 && keep > MaxDigits {
		return Decimal{}, errFieldOverflow(t)
	}
	if t.Mod < 0 && (keep > MaxDigits || keep < len(strings.TrimRight(n.digits, "0"))) {
		return Decimal{}, errTooManyDigits()
	}
	var u uint128
	for i := range keep {
		u = u.mulAdd(10, uint64(max(at(n.digits, i), '0')-'0'))
	}
	if keep >= 0 && at(n.digits, keep) >= '5' {
		u = u.mulAdd(1, 1)
	}
	if t.Mod >= 0 && u.digits() > t.Precision() {
		return Decimal{}, errFieldOverflow(t)
	}
	return u.decimal(n.negative, scale), nil
}

// FitDecimal is Fit for a numeric.
func FitDecimal(t Type, d Decimal) (Decimal, error) {
	fitted, err := d.Rescale(t.Scale)
	precision := t.Digits
	if t.Mod >= 0 {
		precision = t.Precision()
	} else if d.Scale > t.Scale && d.Trimmed().Scale > t.Scale {
		return Decimal{}, pgerr.New(pgerr.NumericValueOutOfRange, "numeric value %s has more than %d decimal places", d, t.Scale).
			WithHint("Round it, or declare a scale, as in numeric(38,20).")
	}
	if err != nil || fitted.magnitude().digits() > precision {
		return Decimal{}, errFieldOverflow(t)
	}
	return fitted, nil
}

func errFieldOverflow(t Type) error {
	err := pgerr.New(pgerr.NumericValueOutOfRange, "numeric field overflow")
	if t.Mod < 0 {
		return err.WithDetail("A numeric with no declared scale must have an absolute value less than 10^%d.", t.Digits-t.Scale).
			WithHint("Declare a scale, as in numeric(38,0).")
	}
	bound := "1"
	if t.Precision() != t.Scale {
		bound = fmt.Sprintf("10^%d", t.Precision()-t.Scale)
	}
	return err.WithDetail("A field with precision %d, scale %d must round to an absolute value less than %s.",
		t.Precision(), t.Scale, bound)
}

// The binary form is a header and then digits in base 10000.
const (
	numericBase     = 10000
	numericGroup    = 4 // decimal digits in each
	numericNegative = 0x4000
	numericMaxScale = 0x3FFF
)

// AppendDecimalBinary is AppendDecimal for the binary format.
func AppendDecimalBinary(dst []byte, d Decimal, trim bool) []byte {
	if trim {
		d = d.Trimmed()
	}
	var groups [MaxDigits/numericGroup + 2]uint16 // least significant first
	u, count := d.magnitude(), 0
	for places := (d.Scale+numericGroup-1)%numericGroup + 1; u != (uint128{}); places = numericGroup {
		var group uint64
		u, group = u.divide(powersOfTen[places].lo)
		groups[count] = uint16(group * powersOfTen[numericGroup-places].lo)
		count++
	}
	first, weight, sign := 0, 0, 0
	if count > 0 {
		weight = count - 1 - (d.Scale+numericGroup-1)/numericGroup
		for groups[first] == 0 {
			first++
		}
	}
	if d.Hi < 0 {
		sign = numericNegative
	}
	for _, field := range [...]int{count - first, weight, sign, d.Scale} {
		dst = binary.BigEndian.AppendUint16(dst, uint16(field))
	}
	for i := count - 1; i >= first; i-- {
		dst = binary.BigEndian.AppendUint16(dst, groups[i])
	}
	return dst
}

func (r *binaryReader) numeric(t Type) (Decimal, error) {
	count, weight, sign, scale := int(r.uint(2)), int(int16(r.uint(2))), r.uint(2), int(r.uint(2))
	invalid := func(part string) (Decimal, error) {
		return Decimal{}, pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
	}
	switch {
	case sign == 0xC000 || sign == 0xD000 || sign == 0xF000:
		return Decimal{}, errNotFinite()
	case sign != 0 && sign != numericNegative:
		return invalid("sign")
	case scale > numericMaxScale:
		return invalid("scale")
	}
	digits := make([]byte, 0, 2*MaxDigits)
	for i := 0; i < count && !r.short; i++ {
		group := r.uint(2)
		if group >= numericBase {
			return invalid("digit")
		}
		digits = appendPadded(digits, group, numericGroup)
	}
	// Cut or pad the digits to the stated scale, though by no more zeros than could fit.
	places := (count - 1 - weight) * numericGroup
	scale = min(scale, max(places, 0)+MaxDigits)
	if places > scale {
		digits, places = digits[:max(len(digits)-places+scale, 0)], scale
	}
	padding := min(scale-places, 2*MaxDigits)
	for range padding {
		digits = append(digits, '0')
	}
	text := string(bytes.TrimLeft(digits, "0"))
	return numeral{sign == numericNegative, text, places + padding}.decimal(t)
}
