package stage

import (
	"bytes"
	"io"

	"github.com/lakegate/lakegate/internal/types"
)

// A statement's rows stay in memory up to maxBufferBytes, and a transaction's for one table up to maxTableBytes.
const (
	maxBufferBytes = 2 << 20
	maxTableBytes  = 8 << 20
	valueOverhead  = 32
)

// Buffer collects a statement's rows while they are few.
type Buffer struct {
	Rows  [][]types.Value
	bytes int
}

// Add keeps a row, and reports whether there is room for more.
func (b *Buffer) Add(row []types.Value) bool {
	b.Rows, b.bytes = append(b.Rows, row), b.bytes+size(row)
	return b.bytes <= maxBufferBytes
}

func size(v types.Value) int {
	total := valueOverhead
	switch v := v.(type) {
	case string:
		total += len(v)
	case []byte:
		total += len(v)
	case []types.Value:
		for _, item := range v {
			total += size(item)
		}
	}
	return total
}

// ReadAhead reads as many rows as fit in memory. If that was all of
// them, open can be called any number of times, and otherwise once.
func ReadAhead(reader types.RowReader) (open func() types.RowReader, all bool, err error) {
	var buffer Buffer
	for {
		row, err := reader.Next()
		switch {
		case err == io.EOF:
			return func() types.RowReader { return types.SliceReader(buffer.Rows) }, true, nil
		case err != nil:
			return nil, false, err
		case !buffer.Add(clone(row)):
			return func() types.RowReader { return &resumed{buffer.Rows, reader} }, false, nil
		}
	}
}

func clone(values []types.Value) []types.Value {
	cloned := make([]types.Value, len(values))
	for i, v := range values {
		switch v := v.(type) {
		case []byte:
			cloned[i] = bytes.Clone(v)
		case []types.Value:
			cloned[i] = clone(v)
		default:
			cloned[i] = v
		}
	}
	return cloned
}

// resumed yields the rows that were read ahead, and then the rest.
type resumed struct {
	ahead [][]types.Value
	rest  types.RowReader
}

func (r *resumed) Next() ([]types.Value, error) {
	if len(r.ahead) == 0 {
		return r.rest.Next()
	}
	row := r.ahead[0]
	r.ahead = r.ahead[1:]
	return row, nil
}
