package types

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// The binary formats count from 2000-01-01.
const (
	binaryEpochDays   = 10957
	binaryEpochMicros = binaryEpochDays * MicrosPerDay
)

// JSONBVersion is the byte before a jsonb's text in the binary format.
const JSONBVersion = 1

// binaryReader yields zeros, and notes it, once its data runs out.
type binaryReader struct {
	data  []byte
	short bool
	style *Style
}

func (r *binaryReader) take(size int) []byte {
	if size > len(r.data) {
		r.data, r.short = nil, true
		return nil
	}
	taken := r.data[:size]
	r.data = r.data[size:]
	return taken
}

func (r *binaryReader) uint(size int) (n uint64) {
	for _, b := range r.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (r *binaryReader) int32() int32 { return int32(r.uint(4)) }

// ParseBinary is Parse for the binary format. The value shares no memory with data.
func ParseBinary(t Type, data []byte, style *Style) (Value, error) {
	r := binaryReader{data: data, style: style}
	v, err := r.value(t)
	switch {
	case r.short:
		return nil, pgerr.New(pgerr.ProtocolViolation, "insufficient data left in message")
	case err == nil && len(r.data) > 0:
		return nil, pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format")
	}
	return v, err
}

func (r *binaryReader) value(t Type) (Value, error) {
	switch t.OID {
	case Bool:
		return r.uint(1) != 0, nil
	case Int2:
		return int64(int16(r.uint(2))), nil
	case Int4:
		return int64(r.int32()), nil
	case Int8:
		return int64(r.uint(8)), nil
	case ObjectID, RegProc, RegProcedure, RegClass, RegType, RegNamespace, RegRole:
		return int64(r.uint(4)), nil
	case TID:
		return int64(r.uint(6)), nil
	case Float4:
		return math.Float32frombits(uint32(r.uint(4))), nil
	case Float8:
		return math.Float64frombits(r.uint(8)), nil
	case Numeric:
		return boxed(r.numeric(t))
	case Char:
		return charText(byte(r.uint(1))), nil
	case Void:
		return "", nil
	case JSONB:
		if version := r.uint(1); version != JSONBVersion {
			return nil, pgerr.New(pgerr.InvalidBinaryRepresentation, "unsupported jsonb version number %d", version)
		}
		fallthrough
	case Text, Varchar, BPChar, Name, Unknown, JSON, ACLItem, NodeTree:
		return r.text(t)
	case Inet, CIDR, TimeTZ, JSONPath, Bit, VarBit:
		copied := *r // so that r itself stays off the heap
		text, err := codecs[t.OID].readBinary(&copied)
		if *r = copied; err != nil {
			return nil, err
		}
		return Fit(t, text, false)
	case Bytea:
		return append([]byte{}, r.take(len(r.data))...), nil
	case UUID:
		var id [16]byte
		copy(id[:], r.take(len(id)))
		return id, nil
	case Date:
		return boxed(r.date())
	case Time:
		if micros := r.uint(8); micros <= MicrosPerDay {
			return Fit(t, Clock(micros), false)
		}
		return nil, errRange("time")
	case Timestamp:
		return boxed(r.timestamp(t))
	case TimestampTZ:
		m, err := r.timestamp(t)
		return boxed(Instant(m), err)
	case Interval:
		return boxed(fitInterval(t, Span{Micros: int64(r.uint(8)), Days: r.int32(), Months: r.int32()}))
	}
	if t.OID.IsEnum() {
		return r.text(t)
	}
	if t.OID == Record && t.Shape != "" {
		return boxed(r.record(t.Fields()))
	}
	if !t.OID.isArray() && t.Shape == "" {
		return nil, pgerr.Unsupported("type %s", t.OID)
	}
	return boxed(r.array(t))
}

func (r *binaryReader) text(t Type) (Value, error) {
	text, err := r.style.Charset().Decode(string(r.take(len(r.data))))
	if err != nil {
		return nil, err
	}
	return Parse(t, text, r.style)
}

func (r *binaryReader) date() (Days, error) {
	switch n := r.int32(); n {
	case math.MaxInt32:
		return InfiniteDays, nil
	case math.MinInt32:
		return -InfiniteDays, nil
	default:
		return CheckedDays(int64(n) + binaryEpochDays)
	}
}

func (r *binaryReader) timestamp(t Type) (Micros, error) {
	switch n := int64(r.uint(8)); {
	case n == math.MaxInt64:
		return InfiniteMicros, nil
	case n == math.MinInt64:
		return -InfiniteMicros, nil
	case n < int64(MinMicros)-binaryEpochMicros || n > int64(MaxMicros)-binaryEpochMicros:
		return 0, errRange("timestamp")
	default:
		return Micros(n + binaryEpochMicros).round(t.Mod), nil
	}
}

// AppendBinary is AppendText for the binary format.
func AppendBinary(dst []byte, t Type, v Value) []byte {
	switch v := v.(type) {
	case bool:
		return AppendBoolBinary(dst, v)
	case int64:
		return AppendIntBinary(dst, v, int(t.OID.Info().Size))
	case float32:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(v))
	case float64:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v))
	case Decimal:
		return AppendDecimalBinary(dst, v, t.Trim)
	case string:
		switch t.OID {
		case Char:
			return append(dst, charByte(v))
		case JSONB:
			dst = append(dst, JSONBVersion)
		case Inet, CIDR, TimeTZ, JSONPath, Bit, VarBit:
			return codecs[t.OID].appendBinary(dst, v)
		}
		return appendString(dst, t, v)
	case encodedText:
		return append(dst, v...)
	case []byte:
		return append(dst, v...)
	case [16]byte:
		return append(dst, v[:]...)
	case Days:
		return AppendDateBinary(dst, v)
	case Clock:
		return binary.BigEndian.AppendUint64(dst, uint64(v))
	case Micros:
		return AppendTimestampBinary(dst, v)
	case Instant:
		return AppendTimestampBinary(dst, Micros(v))
	case Span:
		return AppendIntervalBinary(dst, v)
	case []Value:
		if t.OID == Record {
			return appendRecordBinary(dst, t.Fields(), v)
		}
		return appendArrayBinary(dst, t, v)
	}
	panic(fmt.Sprintf("%T is not a SQL value", v))
}

// AppendBoolBinary is AppendBool for the binary format.
func AppendBoolBinary(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// AppendIntBinary writes an integer in 2, 4 or 8 bytes.
func AppendIntBinary(dst []byte, n int64, size int) []byte {
	switch size {
	case 2:
		return binary.BigEndian.AppendUint16(dst, uint16(n))
	case 4:
		return binary.BigEndian.AppendUint32(dst, uint32(n))
	case 6:
		return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(dst, uint32(n>>offsetBits)), uint16(n))
	}
	return binary.BigEndian.AppendUint64(dst, uint64(n))
}

// AppendDateBinary is AppendDate for the binary format.
func AppendDateBinary(dst []byte, d Days) []byte {
	if d.Finite() {
		d -= binaryEpochDays
	} else if d < 0 {
		d = math.MinInt32
	}
	return binary.BigEndian.AppendUint32(dst, uint32(d))
}

// AppendTimestampBinary writes a timestamp, with or without zone.
func AppendTimestampBinary(dst []byte, m Micros) []byte {
	if m.Finite() {
		m -= binaryEpochMicros
	} else if m < 0 {
		m = math.MinInt64
	}
	return binary.BigEndian.AppendUint64(dst, uint64(m))
}

// AppendIntervalBinary is AppendInterval for the binary format.
func AppendIntervalBinary(dst []byte, s Span) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(s.Micros))
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, uint32(s.Days)), uint32(s.Months))
}
