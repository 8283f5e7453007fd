package types

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/pgerr"
)

func parseBytea(text string) ([]byte, error) {
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		return DecodeHex(digits)
	}
	return DecodeEscapes(text)
}

// DecodeHex reads pairs of hexadecimal digits, which white space may separate.
func DecodeHex(text string) ([]byte, error) {
	out := make([]byte, 0, len(text)/2)
	for i := 0; i < len(text); {
		if c := text[i]; c == ' ' || c == '\t' || c == '\n' || c == '\r' {
			i++
			continue
		}
		var b uint64
		for range 2 {
			if i == len(text) {
				return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
			}
			digit := digitValue(text[i])
			if digit >= 16 {
				r, _ := utf8.DecodeRuneInString(text[i:])
				return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid hexadecimal digit: "%c"`, r)
			}
			b, i = b<<4|digit, i+1
		}
		out = append(out, byte(b))
	}
	return out, nil
}

// DecodeEscapes reads bytea's escape format.
func DecodeEscapes(text string) ([]byte, error) {
	out := make([]byte, 0, len(text))
	for {
		plain, rest, found := strings.Cut(text, `\`)
		out = append(out, plain...)
		if !found {
			return out, nil
		}
		if at(rest, 0) == '\\' {
			out, text = append(out, '\\'), rest[1:]
			continue
		}
		b, err := strconv.ParseUint(rest[:min(3, len(rest))], 8, 8)
		if err != nil || len(rest) < 3 {
			return nil, pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		out, text = append(out, byte(b)), rest[3:]
	}
}

// AppendBytea prints bytes in the hex format.
func AppendBytea(dst, data []byte) []byte { return hex.AppendEncode(append(dst, `\x`...), data) }

// parseUUID allows braces, and a hyphen after any group of four digits.
func parseUUID(text string) (id [16]byte, err error) {
	s, closing := text, ""
	if at(s, 0) == '{' {
		s, closing = s[1:], "}"
	}
	for i := range id {
		high, low := digitValue(at(s, 0)), digitValue(at(s, 1))
		if high >= 16 || low >= 16 {
			return id, errSyntax(UUID, text)
		}
		id[i], s = byte(high<<4|low), s[2:]
		if i%2 == 1 && i < len(id)-1 {
			s = strings.TrimPrefix(s, "-")
		}
	}
	if s != closing {
		return id, errSyntax(UUID, text)
	}
	return id, nil
}

// AppendUUID prints the usual form with hyphens.
func AppendUUID(dst []byte, id [16]byte) []byte {
	dst = hex.AppendEncode(dst, id[:4])
	for i := 4; i < 10; i += 2 {
		dst = hex.AppendEncode(append(dst, '-'), id[i:i+2])
	}
	return hex.AppendEncode(append(dst, '-'), id[10:])
}
