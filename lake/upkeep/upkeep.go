// Package upkeep compacts tables' files, in short steps between commits. Rows keep
// their ids, no snapshot is expired, and no file is deleted.
package upkeep

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/lake/commit"
	"github.com/lakegate/lakegate/lake/meta"
)

// pause is the least time between two rounds over the tables that were written.
const pause = 500 * time.Millisecond

// Keeper looks after the tables that this process writes to. Its goroutine runs from Start to Close.
type Keeper struct {
	db        *meta.DB
	tracker   *meta.Tracker
	committer *commit.Committer
	log       *zap.Logger
	steps     *prometheus.CounterVec

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start runs a keeper.
func Start(db *meta.DB, tracker *meta.Tracker, committer *commit.Committer, log *zap.Logger, metrics promauto.Factory) *Keeper {
	ctx, stop := context.WithCancel(context.Background())
	k := &Keeper{
		db: db, tracker: tracker, committer: committer, log: log, stop: stop,
		steps: metrics.NewCounterVec(prometheus.CounterOpts{Name: "lakegate_upkeep_steps_total", Help: "Steps of compaction, by kind."}, []string{"kind"}),
	}
	k.running.Go(func() { k.run(ctx) })
	return k
}

// Close interrupts the step in hand.
func (k *Keeper) Close() {
	k.stop()
	k.running.Wait()
}

// Vacuum compacts a table, and splits the files that mix tenants.
func (k *Keeper) Vacuum(ctx context.Context, table catalog.OID) error {
	head, err := k.tracker.Latest(ctx)
	if err != nil {
		return err
	}
	_, files, err := k.survey(ctx, head, table)
	if err != nil {
		return err
	}
	// Writers may add work as fast as it is done, so only a few steps may go to files that came later.
	const laterSteps = 8
	later := 0
	for range len(files) + laterSteps {
		done, err := k.step(ctx, table, vacuum)
		if err != nil || done == nil {
			return err
		}
		if !slices.ContainsFunc(done.files, func(f meta.File) bool { return len(files) > 0 && f.ID <= files[len(files)-1].ID }) {
			if later++; later == laterSteps {
				break
			}
		}
	}
	return nil
}

// run takes one step in each round for each table that was written, and goes on until the table needs none.
func (k *Keeper) run(ctx context.Context) {
	due := map[catalog.OID]bool{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		maps.Copy(due, k.committer.Written())
		for table := range due {
			done, err := k.step(ctx, table, routine)
			if err != nil && ctx.Err() == nil {
				k.log.Warn("could not compact a table", zap.Uint32("table", uint32(table)), zap.String("reason", engine.Reason(err)))
			}
			if done == nil {
				delete(due, table)
			}
		}
	}
}

// survey returns nil for a table that is not in the lake.
func (k *Keeper) survey(ctx context.Context, head *meta.Snapshot, oid catalog.OID) (*meta.Table, []meta.File, error) {
	table := head.State
	if version := head.Version(oid); version != nil {
		table = version.Table
	} else if oid != commit.State || table.ID == meta.Planned {
		return nil, nil, nil
	}
	files, err := k.db.Files(ctx, table)
	return table, files, err
}

// step takes a policy's next step and returns it, or nil if there is none.
func (k *Keeper) step(ctx context.Context, oid catalog.OID, p policy) (*step, error) {
	head, err := k.tracker.Latest(ctx)
	if err != nil {
		return nil, err
	}
	// A first look keeps commits from waiting for nothing.
	if table, files, err := k.survey(ctx, head, oid); err != nil || table == nil || p.next(table, files) == nil {
		return nil, err
	}
	var next *step
	moved, err := k.committer.Move(ctx, func(head *meta.Snapshot) (*commit.Move, error) {
		table, files, err := k.survey(ctx, head, oid)
		if err != nil || table == nil {
			return nil, err
		}
		if next = p.next(table, files); next == nil {
			return nil, nil
		}
		if next.kind == merging {
			if safe, err := k.db.KeepRowIDs(ctx, table, next.files); !safe {
				return nil, err
			}
		}
		return &commit.Move{Table: table, SQL: next.sql, Dirs: next.dirs(files)}, nil
	})
	if !moved {
		return nil, err
	}
	k.steps.WithLabelValues(string(next.kind)).Inc()
	return next, nil
}
