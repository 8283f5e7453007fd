package vector

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/lakegate/lakegate/internal/types"
)

// AppendRow appends a copy of each of the row's values.
func (c *Chunk) AppendRow(dst []types.Value, row int) []types.Value {
	for i := range c.Columns {
		dst = append(dst, c.Columns[i].Value(row))
	}
	return dst
}

// Value copies a row out. A Struct comes as []types.Value, and a Uint64 that int64 cannot hold as a Decimal.
func (v *Vector) Value(row int) types.Value {
	if v.IsNull(row) {
		return nil
	}
	switch v.Kind {
	case Bool:
		return Slice[bool](v)[row]
	case Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32:
		return v.Int(row)
	case Uint64:
		if n := Slice[uint64](v)[row]; n > math.MaxInt64 {
			return types.Decimal{Lo: n}
		}
		return v.Int(row)
	case Float32:
		return Slice[float32](v)[row]
	case Float64:
		return Slice[float64](v)[row]
	case Decimal16, Decimal32, Decimal64, Decimal128:
		return v.Decimal(row)
	case String:
		return string(v.Bytes(row))
	case Blob:
		return append([]byte{}, v.Bytes(row)...)
	case Date:
		return Slice[types.Days](v)[row]
	case Time:
		return Slice[types.Clock](v)[row]
	case Timestamp:
		return Slice[types.Micros](v)[row]
	case TimestampTZ:
		return Slice[types.Instant](v)[row]
	case Interval:
		return Slice[types.Span](v)[row]
	case UUID:
		return Slice[Int128](v)[row].UUID()
	case List:
		entry := Slice[Entry](v)[row]
		items := make([]types.Value, entry.Length)
		for i := range items {
			items[i] = v.Children[0].Value(int(entry.Offset) + i)
		}
		return items
	case Struct:
		fields := Chunk{Columns: v.Children}
		return fields.AppendRow(make([]types.Value, 0, len(v.Children)), row)
	}
	panic(fmt.Sprintf("vector kind %d has no values", v.Kind))
}

// Int reads an integer of any width, or the unscaled value of a decimal of up to 64 bits.
func (v *Vector) Int(row int) int64 {
	switch v.Kind {
	case Int8:
		return int64(Slice[int8](v)[row])
	case Int16, Decimal16:
		return int64(Slice[int16](v)[row])
	case Int32, Decimal32:
		return int64(Slice[int32](v)[row])
	case Int64, Uint64, Decimal64:
		return Slice[int64](v)[row]
	case Uint8:
		return int64(Slice[uint8](v)[row])
	case Uint16:
		return int64(Slice[uint16](v)[row])
	case Uint32:
		return int64(Slice[uint32](v)[row])
	}
	panic(fmt.Sprintf("vector kind %d is not an integer", v.Kind))
}

// Decimal reads a decimal or an integer of any width.
func (v *Vector) Decimal(row int) types.Decimal {
	switch v.Kind {
	case Decimal128:
		n := Slice[Int128](v)[row]
		return types.Decimal{Lo: n.Lo, Hi: n.Hi, Scale: v.Scale}
	case Uint64:
		return types.Decimal{Lo: Slice[uint64](v)[row]}
	}
	d := types.DecimalOf(v.Int(row))
	d.Scale = v.Scale
	return d
}

// UUID decodes an element of a UUID vector.
func (n Int128) UUID() (id [16]byte) {
	binary.BigEndian.PutUint64(id[:8], uint64(n.Hi^math.MinInt64))
	binary.BigEndian.PutUint64(id[8:], n.Lo)
	return id
}

// FromUUID encodes an element of a UUID vector.
func FromUUID(id [16]byte) Int128 {
	return Int128{Hi: int64(binary.BigEndian.Uint64(id[:8])) ^ math.MinInt64, Lo: binary.BigEndian.Uint64(id[8:])}
}
