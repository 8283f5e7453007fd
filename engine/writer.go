package engine

import (
	"cmp"
	"fmt"
	"math"
	"unicode/utf8"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

// writer fills a vector in place, with a few calls to DuckDB for each chunk and none for each value.
type writer struct {
	raw     duckdb.Vector
	vector  vector.Vector
	digits  int // of a decimal
	strings stringHeap

	items     *writer // of a list
	itemCount int
	fields    []*writer // of a struct
}

var elementSizes = [...]int{
	vector.Bool: 1, vector.Int16: 2, vector.Int32: 4, vector.Int64: 8, vector.Float32: 4, vector.Float64: 8,
	vector.Decimal16: 2, vector.Decimal32: 4, vector.Decimal64: 8, vector.Decimal128: 16,
	vector.String: 16, vector.Blob: 16, vector.UUID: 16, vector.List: 16, vector.Struct: 0,
	vector.Date: 4, vector.Time: 8, vector.Timestamp: 8, vector.TimestampTZ: 8, vector.Interval: 16,
}

// newWriter returns a writer for vectors like raw, which has the engine type of t.
func newWriter(raw duckdb.Vector, t types.Type) (*writer, error) {
	var v vector.Vector
	if err := describe(&v, raw); err != nil {
		return nil, err
	}
	return writerOf(v, t), nil
}

func writerOf(v vector.Vector, t types.Type) *writer {
	w := &writer{vector: v, digits: t.Digits}
	switch v.Kind {
	case vector.List:
		w.items = writerOf(v.Children[0], t)
	case vector.Struct:
		for i, field := range t.Fields() {
			w.fields = append(w.fields, writerOf(v.Children[i], field.Type))
		}
	}
	return w
}

// reset starts on a vector. It clears the rows, so that one left unset holds no stale data or wild pointer.
func (w *writer) reset(raw duckdb.Vector, rows int) {
	w.attach(raw, rows)
	w.clear(rows)
}

func (w *writer) clear(rows int) {
	clear(unsafe.Slice((*byte)(w.vector.Data), rows*elementSizes[w.vector.Kind]))
	if w.items != nil {
		w.items.clear(0)
		w.itemCount, w.items.vector.Len = 0, 0
	}
	for _, field := range w.fields {
		field.clear(rows)
	}
}

func (w *writer) attach(raw duckdb.Vector, rows int) {
	w.raw, w.vector.Len = raw, rows
	w.vector.Data, w.vector.Validity = duckdb.VectorGetData(raw), duckdb.VectorGetValidity(raw)
	for i, field := range w.fields {
		field.attach(duckdb.StructVectorGetChild(raw, duckdb.IdxT(i)), rows)
	}
}

// finish hands over what is buffered.
func (w *writer) finish() error {
	err := w.strings.flush(w.raw, &w.vector)
	for _, field := range w.fields {
		err = cmp.Or(err, field.finish())
	}
	if w.items != nil {
		err = cmp.Or(err, w.items.finish())
		duckdb.ListVectorSetSize(w.raw, duckdb.IdxT(w.itemCount))
	}
	w.strings.flushed = 0
	return err
}

// bytes is about how much the vector's strings and items take.
func (w *writer) bytes() int {
	total := w.strings.flushed
	for _, field := range w.fields {
		total += field.bytes()
	}
	if w.items != nil {
		total += w.items.bytes() + w.itemCount*elementSizes[w.items.vector.Kind]
	}
	return total
}

// Vector implements vector.Writer.
func (w *writer) Vector() *vector.Vector { return &w.vector }

// Set implements vector.Writer.
func (w *writer) Set(row int, value types.Value) error {
	if uint(row) >= uint(w.vector.Len) {
		return pgerr.From(fmt.Errorf("row %d is outside a vector of %d", row, w.vector.Len))
	}
	if value == nil || w.vector.Validity != nil {
		w.setValid(row, value != nil)
	}
	switch v := value.(type) {
	case nil:
		if w.fields != nil {
			return w.setFields(row, make([]types.Value, len(w.fields)))
		}
		return nil
	case int64:
		return w.setInt(row, v)
	case string:
		return w.setText(row, v)
	case types.Decimal:
		return w.setDecimal(row, v)
	case bool:
		return store(w, vector.Bool, row, v)
	case float32:
		return store(w, vector.Float32, row, v)
	case float64:
		return store(w, vector.Float64, row, v)
	case types.Days:
		return store(w, vector.Date, row, v)
	case types.Clock:
		return store(w, vector.Time, row, v)
	case types.Micros:
		return store(w, vector.Timestamp, row, v)
	case types.Instant:
		return store(w, vector.TimestampTZ, row, v)
	case types.Span:
		return store(w, vector.Interval, row, v)
	case [16]byte:
		return store(w, vector.UUID, row, vector.FromUUID(v))
	case []byte:
		if w.vector.Kind == vector.Blob {
			return w.strings.set(w.raw, &w.vector, row, unsafe.String(unsafe.SliceData(v), len(v)))
		}
	case []types.Value:
		if w.vector.Kind == vector.List {
			return w.setList(row, v)
		}
		if w.vector.Kind == vector.Struct && len(v) == len(w.fields) {
			return w.setFields(row, v)
		}
	}
	return w.mismatch(value)
}

func store[T any](w *writer, kind vector.Kind, row int, value T) error {
	if w.vector.Kind != kind {
		return w.mismatch(value)
	}
	vector.Slice[T](&w.vector)[row] = value
	return nil
}

func (w *writer) mismatch(value any) error {
	return pgerr.From(fmt.Errorf("a vector of kind %d cannot hold a %T", w.vector.Kind, value))
}

func (w *writer) setValid(row int, valid bool) {
	if w.vector.Validity == nil {
		duckdb.VectorEnsureValidityWritable(w.raw)
		w.vector.Validity = duckdb.VectorGetValidity(w.raw)
	}
	word := (*uint64)(unsafe.Add(w.vector.Validity, row/64*8))
	if valid {
		*word |= 1 << (row % 64)
	} else {
		*word &^= 1 << (row % 64)
	}
}

func (w *writer) setInt(row int, n int64) error {
	switch w.vector.Kind {
	case vector.Int16:
		if n < math.MinInt16 || n > math.MaxInt16 {
			return pgerr.New(pgerr.NumericValueOutOfRange, "smallint out of range")
		}
		return store(w, vector.Int16, row, int16(n))
	case vector.Int32:
		if n < math.MinInt32 || n > math.MaxInt32 {
			return pgerr.New(pgerr.NumericValueOutOfRange, "integer out of range")
		}
		return store(w, vector.Int32, row, int32(n))
	}
	return store(w, vector.Int64, row, n)
}

func (w *writer) setDecimal(row int, d types.Decimal) (err error) {
	if w.vector.Kind < vector.Decimal16 || w.vector.Kind > vector.Decimal128 {
		return w.mismatch(d)
	}
	if d.Scale != w.vector.Scale {
		if d, err = d.Rescale(w.vector.Scale); err != nil {
			return err
		}
	}
	if d.Digits() > w.digits {
		return pgerr.New(pgerr.NumericValueOutOfRange, "numeric field overflow")
	}
	switch w.vector.Kind {
	case vector.Decimal16:
		return store(w, vector.Decimal16, row, int16(d.Lo))
	case vector.Decimal32:
		return store(w, vector.Decimal32, row, int32(d.Lo))
	case vector.Decimal64:
		return store(w, vector.Decimal64, row, int64(d.Lo))
	}
	return store(w, vector.Decimal128, row, vector.Int128{Lo: d.Lo, Hi: d.Hi})
}

func (w *writer) setText(row int, text string) error {
	if w.vector.Kind != vector.String {
		return w.mismatch(text)
	}
	if !utf8.ValidString(text) {
		return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
	}
	return w.strings.set(w.raw, &w.vector, row, text)
}

func (w *writer) setList(row int, items []types.Value) error {
	offset := w.itemCount
	if end := offset + len(items); end > w.items.vector.Len {
		capacity := max(2*end, chunkRows)
		duckdb.ListVectorSetSize(w.raw, duckdb.IdxT(offset))
		if err := reserveItems(w.raw, capacity); err != nil {
			return err
		}
		w.items.attach(duckdb.ListVectorGetChild(w.raw), capacity)
	}
	for i, item := range items {
		if err := w.items.Set(offset+i, item); err != nil {
			return err
		}
	}
	w.itemCount += len(items)
	return store(w, vector.List, row, vector.Entry{Offset: uint64(offset), Length: uint64(len(items))})
}

func (w *writer) setFields(row int, values []types.Value) error {
	for i, field := range w.fields {
		if err := field.Set(row, values[i]); err != nil {
			return err
		}
	}
	return nil
}
