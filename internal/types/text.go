package types

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// MaxNameLength is the most bytes in a value of type name.
const MaxNameLength = 63

// CheckText refuses text that is not UTF-8 or that holds a NUL.
func CheckText(text string) error {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			break
		}
		text = text[size:]
	}
	claimed := bits.LeadingZeros8(^text[0])
	if claimed < 2 || claimed > utf8.UTFMax {
		claimed = 1
	}
	return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": % #x`, text[:min(claimed, len(text))])
}

// Clip cuts text to at most size bytes, between characters.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

// KeepsSpaces reports a bpchar with no width. It is held with its trailing spaces, which comparisons must
// leave out. A char(n) is held without them.
func (t Type) KeepsSpaces() bool { return t.OID == BPChar && t.Mod < 0 }

func fitString(t Type, s string, explicit bool) (string, error) {
	switch t.OID {
	case Name:
		return Clip(s, MaxNameLength), nil
	case BPChar, Varchar:
	default:
		return s, nil
	}
	if room := t.Length(); room >= 0 && len(s) > room {
		for i := range s {
			if room--; room >= 0 {
				continue
			}
			if !explicit && strings.TrimLeft(s[i:], " ") != "" {
				return "", pgerr.New(pgerr.StringDataRightTruncation, "value too long for type %s", t)
			}
			s = s[:i]
			break
		}
	}
	if t.OID == BPChar && t.Mod >= 0 {
		s = strings.TrimRight(s, " ")
	}
	return s, nil
}

func appendString(dst []byte, t Type, s string) []byte {
	dst = append(dst, s...)
	if t.OID == BPChar {
		return AppendSpaces(dst, t.Length()-utf8.RuneCountInString(s))
	}
	return dst
}

// AppendSpaces pads a char(n). The count may be negative.
func AppendSpaces(dst []byte, count int) []byte {
	const blanks = "                                "
	for ; count > 0; count -= len(blanks) {
		dst = append(dst, blanks[:min(count, len(blanks))]...)
	}
	return dst
}

// charByte reads a "char": an octal escape, or else the first byte.
func charByte(text string) byte {
	if len(text) == 4 && text[0] == '\\' {
		if n, err := strconv.ParseUint(text[1:], 8, 16); err == nil {
			return byte(n)
		}
	}
	return at(text, 0)
}

// charText spells a "char". It is held in this form, which is always UTF-8.
func charText(c byte) string {
	switch {
	case c == 0:
		return ""
	case c >= utf8.RuneSelf:
		return fmt.Sprintf(`\%03o`, c)
	}
	return string(rune(c))
}
