package session

import (
	"context"
	"strconv"

	"github.com/lakegate/lakegate/internal/rowenc"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
	"github.com/lakegate/lakegate/lake"
)

// rowSource is a result that can be sent in parts.
type rowSource interface {
	// send sends up to limit rows, and fewer only at the end.
	send(ctx context.Context, client Client, limit int64) (sent int64, err error)
	// tag is the command tag, given the number of rows in the last part.
	tag(sent int64) string
	close()
}

// engineRows streams a query's result.
type engineRows struct {
	verb    string
	encoder *rowenc.Encoder
	// result is nil once it has ended.
	result *lake.Result
	// chunk has been sent up to the row next.
	chunk *vector.Chunk
	next  int
}

func (r *engineRows) send(ctx context.Context, client Client, limit int64) (sent int64, err error) {
	for sent < limit && r.result != nil {
		if ctx.Err() != nil {
			return sent, context.Cause(ctx)
		}
		if r.chunk == nil || r.next == r.chunk.Len {
			r.next = 0
			if r.chunk, err = r.result.Next(); r.chunk == nil || err != nil {
				r.close()
				return sent, err
			}
		}
		count := min(int64(r.chunk.Len-r.next), limit-sent)
		if err := client.Rows(r.encoder, r.chunk, r.next, r.next+int(count)); err != nil {
			return sent, err
		}
		r.next += int(count)
		sent += count
	}
	return sent, nil
}

func (r *engineRows) tag(sent int64) string { return countTag(r.verb, sent) }

func (r *engineRows) close() {
	if r.result != nil {
		r.result.Close()
		r.result, r.chunk = nil, nil
	}
}

// knownRows is a result that needs no engine: that of SHOW, or of a query of constants.
type knownRows struct {
	verb  string
	shape Shape
	style *types.Style
	rows  [][]types.Value
}

func (r *knownRows) send(_ context.Context, client Client, limit int64) (int64, error) {
	count := min(int64(len(r.rows)), limit)
	fields := make([][]byte, len(r.shape.Columns))
	for _, row := range r.rows[:count] {
		for i, column := range r.shape.Columns {
			switch {
			case row[i] == nil:
				fields[i] = nil
			case r.shape.IsBinary(i):
				fields[i] = types.AppendBinary([]byte{}, column.Type, row[i])
			default:
				fields[i] = types.AppendText([]byte{}, column.Type, row[i], r.style)
			}
		}
		client.Row(fields)
	}
	r.rows = r.rows[count:]
	return count, nil
}

func (r *knownRows) tag(sent int64) string { return countTag(r.verb, sent) }

func (*knownRows) close() {}

func countTag(verb string, count int64) string {
	switch verb {
	case "SHOW":
		return verb
	case "INSERT":
		verb += " 0" // once the new row's OID
	}
	return verb + " " + strconv.FormatInt(count, 10)
}
