package copies

import (
	"context"
	"slices"
	"time"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// catchUpWait is how long from its start statements wait for a copy to catch up. After that they read the lake.
const catchUpWait = 250 * time.Millisecond

// Pin is one statement's hold on a copy.
type Pin struct {
	cache    *Cache
	copy     *localCopy
	snapshot int64
	recent   []stage.Change
	// overlaps counts the first of the recent changes, which the table may have by the time that it is read.
	overlaps int
}

// Table is the copy's name in SQL. Its columns are named by plan.ColumnName, and one tenant's lacks the tenant column.
func (p *Pin) Table() string { return p.copy.table() }

// Recent returns what must be laid over the table to make it exact.
func (p *Pin) Recent(table *catalog.Relation) stage.State {
	if len(p.recent) == 0 {
		return nil
	}
	log := p.recent
	if p.overlaps > 0 { // as an update, a new row is right whether or not the table has it
		log = slices.Clone(log)
		for i := range log[:p.overlaps] {
			log[i].Fresh = false
		}
	}
	return stage.State{{Relation: table, Log: log, Replaces: slices.ContainsFunc(log, func(c stage.Change) bool { return !c.Fresh })}}
}

// Pin returns a copy that is exact for the slice, or nil.
func (c *Cache) Pin(ctx context.Context, slice meta.Slice) *Pin {
	if c.budget <= 0 || slice.Table != slice.Version.Table {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		local := c.copies[keyOf(slice)]
		if local == nil && c.readThrough(ctx, slice) {
			continue // it has a copy now, or rests
		}
		if local == nil || slice.Snapshot < local.from {
			return nil
		}
		if local.catchingUp {
			if !c.await(ctx, local) {
				return nil
			}
		} else if commits, usable := local.behind(slice.Version); !usable || len(local.recent) > maxBacklog {
			c.retire(local)
		} else if len(commits) == 0 {
			return c.pin(local, slice)
		} else if !c.follow(ctx, local, slice, commits) && !c.startCatchUp(ctx, local, slice) {
			return nil
		}
	}
}

// await lets go of the mutex until a copy's storing ends, and reports whether that was in time.
func (c *Cache) await(ctx context.Context, local *localCopy) bool {
	done, deadline := local.finished, local.storingSince.Add(catchUpWait)
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-done:
		return true
	case <-time.After(time.Until(deadline)):
	case <-ctx.Done():
	}
	return false
}

func (c *Cache) pin(local *localCopy, slice meta.Slice) *Pin {
	local.reach(slice.Snapshot)
	pin := &Pin{cache: c, copy: local, snapshot: slice.Snapshot, recent: local.recent[:local.changesUpTo(slice.Snapshot)]}
	if local.storing == 0 && (len(pin.recent) >= maxRecent || len(pin.recent) > 0 && time.Since(local.storedAt) > storeInterval) {
		c.startStoring(local, slice)
	}
	if local.storing != 0 {
		pin.overlaps = local.changesUpTo(local.storing)
	}
	local.lastUse, local.users, local.starting = time.Now(), local.users+1, append(local.starting, pin)
	return pin
}

// Started says that the statement has begun to run, and will not be run again.
func (p *Pin) Started() {
	p.cache.mu.Lock()
	defer p.cache.mu.Unlock()
	p.copy.starting = slices.DeleteFunc(p.copy.starting, func(other *Pin) bool { return other == p })
	p.cache.started.Broadcast()
}

// Release ends the hold.
func (p *Pin) Release() {
	p.Started()
	p.cache.mu.Lock()
	defer p.cache.mu.Unlock()
	p.cache.release(p.copy)
}
