package stage

import (
	"fmt"
	"io"

	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/types"
)

// Feed makes rows a FROM item, until release is called.
func Feed(eng *engine.Engine, columns []types.Type, rows [][]types.Value) (from string, release func()) {
	return eng.Feed(columns, func() types.RowReader { return types.SliceReader(rows) })
}

// FeedChanges makes changes a FROM item in the form of a spool, until release is called.
func FeedChanges(eng *engine.Engine, columns []types.Type, changes []Change) (from string, release func()) {
	width := len(columns)
	all := append(columns[:width:width], types.Of(types.Int8), types.Of(types.Bool), types.Of(types.Bool))
	from, release = eng.Feed(all, func() types.RowReader { return &changeReader{changes, make([]types.Value, len(all))} })
	return fmt.Sprintf("(SELECT * RENAME (c%d AS rowid, c%d AS fresh, c%d AS gone) FROM %s)", width, width+1, width+2, from), release
}

type changeReader struct {
	changes []Change
	row     []types.Value
}

func (r *changeReader) Next() ([]types.Value, error) {
	if len(r.changes) == 0 {
		return nil, io.EOF
	}
	c, width := r.changes[0], len(r.row)-3
	r.changes = r.changes[1:]
	clear(r.row[copy(r.row, c.Row):])
	r.row[width], r.row[width+1], r.row[width+2] = c.ID, c.Fresh, c.Row == nil
	return r.row, nil
}
