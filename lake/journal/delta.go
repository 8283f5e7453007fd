package journal

import (
	"context"
	"slices"
	"sync"

	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// Delta is the net change that one commit made to a table.
type Delta struct {
	// Replaced are the updates and the deletes.
	Replaced []stage.Change
	// Added has the new rows of each file, by its base name, in the file's order.
	Added map[string][]stage.Change
	// FirstRowIDs, if set, spares asking the catalog with which rowid each file starts.
	FirstRowIDs map[string]int64

	mu       sync.Mutex
	numbered []stage.Change
}

// Publish keeps the deltas of a commit by table id, from before it is sent.
func (j *Journal) Publish(token string, deltas map[int64]*Delta) {
	bytes := lockBytes
	for _, delta := range deltas {
		bytes += stage.Bytes(delta.Replaced)
		for _, rows := range delta.Added {
			bytes += stage.Bytes(rows)
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.deltas == nil {
		j.deltas = map[string]map[int64]*Delta{}
	}
	j.deltas[token] = deltas
	j.add(entry{token: token, bytes: bytes})
}

// Changes returns what a commit did to a table, with the rowids that the lake gave, if that is known.
func (j *Journal) Changes(ctx context.Context, db *meta.DB, commit meta.Commit, table *meta.Table) ([]stage.Change, bool) {
	j.mu.Lock()
	delta := j.deltas[commit.Token][table.ID]
	j.mu.Unlock()
	if delta == nil {
		return nil, false
	}
	if len(delta.Added) == 0 {
		return delta.Replaced, true
	}
	delta.mu.Lock()
	defer delta.mu.Unlock()
	if delta.numbered == nil && delta.FirstRowIDs != nil {
		delta.numbered = delta.number(delta.FirstRowIDs)
	} else if delta.numbered == nil {
		if starts, err := db.FirstRowIDs(ctx, table, commit.Snapshot); err == nil {
			delta.numbered = delta.number(starts)
		}
	}
	return delta.numbered, delta.numbered != nil
}

// number returns nil if a file is no longer in the catalog.
func (d *Delta) number(starts map[string]int64) []stage.Change {
	changes := slices.Clone(d.Replaced)
	for file, rows := range d.Added {
		start, found := starts[file]
		if !found {
			return nil
		}
		for i, change := range rows {
			change.ID = start + int64(i)
			changes = append(changes, change)
		}
	}
	return changes
}
