package types

import "slices"

const digitPairs = "00010203040506070809101112131415161718192021222324252627282930313233343536373839" +
	"404142434445464748495051525354555657585960616263646566676869707172737475767778798081828384858687888990919293949596979899"

// appendPadded prints n with leading zeros up to width, which is at least 1.
// Unlike strconv it writes in place, with no copy.
func appendPadded(dst []byte, n uint64, width int) []byte {
	start := len(dst)
	width = max(width, uint128{lo: n}.digits())
	dst = slices.Grow(dst, width)[:start+width]
	out := dst[start:]
	for ; width >= 2; width -= 2 {
		pair := n % 100 * 2
		n /= 100
		out[width-1], out[width-2] = digitPairs[pair+1], digitPairs[pair]
	}
	if width == 1 {
		out[0] = byte('0' + n)
	}
	return dst
}

// AppendInt prints an integer.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return appendPadded(append(dst, '-'), -uint64(n), 1)
	}
	return appendPadded(dst, uint64(n), 1)
}
