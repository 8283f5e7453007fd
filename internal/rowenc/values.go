package rowenc

import (
	"encoding/binary"
	"time"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

// encodeFunc appends the value in a row of one vector. The value is not NULL.
type encodeFunc func(dst []byte, row int) []byte

// each applies an output function to a vector's elements.
func each[T any](v *vector.Vector, output func([]byte, T) []byte) encodeFunc {
	data := vector.Slice[T](v)
	return func(dst []byte, row int) []byte { return output(dst, data[row]) }
}

func textEncoder(v *vector.Vector, t types.Type, style *types.Style) encodeFunc {
	switch v.Kind {
	case vector.Bool:
		return each(v, types.AppendBool)
	case vector.Int8, vector.Int16, vector.Int32, vector.Int64, vector.Uint8, vector.Uint16, vector.Uint32:
		if !t.OID.IsReg() && t.OID != types.TID {
			return func(dst []byte, row int) []byte { return types.AppendInt(dst, v.Int(row)) }
		}
	case vector.Decimal16, vector.Decimal32, vector.Decimal64, vector.Decimal128, vector.Uint64:
		return func(dst []byte, row int) []byte { return types.AppendDecimal(dst, v.Decimal(row), t.Trim) }
	case vector.Float32:
		return floats[float32](v, 32, style.FloatDigits())
	case vector.Float64:
		return floats[float64](v, 64, style.FloatDigits())
	case vector.String:
		return paddedBytes(v, t)
	case vector.Blob:
		return func(dst []byte, row int) []byte { return types.AppendBytea(dst, v.Bytes(row)) }
	case vector.Date:
		return each(v, types.AppendDate)
	case vector.Time:
		return each(v, types.AppendClock)
	case vector.Timestamp:
		return each(v, types.AppendTimestamp)
	case vector.TimestampTZ:
		return instants(v, style.Location())
	case vector.Interval:
		return each(v, types.AppendInterval)
	case vector.UUID:
		return each(v, func(dst []byte, n vector.Int128) []byte { return types.AppendUUID(dst, n.UUID()) })
	}
	return func(dst []byte, row int) []byte { return types.AppendText(dst, t, v.Value(row), style) }
}

func binaryEncoder(v *vector.Vector, t types.Type) encodeFunc {
	switch v.Kind {
	case vector.Bool:
		return each(v, types.AppendBoolBinary)
	case vector.Int8, vector.Int16, vector.Int32, vector.Int64, vector.Uint8, vector.Uint16, vector.Uint32, vector.Uint64,
		vector.Decimal16, vector.Decimal32, vector.Decimal64, vector.Decimal128:
		if t.OID == types.Numeric {
			return func(dst []byte, row int) []byte { return types.AppendDecimalBinary(dst, v.Decimal(row), t.Trim) }
		}
		size := int(t.OID.Info().Size)
		return func(dst []byte, row int) []byte { return types.AppendIntBinary(dst, v.Int(row), size) }
	case vector.Float32:
		return each(v, binary.BigEndian.AppendUint32)
	case vector.Float64, vector.Time:
		return each(v, binary.BigEndian.AppendUint64)
	case vector.String, vector.Blob:
		if t.OID == types.JSONB {
			return func(dst []byte, row int) []byte { return append(append(dst, types.JSONBVersion), v.Bytes(row)...) }
		}
		if t.OID != types.Char && !t.OID.HeldAsText() {
			return paddedBytes(v, t)
		}
	case vector.Date:
		return each(v, types.AppendDateBinary)
	case vector.Timestamp, vector.TimestampTZ:
		return each(v, types.AppendTimestampBinary)
	case vector.Interval:
		return each(v, types.AppendIntervalBinary)
	case vector.UUID:
		return each(v, func(dst []byte, n vector.Int128) []byte {
			id := n.UUID()
			return append(dst, id[:]...)
		})
	}
	return func(dst []byte, row int) []byte { return types.AppendBinary(dst, t, v.Value(row)) }
}

func floats[T float32 | float64](v *vector.Vector, size, extraDigits int) encodeFunc {
	data := vector.Slice[T](v)
	return func(dst []byte, row int) []byte { return types.AppendFloat(dst, float64(data[row]), size, extraDigits) }
}

// paddedBytes copies values as they are, except that it pads a char(n).
func paddedBytes(v *vector.Vector, t types.Type) encodeFunc {
	if t.OID != types.BPChar {
		return func(dst []byte, row int) []byte { return append(dst, v.Bytes(row)...) }
	}
	return func(dst []byte, row int) []byte {
		text := v.Bytes(row)
		return types.AppendSpaces(append(dst, text...), t.Length()-utf8.RuneCount(text))
	}
}

func instants(v *vector.Vector, zone *time.Location) encodeFunc {
	data := vector.Slice[types.Instant](v)
	if offset, fixed := types.FixedOffset(zone); fixed {
		return func(dst []byte, row int) []byte { return types.AppendTimestampTZ(dst, data[row], offset) }
	}
	return func(dst []byte, row int) []byte {
		return types.AppendTimestampTZ(dst, data[row], data[row].Offset(zone))
	}
}
