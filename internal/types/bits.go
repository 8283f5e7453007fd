package types

import (
	"encoding/binary"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// parseBits reads binary digits, or hexadecimal ones after an x.
func parseBits(text string) (string, error) {
	base, width, name := uint64(2), 1, "binary"
	switch at(text, 0) | 0x20 {
	case 'x':
		base, width, name, text = 16, 4, "hexadecimal", text[1:]
	case 'b':
		text = text[1:]
	}
	var bits []byte
	for i, c := range text {
		value := digitValue(text[i])
		if value >= base {
			return "", pgerr.New(pgerr.InvalidTextRepresentation, `"%c" is not a valid %s digit`, c, name)
		}
		bits = AppendBits(bits, value, width)
	}
	return string(bits), nil
}

// AppendBits writes the lowest bits of n, of which there are at most 64.
func AppendBits(dst []byte, n uint64, count int) []byte {
	for count--; count >= 0; count-- {
		dst = append(dst, '0'+byte(n>>count&1))
	}
	return dst
}

// fitBits applies the length of bit(n) or varbit(n). Only an explicit cast cuts or pads.
func fitBits(t Type, bits string, explicit bool) (string, error) {
	switch size := int(t.Mod); {
	case size < 0 || len(bits) == size || len(bits) < size && t.OID == VarBit:
		return bits, nil
	case explicit:
		return bits[:min(size, len(bits))] + strings.Repeat("0", max(size-len(bits), 0)), nil
	case t.OID == VarBit:
		return "", pgerr.New(pgerr.StringDataRightTruncation, "bit string too long for type %s", t)
	}
	return "", pgerr.New(pgerr.StringDataLengthMismatch, "bit string length %d does not match type %s", len(bits), t)
}

var bitsCodec = codecOf(
	func(text string, _ *Style) (string, error) { return parseBits(text) },
	func(bits string) string { return bits },
	func(r *binaryReader) (string, error) {
		size := int(r.int32())
		if size < 0 {
			return "", pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid length in external bit string")
		}
		var bits []byte
		for _, b := range r.take((size + 7) / 8) {
			bits = AppendBits(bits, uint64(b), 8)
		}
		return string(bits[:min(size, len(bits))]), nil
	},
	func(dst []byte, bits string) []byte {
		packed := make([]byte, (len(bits)+7)/8)
		for i := range len(bits) {
			packed[i/8] |= (bits[i] & 1) << (7 - i%8)
		}
		return append(binary.BigEndian.AppendUint32(dst, uint32(len(bits))), packed...)
	})
