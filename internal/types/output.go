package types

import "fmt"

// AppendText is the type's output function. v is not nil.
func AppendText(dst []byte, t Type, v Value, style *Style) []byte {
	switch v := v.(type) {
	case bool:
		return AppendBool(dst, v)
	case int64:
		if t.OID.IsReg() {
			return appendObjectName(dst, t.OID, OID(v), style)
		}
		if t.OID == TID {
			return appendTID(dst, v)
		}
		return AppendInt(dst, v)
	case float32:
		return AppendFloat(dst, float64(v), 32, style.FloatDigits())
	case float64:
		return AppendFloat(dst, v, 64, style.FloatDigits())
	case Decimal:
		return AppendDecimal(dst, v, t.Trim)
	case string:
		return appendString(dst, t, v)
	case []byte:
		if style.formats().EscapeBytea {
			return appendEscapedBytea(dst, v)
		}
		return AppendBytea(dst, v)
	case [16]byte:
		return AppendUUID(dst, v)
	case Days:
		return style.formats().appendDate(dst, v)
	case Clock:
		return AppendClock(dst, v)
	case Micros:
		return style.formats().appendTimestamp(dst, v, "")
	case Instant:
		return style.formats().appendInstant(dst, v, style.Location())
	case Span:
		return style.formats().Intervals.append(dst, v)
	case []Value:
		if t.OID == Record {
			return appendRecord(dst, t.Fields(), v, style)
		}
		if t.OID.isVector() {
			return appendVector(dst, t.Elem(), v)
		}
		return appendArray(dst, t.Elem(), v, style)
	}
	panic(fmt.Sprintf("%T is not a SQL value", v))
}
