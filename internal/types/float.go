package types

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

func parseFloat(oid OID, text string) (float64, error) {
	number := trimSpace(text)
	unsigned, _ := cutSign(number)
	if strings.EqualFold(unsigned, "nan") {
		return math.Float64frombits(0x7FF8 << 48), nil // the NaN that Postgres sends
	}
	// Go's syntax is C's, except that it allows underscores and wants an exponent on hexadecimal.
	goNumber, exponentMarks := number, "eE"
	digits, base := cutBase(unsigned)
	if base == 16 {
		if exponentMarks = "pP"; !strings.ContainsAny(digits, exponentMarks) {
			goNumber += "p0"
		}
	}
	f, err := strconv.ParseFloat(goNumber, 8*int(oid.Info().Size))
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(digits, "_") {
		return 0, errSyntax(oid, text)
	}
	underflow := false
	if f == 0 {
		rest := strings.TrimLeft(digits, "0.")
		underflow = rest != "" && !strings.Contains(exponentMarks, rest[:1])
	}
	if err != nil || underflow {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, number, oid)
	}
	return f, nil
}

// AppendFloat prints a float of 32 or 64 bits under an extra_float_digits setting.
func AppendFloat(dst []byte, f float64, size, extraDigits int) []byte {
	precision, firstExponential, mantissaBits := 15, 1e15, 53
	smallestPlain := 1e-4
	if size == 32 {
		precision, firstExponential, mantissaBits = 6, 1e6, 24
		smallestPlain = float64(float32(1e-4))
	}
	abs := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case extraDigits <= 0:
		return strconv.AppendFloat(dst, f, 'g', max(precision+extraDigits, 1), size)
	case f == 0 || smallestPlain <= abs && abs < firstExponential:
		return strconv.AppendFloat(dst, f, 'f', -1, size)
	}
	out := strconv.AppendFloat(dst, f, 'e', -1, size)
	if abs < float64(int64(1)<<mantissaBits) {
		return out
	}
	// Go takes a decimal that is halfway to the next float, such as 1e+23. Postgres adds digits.
	fraction, _ := math.Frexp(abs)
	mantissa := uint64(math.Ldexp(fraction, mantissaBits))
	for {
		digits, halfway := isHalfway(out[len(dst):], mantissa)
		if !halfway {
			return out
		}
		out = strconv.AppendFloat(dst, f, 'e', digits, size)
	}
}

// isHalfway reports whether a number in exponential notation lies exactly between
// the float with this mantissa and a neighbour, and how many digits it has.
func isHalfway(number []byte, mantissa uint64) (digits int, halfway bool) {
	significand, exponent, _ := bytes.Cut(number, []byte("e+"))
	var n uint64
	for _, c := range significand {
		if isDigit(c) {
			n, digits = n*10+uint64(c-'0'), digits+1
		}
	}
	power := 0
	for _, c := range exponent {
		power = power*10 + int(c-'0')
	}
	// The two are close, so they are equal if they are equal without their factors of two.
	n >>= bits.TrailingZeros64(n)
	for power -= digits - 1; power > 0 && n <= 2*mantissa; power-- {
		n *= 5
	}
	for ; power < 0 && n%5 == 0; power++ {
		n /= 5
	}
	return digits, power == 0 && (n == 2*mantissa+1 || n == 2*mantissa-1)
}
