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
}

type waitingString struct{ row, offset int }

func (h *stringHeap) set(raw duckdb.Vector, v *vector.Vector, row int, text string) {
	header := &vector.Slice[stringHeader](v)[row]
	*header = stringHeader{length: uint32(len(text))}
	copy((*[inlinedBytes]byte)(unsafe.Add(unsafe.Pointer(header), 4))[:], text)
	if len(text) <= inlinedBytes {
		return
	}
	h.waiting = append(h.waiting, waitingString{row, len(h.bytes)})
	h.bytes = append(h.bytes, text...)
	if len(h.bytes) >= heapBatch {
		h.flush(raw, v)
	}
}

func (h *stringHeap) flush(raw duckdb.Vector, v *vector.Vector) {
	if len(h.waiting) == 0 {
		return
	}
	headers := vector.Slice[stringHeader](v)
	first := headers[0]
	duckdb.UnsafeVectorAssignStringElementLen(raw, 0, h.bytes)
	base := headers[0].address
	headers[0] = first
	for _, s := range h.waiting {
		if headers[s.row].length > inlinedBytes { // unless a short string has replaced it
			headers[s.row].address = base + uintptr(s.offset)
		}
	}
	h.bytes, h.waiting = h.bytes[:0], h.waiting[:0]
}
