package types

import (
	"encoding/binary"
	"fmt"
	"math"
)

// A packed value is one of these bytes, and then numbers as varints or bytes after their count.
const (
	packedNull byte = iota
	packedFalse
	packedTrue
	packedInt
	packedFloat32
	packedFloat64
	packedDecimal
	packedString
	packedBytes
	packedDays
	packedClock
	packedMicros
	packedInstant
	packedSpan
	packedUUID
	packedList
)

// Pack appends a value in a compact form that needs no type to be read. It is for files that do not outlive the process.
func Pack(dst []byte, value Value) []byte {
	switch v := value.(type) {
	case nil:
		return append(dst, packedNull)
	case bool:
		if v {
			return append(dst, packedTrue)
		}
		return append(dst, packedFalse)
	case int64:
		return packNumbers(dst, packedInt, v)
	case float32:
		return packNumbers(dst, packedFloat32, int64(math.Float32bits(v)))
	case float64:
		return packNumbers(dst, packedFloat64, int64(math.Float64bits(v)))
	case Decimal:
		return packNumbers(dst, packedDecimal, int64(v.Lo), v.Hi, int64(v.Scale))
	case string:
		return append(packNumbers(dst, packedString, int64(len(v))), v...)
	case []byte:
		return append(packNumbers(dst, packedBytes, int64(len(v))), v...)
	case Days:
		return packNumbers(dst, packedDays, int64(v))
	case Clock:
		return packNumbers(dst, packedClock, int64(v))
	case Micros:
		return packNumbers(dst, packedMicros, int64(v))
	case Instant:
		return packNumbers(dst, packedInstant, int64(v))
	case Span:
		return packNumbers(dst, packedSpan, int64(v.Months), int64(v.Days), v.Micros)
	case [16]byte:
		return append(packNumbers(dst, packedUUID, int64(len(v))), v[:]...)
	case []Value:
		dst = packNumbers(dst, packedList, int64(len(v)))
		for _, item := range v {
			dst = Pack(dst, item)
		}
		return dst
	}
	panic(fmt.Sprintf("a %T is not a value", value))
}

func packNumbers(dst []byte, kind byte, numbers ...int64) []byte {
	dst = append(dst, kind)
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

// Packed is values as Pack wrote them.
type Packed []byte

// Next takes the first value off. It shares no memory with p.
func (p *Packed) Next() Value {
	switch kind := p.take(1)[0]; kind {
	case packedNull:
		return nil
	case packedFalse, packedTrue:
		return kind == packedTrue
	case packedInt:
		return p.number()
	case packedFloat32:
		return math.Float32frombits(uint32(p.number()))
	case packedFloat64:
		return math.Float64frombits(uint64(p.number()))
	case packedDecimal:
		return Decimal{Lo: uint64(p.number()), Hi: p.number(), Scale: int(p.number())}
	case packedString:
		return string(p.take(p.number()))
	case packedBytes:
		return append([]byte{}, p.take(p.number())...)
	case packedDays:
		return Days(p.number())
	case packedClock:
		return Clock(p.number())
	case packedMicros:
		return Micros(p.number())
	case packedInstant:
		return Instant(p.number())
	case packedSpan:
		return Span{Months: int32(p.number()), Days: int32(p.number()), Micros: p.number()}
	case packedUUID:
		return [16]byte(p.take(p.number()))
	}
	items := make([]Value, p.number())
	for i := range items {
		items[i] = p.Next()
	}
	return items
}

func (p *Packed) take(count int64) []byte {
	taken := (*p)[:count]
	*p = (*p)[count:]
	return taken
}

func (p *Packed) number() int64 {
	n, length := binary.Varint(*p)
	*p = (*p)[length:]
	return n
}
