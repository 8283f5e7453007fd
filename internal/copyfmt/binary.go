package copyfmt

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

const signature = "PGCOPY\n\xff\r\n\x00"

// The binary format's rows are laid out as those of a DataRow message, between these two.
const (
	BinaryHeader  = signature + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" // no flags and no extension
	BinaryTrailer = "\xff\xff"
)

// Binary reports whether the format is the binary one.
func (o *Options) Binary() bool { return o.binary }

var errTruncated = badFormat("unexpected EOF in COPY data")

type binaryReader struct {
	style   *types.Style
	source  io.Reader
	failure error // of the source
	table   string
	names   []string
	types   []types.Type
	line    int64
	// pending is the end of buffer that has not been taken.
	buffer, pending []byte
	row             []types.Value
}

func newBinaryReader(source io.Reader, table string, names []string, columns []types.Type, style *types.Style) *binaryReader {
	return &binaryReader{
		style:  style,
		source: source,
		table:  table, names: names, types: columns, row: make([]types.Value, len(columns)+1),
	}
}

func (r *binaryReader) Next() ([]types.Value, error) {
	row, err := r.next()
	if r.failure != nil {
		return nil, r.failure
	}
	return row, err
}

func (r *binaryReader) next() ([]types.Value, error) {
	if r.line == 0 {
		if err := r.readHeader(); err != nil {
			return nil, err
		}
	}
	r.line++
	switch count, ok := r.take(2); {
	case !ok: // Postgres too does without the trailer
		return nil, io.EOF
	case string(count) == BinaryTrailer:
		if _, more := r.take(1); more {
			return nil, locate(badFormat("received copy data after EOF marker"), r.table, r.line, "")
		}
		return nil, io.EOF
	case int(binary.BigEndian.Uint16(count)) != len(r.types):
		err := badFormat("row field count is %d, expected %d", int16(binary.BigEndian.Uint16(count)), len(r.types))
		return nil, locate(err, r.table, r.line, "")
	}
	for i, t := range r.types {
		var err error
		if r.row[i], err = r.readValue(t); err != nil {
			return nil, locate(err, r.table, r.line, ", column "+r.names[i])
		}
	}
	r.row[len(r.types)] = r.line
	return r.row, nil
}

func (r *binaryReader) readHeader() error {
	const withOIDs = 1 << 16 // the flags above this one must be understood
	if start, _ := r.take(len(signature)); string(start) != signature {
		return badFormat("COPY file signature not recognized")
	}
	switch flags, ok := r.int32(); {
	case !ok:
		return badFormat("invalid COPY file header (missing flags)")
	case flags&withOIDs != 0:
		return badFormat("invalid COPY file header (WITH OIDS)")
	case flags>>16 != 0:
		return badFormat("unrecognized critical flags in COPY file header")
	}
	extension, ok := r.int32()
	if !ok || extension < 0 {
		return badFormat("invalid COPY file header (missing length)")
	}
	for left := int(extension); left > 0; left -= blockSize {
		if _, ok := r.take(min(left, blockSize)); !ok {
			return badFormat("invalid COPY file header (wrong length)")
		}
	}
	return nil
}

func (r *binaryReader) readValue(t types.Type) (types.Value, error) {
	size, ok := r.int32()
	switch {
	case !ok:
		return nil, errTruncated
	case size == -1:
		return nil, nil
	case size < 0:
		return nil, badFormat("invalid field size")
	case size > MaxLineSize:
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "a value in COPY data is longer than %d MB", MaxLineSize>>20)
	}
	data, ok := r.take(int(size))
	if !ok {
		return nil, errTruncated
	}
	value, err := types.ParseBinary(t, data, r.style)
	if err != nil || t.Digits == 0 || t.Mod >= 0 {
		return value, err
	}
	return types.Fit(t, value, false)
}

func (r *binaryReader) int32() (int32, bool) {
	data, ok := r.take(4)
	if !ok {
		return 0, false
	}
	return int32(binary.BigEndian.Uint32(data)), true
}

// take returns bytes that are valid until the next call, or nothing if the input ends first.
func (r *binaryReader) take(size int) ([]byte, bool) {
	if len(r.pending) < size && !r.fill(size) {
		return nil, false
	}
	data := r.pending[:size]
	r.pending = r.pending[size:]
	return data, true
}

// fill reads until size bytes are pending. Memory grows only with the bytes that arrive.
func (r *binaryReader) fill(size int) bool {
	r.buffer = append(r.buffer[:0], r.pending...)
	var err error
	for len(r.buffer) < size && err == nil {
		var n int
		r.buffer = slices.Grow(r.buffer, blockSize)
		n, err = r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
	if r.pending = r.buffer; err != nil && !errors.Is(err, io.EOF) {
		r.failure = err
	}
	return len(r.pending) >= size
}
