// Package copies keeps slices of lake tables as native DuckDB tables on local disk.
// A copy holds only its tenant's rows, and is read only at snapshots for which it is exact.
package copies

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/lakegate/lakegate/lake/meta"
)

const (
	// maxCopies bounds open files: each copy is a database, so that it is sized, checkpointed and deleted alone.
	maxCopies = 4096
	// catchUpWait is how long a statement waits for a copy to catch up before it reads the lake.
	catchUpWait = 250 * time.Millisecond
)

// Cache holds the copies. One goroutine builds them, and one more runs for each that is catching up.
type Cache struct {
	db      *meta.DB
	tracker *meta.Tracker
	dir     string
	budget  int64
	log     *zap.Logger
	builds  prometheus.Counter

	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	wake    chan struct{}

	mu      sync.Mutex
	copies  map[key]*localCopy
	bytes   int64 // of every copy on disk, retired ones too
	clock   int64 // counts uses and names
	queue   []key
	wanted  map[key]meta.Slice // what is queued or being built
	resting map[key]time.Time  // not to be built again before then
}

type key struct {
	table  int64
	tenant string
}

func keyOf(s meta.Slice) key { return key{s.Table.ID, s.Tenant} }

// localCopy is guarded by the cache's mutex.
type localCopy struct {
	key   key
	name  string
	bytes int64
	// The copy is exact for the snapshots from, to and all between.
	from, to int64
	lastUse  int64
	// users keep the copy on disk. Of them, starting have yet to begin the
	// DuckDB transaction that shields them from rows that are added later.
	users, starting int
	// catchingUp is closed when the rows that are being added are in.
	catchingUp chan struct{}
	retired    bool
}

// New starts a cache in an empty folder. With a budget of 0 it never holds anything.
func New(db *meta.DB, tracker *meta.Tracker, dir string, budget int64, log *zap.Logger, metrics promauto.Factory) *Cache {
	c := &Cache{
		db: db, tracker: tracker, dir: dir, budget: budget, log: log, wake: make(chan struct{}, 1),
		copies: map[key]*localCopy{}, wanted: map[key]meta.Slice{}, resting: map[key]time.Time{},
		builds: metrics.NewCounter(prometheus.CounterOpts{Name: "lakegate_copy_builds_total", Help: "Local copies built."}),
	}
	gauge := func(name, help string, read func() int64) {
		metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			c.mu.Lock()
			defer c.mu.Unlock()
			return float64(read())
		})
	}
	gauge("lakegate_copy_builds_pending", "Local copies that are queued or being built.", func() int64 { return int64(len(c.wanted)) })
	gauge("lakegate_copy_bytes", "Disk space that local copies take.", func() int64 { return c.bytes })
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.workers.Go(c.buildWhenWanted)
	return c
}

// Close stops the background work. No Pin may be left.
func (c *Cache) Close() {
	c.stop()
	c.workers.Wait()
}

// Pin is one statement's hold on a copy.
type Pin struct {
	cache   *Cache
	copy    *localCopy
	started bool
}

// Table is the copy's name in SQL. Its columns are named by plan.ColumnName, and one tenant's lacks the tenant column.
func (p *Pin) Table() string { return p.copy.table() }

// Pin returns a copy that is exact for the slice, or nil.
func (c *Cache) Pin(ctx context.Context, slice meta.Slice) *Pin {
	var timeout <-chan time.Time
	for {
		pin, catchingUp := c.tryPin(slice)
		if catchingUp == nil {
			return pin
		}
		if timeout == nil {
			timeout = time.After(catchUpWait)
		}
		select {
		case <-catchingUp:
		case <-timeout:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *Cache) tryPin(slice meta.Slice) (*Pin, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	local := c.copies[keyOf(slice)]
	switch {
	case local == nil || slice.Snapshot < local.from || slice.Table != slice.Version.Table:
		return nil, nil
	case local.catchingUp != nil:
		return nil, local.catchingUp
	case slice.Version.Rewritten > local.to:
		c.retire(local)
		return nil, nil
	}
	if first, last := slice.Version.AppendsAfter(local.to, slice.Tenant); first != 0 {
		// No new statement starts on a copy that is behind, so those that have started soon drain.
		if local.starting == 0 {
			c.startCatchUp(local, slice, first, last)
		}
		return nil, local.catchingUp
	}
	c.clock++
	local.to, local.lastUse = max(local.to, slice.Snapshot), c.clock
	local.users++
	local.starting++
	return &Pin{cache: c, copy: local}, nil
}

// Started says that the statement has begun to run, and will not be run again.
func (p *Pin) Started() {
	p.cache.mu.Lock()
	defer p.cache.mu.Unlock()
	if !p.started {
		p.started = true
		p.copy.starting--
	}
}

// Release ends the hold.
func (p *Pin) Release() {
	p.Started()
	p.cache.mu.Lock()
	defer p.cache.mu.Unlock()
	p.cache.release(p.copy)
}

// The methods below need the mutex.

func (c *Cache) release(local *localCopy) {
	if local.users--; local.users == 0 && local.retired {
		c.bytes -= local.bytes
		c.workers.Go(func() { c.remove(local) })
	}
}

// retire takes a copy out of use, and off the disk once its last user has gone.
func (c *Cache) retire(local *localCopy) {
	if !local.retired {
		delete(c.copies, local.key)
		local.retired = true
		local.users++
		c.release(local)
	}
}

// makeRoom evicts the least recently used copies until more bytes fit, or none if that is not enough.
func (c *Cache) makeRoom(more int64) bool {
	held := c.bytes
	for _, local := range c.copies {
		if local.users == 0 {
			held -= local.bytes
		}
	}
	for held+more <= c.budget && (c.bytes+more > c.budget || len(c.copies) >= maxCopies) {
		var oldest *localCopy
		for _, local := range c.copies {
			if local.users == 0 && (oldest == nil || local.lastUse < oldest.lastUse) {
				oldest = local
			}
		}
		if oldest == nil {
			return false
		}
		c.retire(oldest)
	}
	return held+more <= c.budget
}
