// Package journal remembers this process's latest transactions, from when they join the commit queue.
// It tells a writer what has happened to a row since the writer's snapshot, and keeps local copies current.
package journal

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lakegate/lakegate/lake/locks"
	"github.com/lakegate/lakegate/lake/stage"
)

const (
	// budget bounds the bytes of what is remembered.
	budget    = 32 << 20
	lockBytes = 256
)

// Record is a transaction that has joined the commit queue.
type Record struct {
	// Staged is what it changes, if others may build on that before it commits. Otherwise it is nil.
	Staged stage.State

	writes locks.Set
	bytes  int
	// order is the place in the queue. It and after are guarded by the journal's mutex.
	order int64
	after []*Record

	snapshot atomic.Int64
	done     chan struct{}
	failed   bool
}

// NewRecord describes a transaction. writes are the locks under which it changed or
// referred to something, and after are the records whose changes it has built on.
func NewRecord(writes []locks.Lock, after []*Record, staged stage.State) *Record {
	return &Record{
		Staged: staged, writes: locks.NewSet(writes), bytes: len(writes)*lockBytes + staged.Bytes(),
		after: after, done: make(chan struct{}),
	}
}

// Wrote reports whether the transaction did something that conflicts with the lock.
func (r *Record) Wrote(lock locks.Lock) bool { return r.writes.Blocks(lock) }

// Attempt announces the snapshot that the transaction is about to be committed as.
func (r *Record) Attempt(snapshot int64) { r.snapshot.Store(snapshot) }

// Outcome returns the snapshot that the transaction is, or may be about to become, or 0.
func (r *Record) Outcome() (snapshot int64, state State) {
	select {
	case <-r.done:
		if r.failed {
			return 0, Failed
		}
		return r.snapshot.Load(), Committed
	default:
		return r.snapshot.Load(), Queued
	}
}

// State is how far a record has got.
type State int

// The states.
const (
	Queued State = iota
	Committed
	Failed
)

// Wait returns once the transaction is no longer queued.
func (r *Record) Wait(ctx context.Context) (committed bool, err error) {
	select {
	case <-r.done:
		return !r.failed, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// Journal is safe for concurrent use. Its zero value is empty.
type Journal struct {
	mu sync.Mutex
	// entries are oldest first. Transactions commit in this order.
	entries []entry
	deltas  map[string]map[int64]*Delta
	bytes   int
	count   int64
	// forgotten is the last snapshot of which a record has been dropped.
	forgotten int64
	// doubted has the tokens of the commits whose outcome could not be learned.
	doubted sync.Map
}

// entry is a record, or the deltas of the commit with the token.
type entry struct {
	record *Record
	token  string
	bytes  int
}

// Append adds a record as it joins the queue, which must be before its locks are released.
func (j *Journal) Append(r *Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.count++
	if r.order = j.count; len(r.writes) > 0 {
		j.add(entry{record: r, bytes: r.bytes})
	}
}

// Finish gives a record its outcome.
func (j *Journal) Finish(r *Record, committed bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	r.failed, r.after = !committed, nil
	close(r.done)
}

// Doubt notes a commit that may be in the lake, or come to be, although its records have failed.
func (j *Journal) Doubt(token string) { j.doubted.Store(token, true) }

// Doubted reports whether a commit of this process is as unknown to the locks as an outside one.
func (j *Journal) Doubted(token string) bool {
	_, found := j.doubted.Load(token)
	return found
}

func (j *Journal) add(added entry) {
	j.entries, j.bytes = append(j.entries, added), j.bytes+added.bytes
	for j.bytes > budget {
		oldest := j.entries[0]
		if oldest.record != nil {
			snapshot, state := oldest.record.Outcome()
			if state == Queued {
				return
			}
			j.forgotten = max(j.forgotten, snapshot)
		}
		delete(j.deltas, oldest.token)
		j.entries[0] = entry{}
		j.entries, j.bytes = j.entries[1:], j.bytes-oldest.bytes
	}
}

// Unseen returns the records that conflict with the locks, and are neither in the snapshot nor among
// those seen. complete is false if the journal does not go back as far as the snapshot.
func (j *Journal) Unseen(snapshot int64, seen []*Record, held []locks.Lock) (unseen []*Record, complete bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range slices.Backward(j.entries) {
		if e.record == nil {
			continue
		}
		made, state := e.record.Outcome()
		if state == Committed && made <= snapshot {
			break
		}
		if state != Failed && !slices.Contains(seen, e.record) && slices.ContainsFunc(held, e.record.Wrote) {
			unseen = append(unseen, e.record)
		}
	}
	return unseen, snapshot >= j.forgotten
}

// Merge returns seen with more records and all that those have built on, in the order of the queue.
func (j *Journal) Merge(seen, more []*Record) []*Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	merged := slices.Concat(seen, more)
	for _, r := range more {
		merged = append(merged, r.after...)
	}
	slices.SortFunc(merged, func(a, b *Record) int { return int(a.order - b.order) })
	return slices.Compact(merged)
}
