package types

import (
	"bytes"
	"context"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/semaphore"
)

// A Prefetcher's batches end at batchValues values, or batchBytes of strings.
const (
	batchValues = 8192
	batchBytes  = 256 << 10
	// batchesAhead is enough to go on while the engine compresses a row group.
	batchesAhead = 128
)

// Prefetcher reads rows ahead in a goroutine of its own, so that making and using them take a core each.
// A small input is over before that starts.
type Prefetcher struct {
	source  RowReader
	current *rowBatch
	// full is nil until the goroutine starts, which closes it. A batch that has been read goes back on spare.
	full, spare chan *rowBatch
	// room bounds the batches that are ahead. One of long strings counts as several.
	room   *semaphore.Weighted
	stop   context.CancelFunc
	direct int // rows left to read without the goroutine
}

// rowBatch is rows of one width, and then the error that followed them, if any.
type rowBatch struct {
	values      []Value
	width, next int
	weight      int64
	err         error
}

// Prefetch wraps a reader whose rows all have one width, which is not 0.
func Prefetch(source RowReader) *Prefetcher {
	return &Prefetcher{source: source, room: semaphore.NewWeighted(batchesAhead), direct: 1000}
}

// Next implements RowReader.
func (p *Prefetcher) Next() ([]Value, error) {
	if p.direct > 0 {
		p.direct--
		return p.source.Next()
	}
	if p.full == nil {
		p.full, p.spare = make(chan *rowBatch, batchesAhead), make(chan *rowBatch, batchesAhead+3)
		var ctx context.Context
		ctx, p.stop = context.WithCancel(context.Background())
		go p.readAhead(ctx)
		p.current = <-p.full
	}
	for p.current.next == len(p.current.values) {
		if p.current.err != nil {
			return nil, p.current.err
		}
		p.room.Release(p.current.weight)
		clear(p.current.values)
		p.spare <- p.current
		p.current = <-p.full
	}
	b := p.current
	b.next += b.width
	return b.values[b.next-b.width : b.next : b.next], nil
}

func (p *Prefetcher) readAhead(ctx context.Context) {
	defer close(p.full)
	for err := error(nil); err == nil; {
		b := &rowBatch{}
		select {
		case b = <-p.spare:
		default:
		}
		b.fill(p.source)
		if err = b.err; p.room.Acquire(ctx, b.weight) != nil {
			return
		}
		p.full <- b
	}
}

func (b *rowBatch) fill(source RowReader) {
	defer func() {
		if cause := recover(); cause != nil {
			b.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	b.values, b.next, b.weight = b.values[:0], 0, 1
	for size := 0; len(b.values) < batchValues && size < batchBytes; {
		var row []Value
		if row, b.err = source.Next(); b.err != nil {
			return
		}
		b.values, b.width = append(b.values, row...), len(row)
		size += Detach(b.values[len(b.values)-len(row):])
		b.weight = min(max(int64(size/batchBytes), 1), batchesAhead)
	}
}

// Close waits for the goroutine to end, so the source must not block any more. Next must not be called again.
func (p *Prefetcher) Close() {
	if p.full != nil {
		p.stop()
		for range p.full { //nolint:revive // it only waits
		}
	}
}

// Detach replaces each value that may share a reader's memory by a copy, and returns the bytes of all strings.
func Detach(values []Value) (size int) {
	for i, value := range values {
		switch v := value.(type) {
		case string:
			size += len(v)
		case []byte:
			values[i], size = bytes.Clone(v), size+len(v)
		case []Value:
			items := append([]Value{}, v...)
			values[i], size = items, size+len(items)+Detach(items)
		}
	}
	return size
}
