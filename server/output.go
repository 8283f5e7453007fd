package server

import (
	"io"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakegate/lakegate/internal/rowenc"
	"github.com/lakegate/lakegate/internal/vector"
)

const (
	// fullBuffer is the size at which output is written without waiting for more.
	fullBuffer = 64 << 10
	// fewRows is the most that waits in the buffer while the engine computes the next rows.
	fewRows = 8 << 10
	// firstBatch is how many rows are encoded before their width is known.
	firstBatch = 16
)

// output buffers messages. Its first error is kept, and all later output dropped.
type output struct {
	writer io.WriteCloser
	buffer []byte
	// sent counts the bytes that have left the buffer.
	sent int64
	err  error
}

func (o *output) isEmpty() bool { return len(o.buffer) == 0 }

func (o *output) send(message pgproto3.BackendMessage) {
	encoded, err := message.Encode(o.buffer)
	if err != nil {
		o.err = err
		return
	}
	o.buffer = encoded
	o.flushFrom(fullBuffer)
}

// rows encodes straight into the buffer, in batches sized to fill it about once.
func (o *output) rows(encoder *rowenc.Encoder, chunk *vector.Chunk, from, to int) error {
	for batch := firstBatch; from < to && o.err == nil; {
		count, before := min(batch, to-from), len(o.buffer)
		o.buffer = encoder.Append(o.buffer, chunk, from, from+count)
		if err := encoder.Err(); err != nil {
			return err
		}
		from += count
		batch = min(fullBuffer*count/(len(o.buffer)-before)+1, count*firstBatch)
		o.flushFrom(fullBuffer)
	}
	o.flushFrom(fewRows)
	return o.err
}

func (o *output) flushFrom(size int) {
	if len(o.buffer) < size {
		return
	}
	if o.err == nil {
		if _, err := o.writer.Write(o.buffer); err != nil {
			o.err = errClientGone
		}
	}
	o.sent += int64(len(o.buffer))
	o.buffer = o.buffer[:0]
}

// flush writes all that is buffered before a wait for the client, during which no large buffer is kept.
func (o *output) flush() error {
	o.flushFrom(1)
	if cap(o.buffer) > 2*fewRows {
		o.buffer = nil
	}
	return o.err
}
