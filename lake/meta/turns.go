package meta

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"
)

// Every open lake transaction holds a connection to a Postgres catalog, so their number is bounded.
const (
	maxStreams   = 24
	maxBulkReads = 8
	// unbounded is the limit on an embedded catalog, which is there only so that all turns can be taken at once.
	unbounded = 1 << 40
)

const (
	commitLockKey  = 0x6c616b6567617465 // "lakegate"
	commitLockWait = 2 * time.Second
	// TurnLength is how long a process's turn to commit admits more of its callers.
	TurnLength = 500 * time.Millisecond
)

// Turn admits a short lake transaction. Only on SQLite, which takes one at a time, does it wait.
func (db *DB) Turn(ctx context.Context) (done func(), err error) { return db.admit(ctx, db.serial) }

// BulkTurn admits a lake transaction that may be long, but never waits for a client.
func (db *DB) BulkTurn(ctx context.Context) (done func(), err error) { return db.admit(ctx, db.bulk) }

// TryStream admits a statement that keeps its lake transaction for as long as a client
// likes. It returns nil if there is no room, so that no one ever waits for an idle client.
func (db *DB) TryStream() (done func()) {
	if !db.streams.TryAcquire(1) {
		return nil
	}
	return db.holding(func() { db.streams.Release(1) })
}

func (db *DB) admit(ctx context.Context, limit *semaphore.Weighted) (func(), error) {
	done, err := acquire(ctx, limit)
	if err != nil {
		return nil, err
	}
	return db.holding(done), nil
}

// holding keeps the files that a turn may read from being deleted until it is done.
func (db *DB) holding(done func()) func() {
	hold := db.Hold(noSnapshot)
	return func() {
		hold.Release()
		done()
	}
}

func acquire(ctx context.Context, limit *semaphore.Weighted) (func(), error) {
	if limit == nil {
		return func() {}, nil
	}
	if limit.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	return func() { limit.Release(1) }, nil
}

// commitTurn is one holding of the catalog's lock, which the callers in a process share.
type commitTurn struct {
	ended   atomic.Bool
	holders int
	take    func() (unlock func())
}

// CommitTurn lines up the gateways that share a Postgres catalog. It only saves
// wasted attempts, so if the lock is not to be had, the commit goes ahead without it.
func (db *DB) CommitTurn(ctx context.Context) (done func()) {
	if db.pool == nil {
		return func() {}
	}
	db.turnMu.Lock()
	if db.turn == nil || db.turn.holders == 0 || db.turn.ended.Load() {
		next := &commitTurn{}
		next.take = sync.OnceValue(func() func() {
			unlock := db.lockCommits(ctx)
			time.AfterFunc(TurnLength, func() { next.ended.Store(true) })
			return unlock
		})
		db.turn = next
	}
	turn := db.turn
	turn.holders++
	db.turnMu.Unlock()
	unlock := turn.take()
	return func() {
		db.turnMu.Lock()
		turn.holders--
		last := turn.holders == 0
		db.turnMu.Unlock()
		if last {
			unlock()
		}
	}
}

func (db *DB) lockCommits(ctx context.Context) (unlock func()) {
	ctx, cancel := context.WithTimeout(ctx, commitLockWait)
	defer cancel()
	tx, err := db.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: fmt.Sprintf("BEGIN; SELECT pg_advisory_xact_lock(%d)", commitLockKey)})
	if err != nil {
		return func() {}
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), commitLockWait)
		defer cancel()
		_ = tx.Rollback(ctx) // a failure closes the connection, which frees the lock too
	}
}
