package types

// Value is one SQL value. Its Go type follows from its Postgres type:
//
//	NULL                                   nil
//	boolean                                bool
//	integers, oid, tid and the reg* types  int64
//	real, double precision                 float32, float64
//	numeric                                Decimal
//	text, varchar, name, "char", unknown   string
//	an enum                                string, its label
//	char(n)                                string without trailing spaces; output pads it
//	json, jsonb                            string; jsonb in Postgres's normal form
//	inet, cidr, timetz, jsonpath           string, as it prints
//	bit, varbit                            string of 0 and 1
//	bytea                                  []byte
//	date, time                             Days, Clock
//	timestamp, timestamptz                 Micros, Instant
//	interval                               Span
//	uuid                                   [16]byte
//	arrays, int2vector, oidvector          []Value, of one dimension
//	record                                 []Value, one for each field
type Value = any

// Decimal is a 128-bit two's complement integer divided by 10^Scale.
type Decimal struct {
	Lo    uint64
	Hi    int64
	Scale int
}

// Days counts from 1970-01-01. As in DuckDB, ±MaxInt32 is infinite.
type Days int32

// Clock is microseconds since midnight.
type Clock int64

// Micros is a local time in microseconds since 1970. As in DuckDB, ±MaxInt64 is infinite.
type Micros int64

// Instant is Micros in UTC.
type Instant int64

// Span is an interval, laid out as DuckDB's.
type Span struct {
	Months, Days int32
	Micros       int64
}

// RowReader yields rows, then io.EOF. A row is valid until the next call.
type RowReader interface {
	Next() ([]Value, error)
}
