// Package vector reads columns in DuckDB's memory layout, without importing DuckDB.
package vector

import "unsafe"

// Kind is an engine type.
type Kind uint8

// The comment gives the element type for Slice.
const (
	Null        Kind = iota // no data; every row is NULL
	Bool                    // bool
	Int8                    // int8
	Int16                   // int16
	Int32                   // int32
	Int64                   // int64
	Uint8                   // uint8
	Uint16                  // uint16
	Uint32                  // uint32
	Uint64                  // uint64
	Float32                 // float32
	Float64                 // float64
	Decimal16               // int16
	Decimal32               // int32
	Decimal64               // int64
	Decimal128              // Int128; HUGEINT too, with scale 0
	String                  // use Bytes
	Blob                    // use Bytes
	Date                    // types.Days
	Time                    // types.Clock
	Timestamp               // types.Micros
	TimestampTZ             // types.Instant
	Interval                // types.Span
	UUID                    // Int128, with the top bit flipped
	List                    // Entry, into Children[0]
	Struct                  // no data; one child for each field
)

// Int128 is DuckDB's hugeint.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Entry is one list's range in the child vector.
type Entry struct{ Offset, Length uint64 }

// Vector is a flat column in the engine's memory. It is valid as long as its Chunk.
type Vector struct {
	Kind     Kind
	Scale    int
	Len      int
	Data     unsafe.Pointer
	Validity unsafe.Pointer // a bit for each row, or nil if none is NULL
	Children []Vector
}

// Chunk is up to 2048 rows.
type Chunk struct {
	Len     int
	Columns []Vector
}

// Slice views the vector's data as its element type.
func Slice[T any](v *Vector) []T { return unsafe.Slice((*T)(v.Data), v.Len) }

// IsNull reports whether the row is NULL.
func (v *Vector) IsNull(row int) bool {
	if v.Validity == nil {
		return v.Kind == Null
	}
	return *(*uint64)(unsafe.Add(v.Validity, row/64*8))&(1<<(row%64)) == 0
}

// Bytes views a String or Blob without copying it.
func (v *Vector) Bytes(row int) []byte {
	const size, inlined = 16, 12
	header := unsafe.Add(v.Data, row*size)
	length := *(*uint32)(header)
	if length <= inlined {
		return unsafe.Slice((*byte)(unsafe.Add(header, 4)), length)
	}
	return unsafe.Slice(*(**byte)(unsafe.Add(header, 8)), length)
}
