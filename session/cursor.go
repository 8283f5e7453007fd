package session

import (
	"context"
	"math"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/spool"
	"github.com/lakegate/lakegate/internal/types"
)

var errForwardOnly = pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
	WithHint("Declare it with SCROLL option to enable backward scan.")

// smallCursor is how many rows a cursor keeps for moving back, unless it was declared SCROLL.
const smallCursor = 2048

// cursor is a position in a result. It reads the result as it moves, and keeps the rows that it may yet need.
type cursor struct {
	// source is nil once it has ended.
	source  rowSource
	rows    *spool.Spool
	scrolls bool
	// scrollsWhileSmall marks a cursor that was declared neither SCROLL nor NO SCROLL.
	scrollsWhileSmall bool
	// position is that of the current row, from 1. It is 0 before the first, and rows.End() after the last.
	position int64
	closed   bool
}

// row returns the row at a position, unless that is outside the result.
func (c *cursor) row(ctx context.Context, position int64) (row []types.Value, exists bool, err error) {
	if err := c.readTo(ctx, position, false); err != nil || position < 1 || position >= c.rows.End() {
		return nil, false, err
	}
	row, err = c.rows.Row(position)
	return row, true, err
}

// readTo reads until it has the row at a position, or all of them. Unless it scrolls or keep is set, it forgets those that it passes.
func (c *cursor) readTo(ctx context.Context, position int64, keep bool) error {
	for c.source != nil && position >= c.rows.End() {
		if c.scrollsWhileSmall && c.rows.End() > smallCursor {
			c.scrolls = false
		}
		rows, err := c.source.take(ctx)
		switch {
		case err != nil:
			return err
		case len(rows) == 0:
			c.source.close()
			c.source = nil
		case !keep && !c.scrolls:
			c.rows.Replace(rows)
		default:
			if err := c.rows.Append(rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// detach reads the rest of the result, so that the cursor no longer needs its transaction.
func (c *cursor) detach(ctx context.Context) error { return c.readTo(ctx, math.MaxInt64, true) }

// seek moves to a position, or as near to it as the result's ends allow. It returns how many rows it came upon.
func (c *cursor) seek(ctx context.Context, position int64) (rows int64, err error) {
	if err := c.readTo(ctx, position, false); err != nil {
		return 0, err
	}
	from, end := c.position, c.rows.End()
	c.position = max(0, min(position, end))
	if position >= from {
		return max(0, min(position, end-1)-from), nil
	}
	return max(0, from-max(position, 1)), nil
}

// onRow reports whether there is a current row.
func (c *cursor) onRow() bool { return c.position > 0 && c.position < c.rows.End() }

// step moves by one row, forward for 1 and backward for -1, and returns that row if there is one.
func (c *cursor) step(ctx context.Context, direction int64) (row []types.Value, exists bool, err error) {
	if _, err := c.seek(ctx, c.position+direction); err != nil {
		return nil, false, err
	}
	return c.row(ctx, c.position)
}

func (c *cursor) close() {
	if c.source != nil {
		c.source.close()
	}
	c.rows.Close()
	c.source, c.closed = nil, true
}

// stride is a run of rows next to a cursor's position.
type stride struct{ direction, count int64 }

// cursorRows sends a stride, and moves the cursor along it.
type cursorRows struct {
	stride
	cursor  *cursor
	verb    string
	encoder valueEncoder
}

func (r *cursorRows) next(ctx context.Context) (row []types.Value, exists bool, err error) {
	switch {
	case r.count == 0:
		return nil, false, nil
	case ctx.Err() != nil:
		return nil, false, context.Cause(ctx)
	case r.cursor.closed:
		return nil, false, pgerr.New(pgerr.InvalidCursorName, "the cursor of this FETCH was closed")
	}
	r.count--
	return r.cursor.step(ctx, r.direction)
}

func (r *cursorRows) send(ctx context.Context, client Client, limit int64) (sent int64, err error) {
	for ; sent < limit; sent++ {
		row, exists, err := r.next(ctx)
		if err != nil || !exists {
			return sent, err
		}
		if err := r.encoder.send(client, row); err != nil {
			return sent, err
		}
	}
	return sent, nil
}

func (r *cursorRows) take(ctx context.Context) ([][]types.Value, error) {
	row, exists, err := r.next(ctx)
	if !exists {
		return nil, err
	}
	return [][]types.Value{row}, err
}

func (r *cursorRows) tag(sent int64) string { return countTag(r.verb, sent) }

// close leaves the cursor open.
func (*cursorRows) close() {}
