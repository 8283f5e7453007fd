package types

import (
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// Parse is the type's input function, followed by Fit as on assignment. A
// numeric with no modifier keeps the scale that it was written with.
func Parse(t Type, text string, style *Style) (Value, error) {
	if err := CheckText(text); err != nil {
		return nil, err
	}
	return parse(t, text, style)
}

// ParseColumn is Parse for a value that goes into a column, so a numeric comes
// back at t.Scale. The text must have passed CheckText; the value may share its memory.
func ParseColumn(t Type, text string, style *Style) (Value, error) {
	v, err := parse(t, text, style)
	if err == nil && t.Mod < 0 && t.Digits > 0 {
		return Fit(t, v, false)
	}
	return v, err
}

func parse(t Type, text string, style *Style) (Value, error) {
	switch t.OID {
	case Bool:
		return boxed(parseBool(text))
	case Int2, Int4, Int8:
		return boxed(parseInt(t.OID, text))
	case Float4:
		f, err := parseFloat(Float4, text)
		return boxed(float32(f), err)
	case Float8:
		return boxed(parseFloat(Float8, text))
	case Numeric:
		return boxed(parseNumeric(t, text))
	case Text, Unknown, ACLItem, NodeTree:
		return text, nil
	case Varchar, BPChar, Name:
		return boxed(fitString(t, text, false))
	case Char:
		return charText(charByte(text)), nil
	case Void:
		return "", nil
	case Bytea:
		return boxed(parseBytea(text))
	case UUID:
		return boxed(parseUUID(text))
	case Date:
		return boxed(parseDate(text, style))
	case Time:
		return boxed(parseClock(t, text, style))
	case Timestamp:
		return boxed(parseTimestamp(t, text, style))
	case TimestampTZ:
		m, err := parseTimestamp(t, text, style)
		return boxed(Instant(m), err)
	case Interval:
		return boxed(parseInterval(t, text, style.formats().Intervals))
	case JSON:
		return boxed(text, checkJSON(text))
	case JSONB:
		return boxed(NormalJSONB(text))
	case TID:
		return boxed(parseTID(text))
	case ObjectID:
		return boxed(parseOID(text))
	case RegProc, RegProcedure, RegClass, RegType, RegNamespace, RegRole:
		return boxed(parseObjectName(t.OID, text, style))
	case Int2Vector, OIDVector:
		return boxed(parseVector(t.Elem(), text))
	}
	if c := codecs[t.OID]; c != nil {
		normal, err := c.normal(text, style)
		if err != nil {
			return nil, err
		}
		return Fit(t, normal, false)
	}
	if t.OID.IsEnum() {
		return boxed(parseLabel(t.OID, text, style))
	}
	if t.OID == Record && t.Shape != "" {
		return boxed(parseRecord(t.Fields(), text, style))
	}
	if !t.OID.isArray() && t.Shape == "" {
		return nil, pgerr.Unsupported("type %s", t.OID)
	}
	return boxed(parseArray(t.Elem(), text, style))
}

// isArray reports whether o is an array type that has values.
func (o OID) isArray() bool { return o.Elem() != 0 && o.Info().Supported }

// boxed turns a typed result into a Value, which is nil on an error.
func boxed[T any](v T, err error) (Value, error) {
	if err != nil {
		return nil, err
	}
	return v, nil
}

// Fit applies t's modifier to a value of the same base type: it rounds, cuts
// (strings, if the cast is explicit) or fails. A numeric comes back at t.Scale;
// with no modifier, one that would lose digits is an error.
func Fit(t Type, v Value, explicit bool) (Value, error) {
	switch v := v.(type) {
	case Decimal:
		return boxed(FitDecimal(t, v))
	case string:
		switch t.OID {
		case TimeTZ:
			return boxed(fitZonedClock(t, v))
		case Bit, VarBit:
			return boxed(fitBits(t, v, explicit))
		}
		return boxed(fitString(t, v, explicit))
	case Clock:
		return Clock(roundMicros(int64(v), t.Mod)), nil
	case Micros:
		return v.round(t.Mod), nil
	case Instant:
		return Instant(Micros(v).round(t.Mod)), nil
	case Span:
		return boxed(fitInterval(t, v))
	case []Value:
		if t.OID == Record { // its fields were fitted when it was made
			return v, nil
		}
		fitted := make([]Value, len(v))
		for i, item := range v {
			var err error
			if fitted[i], err = Fit(t.Elem(), item, explicit); err != nil {
				return nil, err
			}
		}
		return fitted, nil
	}
	return v, nil
}

func errSyntax(oid OID, text string) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, oid, text)
}

func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// digitValue returns the value of a digit in a base up to 16, and else 16.
func digitValue(c byte) uint64 {
	switch {
	case isDigit(c):
		return uint64(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return uint64(c|0x20-'a') + 10
	}
	return 16
}

const spaces = " \t\n\v\f\r"

func trimSpace(s string) string {
	if s != "" && s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, spaces)
}

// at returns s[i], or 0 past the end.
func at(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// skip returns the first index from i on whose byte does not match.
func skip(s string, i int, match func(byte) bool) int {
	for i < len(s) && match(s[i]) {
		i++
	}
	return i
}

func cutSign(s string) (rest string, negative bool) {
	if c := at(s, 0); c == '-' || c == '+' {
		return s[1:], c == '-'
	}
	return s, false
}
