package server

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// CopyOut implements session.Client.
func (c *conn) CopyOut(columns int, binary bool) {
	format, formats := copyFormats(columns, binary)
	c.out.send(&pgproto3.CopyOutResponse{OverallFormat: format, ColumnFormatCodes: formats})
}

// CopyData implements session.Client.
func (c *conn) CopyData(data []byte) {
	if len(data) > 0 {
		c.out.send(&pgproto3.CopyData{Data: data})
	}
}

// CopyDone implements session.Client.
func (c *conn) CopyDone() { c.out.send(&pgproto3.CopyDone{}) }

func copyFormats(columns int, binary bool) (overall byte, each []uint16) {
	if binary {
		overall = pgproto3.BinaryFormat
	}
	return overall, slices.Repeat([]uint16{uint16(overall)}, columns)
}

// CopyIn implements session.Client.
func (c *conn) CopyIn(ctx context.Context, columns int, binary bool) io.ReadCloser {
	c.watch.stop()
	format, formats := copyFormats(columns, binary)
	c.out.send(&pgproto3.CopyInResponse{OverallFormat: format, ColumnFormatCodes: formats})
	r := &copyReader{conn: c, interrupted: make(chan struct{}), err: c.out.flush()}
	r.ctx, r.cancel = context.WithCancel(ctx)
	context.AfterFunc(r.ctx, func() {
		c.interruptRead()
		close(r.interrupted)
	})
	// A client of the extended protocol sends Sync before it knows that it began a COPY.
	// Reading up to the data passes over that one, however early the statement then fails.
	r.awaitData()
	return r
}

// copyReader streams the bodies of CopyData messages. It owns the connection's input until it is closed.
type copyReader struct {
	conn   *conn
	ctx    context.Context
	cancel context.CancelFunc
	// interrupted is closed once the end of ctx has failed any read that was under way.
	interrupted chan struct{}

	mu  sync.Mutex
	err error
}

func (r *copyReader) Read(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil && r.ctx.Err() != nil {
		r.err = context.Cause(r.ctx)
	}
	if r.awaitData(); r.err == nil {
		n, err = r.conn.in.Read(p)
		r.err = r.broken(err)
	}
	return n, r.err
}

func (r *copyReader) awaitData() {
	for r.err == nil && r.conn.in.unread == 0 {
		r.err = r.nextMessage()
	}
}

func (r *copyReader) nextMessage() error {
	in := r.conn.in
	kind, err := in.header(limitAfterLogin)
	if err != nil {
		return r.broken(err)
	}
	switch kind {
	case 'd':
		return nil
	case 'c':
		return io.EOF
	case 'H', 'S':
		_, err := in.body()
		return r.broken(err)
	case 'f':
		var fail pgproto3.CopyFail
		if err := in.decode(&fail); err != nil {
			return r.broken(err)
		}
		return pgerr.New(pgerr.QueryCanceled, "COPY from stdin failed: %s", fail.Message)
	}
	return r.broken(pgerr.New(pgerr.ProtocolViolation, "unexpected message type 0x%02X during COPY from stdin", kind))
}

// broken ends the connection for an error of the input, unless the statement's end caused it.
func (r *copyReader) broken(err error) error {
	if errors.Is(err, errClientGone) && r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if err != nil {
		r.conn.terminate(err)
	}
	return err
}

// Close gives the input back. Whatever the client still sends of this COPY is passed over.
func (r *copyReader) Close() error {
	r.cancel()
	<-r.interrupted
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = io.ErrClosedPipe
	r.conn.resumeReads()
	r.conn.watch.start()
	return nil
}
