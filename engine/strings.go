package engine

import (
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/lakegate/lakegate/internal/vector"
)

const (
	inlinedBytes = 12
	heapBatch    = 256 << 10
)

// stringHeader is DuckDB's string_t. A short string lies in prefix and address, padded with zeros.
type stringHeader struct {
	length  uint32
	prefix  [4]byte
	address uintptr
}

// stringHeap gathers long strings, and gives them to DuckDB as one that the rows then point into.
type stringHeap struct {
	bytes   []byte
	waiting []waitingString
	// flushed counts the bytes that the present vector has been given.
	flushed int
}

type waitingString struct{ row, offset int }

func (h *stringHeap) set(raw duckdb.Vector, v *vector.Vector, row int, text string) error {
	header := &vector.Slice[stringHeader](v)[row]
	*header = stringHeader{length: uint32(len(text))}
	copy((*[inlinedBytes]byte)(unsafe.Add(unsafe.Pointer(header), 4))[:], text)
	if len(text) <= inlinedBytes {
		return nil
	}
	h.waiting = append(h.waiting, waitingString{row, len(h.bytes)})
	h.bytes = append(h.bytes, text...)
	if len(h.bytes) < heapBatch {
		return nil
	}
	return h.flush(raw, v)
}

func (h *stringHeap) flush(raw duckdb.Vector, v *vector.Vector) error {
	if len(h.waiting) == 0 {
		return nil
	}
	headers := vector.Slice[stringHeader](v)
	first := headers[0]
	if err := assignFirstString(raw, h.bytes); err != nil {
		return err
	}
	h.flushed += len(h.bytes)
	base := headers[0].address
	headers[0] = first
	for _, s := range h.waiting {
		if headers[s.row].length > inlinedBytes { // unless a short string has replaced it
			headers[s.row].address = base + uintptr(s.offset)
		}
	}
	h.bytes, h.waiting = h.bytes[:0], h.waiting[:0]
	return nil
}
