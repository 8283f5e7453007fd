package commit

import (
	"context"
	"errors"
	"time"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/lake/meta"
)

// State stands for the gateway's own table, which has no OID.
const State catalog.OID = 0

// Move is a statement that changes which files hold a table's rows, and neither the rows nor their ids.
type Move struct {
	Table *meta.Table
	SQL   string
	// Dirs, if known, are the folders besides the table's own in which the statement may write.
	Dirs []string
}

// Written returns the tables that transactions have changed since the last call.
func (c *Committer) Written() map[catalog.OID]bool {
	c.turn.Lock()
	defer c.turn.Unlock()
	written := c.written
	c.written = map[catalog.OID]bool{}
	return written
}

// Move commits, between two batches, what plan makes of the latest snapshot. That may be nil.
// It reports whether the lake has changed. It must not be running when Close is called.
func (c *Committer) Move(ctx context.Context, plan func(head *meta.Snapshot) (*Move, error)) (bool, error) {
	for deadline := time.Now().Add(patience); ; c.races.Inc() {
		moved, err := c.tryMove(ctx, plan)
		if !errors.Is(err, errRace) || time.Now().After(deadline) {
			return moved, err
		}
	}
}

func (c *Committer) tryMove(ctx context.Context, plan func(*meta.Snapshot) (*Move, error)) (bool, error) {
	defer c.takeTurn(ctx)()
	head, err := c.tracker.Latest(ctx)
	if err != nil {
		return false, err
	}
	a := newAttempt(c.db, c.journal, head)
	if a.move, err = plan(head); a.move == nil {
		return false, err
	}
	a.info.Moves = true
	if err := c.conclude(context.WithoutCancel(ctx), a, a.run(ctx)); err != nil {
		return false, err
	}
	// DuckLake makes no snapshot if it finds nothing to do.
	latest, err := c.tracker.Latest(ctx)
	return err == nil && latest.ID > head.ID, err
}
