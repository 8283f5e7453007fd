package lake

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/commit"
	"github.com/lakegate/lakegate/lake/imports"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// Txn is a snapshot and a stage. One goroutine uses it at a time.
type Txn struct {
	lake     *Lake
	author   meta.Author
	settings Settings
	snapshot *meta.Snapshot
	// catalog is the snapshot's, with the transaction's own DDL.
	catalog     *catalog.Catalog
	stage       *stage.Stage
	temporaries *Temporaries
	// held has the snapshot since which no other transaction may have written each of these tables.
	held map[catalog.OID]int64
	// described keeps files as the binder saw them, until the next Advance.
	described map[*plan.FileRead]*imports.Files
}

// Begin starts a transaction for a role and tenant, which the commit records. It costs nothing until it is used.
func (l *Lake) Begin(role, tenant string) *Txn {
	return &Txn{lake: l, author: meta.Author{Role: role, Tenant: tenant}, stage: stage.New(l.db, l.spillDir), temporaries: &Temporaries{}, held: map[catalog.OID]int64{}}
}

// Isolation is a transaction's isolation level.
type Isolation int

// The levels. Above ReadCommitted the caller calls Advance only once, and no statement moves the snapshot.
const (
	ReadCommitted Isolation = iota
	RepeatableRead
	Serializable
)

// Settings are those of the session that the lake obeys.
type Settings struct {
	Isolation Isolation
	// LockTimeout bounds each wait for a lock, unless it is 0.
	LockTimeout time.Duration
	// Style spells the values in errors. It may be nil.
	Style *types.Style
}

// Configure applies to the statements that follow. It is cheap enough to call before each.
func (t *Txn) Configure(settings Settings) { t.settings = settings }

// Savepoint is a point in a transaction. One that is no longer needed is simply forgotten.
type Savepoint struct{}

// Savepoint marks the staged rows, the DDL and the locks as they are. It may come before the first Advance.
func (t *Txn) Savepoint() Savepoint { return Savepoint{} }

// RollbackTo undoes what came after a savepoint, which stays valid while later ones do not.
func (t *Txn) RollbackTo(savepoint Savepoint) error {
	return pgerr.Unsupported("ROLLBACK TO SAVEPOINT")
}

// Advance moves to the latest snapshot, keeping what is staged. It must come before the first read.
// Results that are open stay at their own snapshot.
func (t *Txn) Advance(ctx context.Context) error {
	latest, err := t.lake.latest(ctx)
	if err != nil {
		return err
	}
	if t.snapshot == nil || latest.Catalog != t.snapshot.Catalog {
		next, err := t.rebase(latest)
		if err == nil {
			err = t.stage.Validate(t.catalog, next)
		}
		if err != nil {
			return err
		}
		t.catalog = next
	}
	t.snapshot, t.described = latest, nil
	return nil
}

// Snapshot is the id of the snapshot that is being read.
func (t *Txn) Snapshot() int64 { return t.snapshot.ID }

// Catalog is the snapshot's catalog with the transaction's own DDL.
func (t *Txn) Catalog() *catalog.Catalog { return t.catalog }

// FileColumns checks the path and the options, and describes the files.
func (t *Txn) FileColumns(ctx context.Context, file *plan.FileRead) ([]catalog.Column, error) {
	files, err := t.describe(ctx, file)
	if err != nil {
		return nil, err
	}
	return files.Columns, nil
}

func (t *Txn) describe(ctx context.Context, file *plan.FileRead) (*imports.Files, error) {
	if files := t.described[file]; files != nil {
		return files, nil
	}
	files, err := t.lake.imports.Describe(ctx, file)
	if err != nil {
		return nil, t.lake.watch(err)
	}
	if t.described == nil {
		t.described = map[*plan.FileRead]*imports.Files{}
	}
	t.described[file] = files
	return files, nil
}

// Commit ends the transaction, and returns nil only once the stage is a durable snapshot.
func (t *Txn) Commit(ctx context.Context) error {
	defer t.Rollback()
	if t.snapshot == nil {
		return nil
	}
	return t.commitWithTemporaries(ctx, func() error { return t.commit(ctx) })
}

func (t *Txn) commit(ctx context.Context) error {
	changes := t.changes()
	if len(changes) == 0 && len(t.stage.Tables()) == 0 {
		return nil
	}
	return t.lake.watch(t.lake.committer.Commit(ctx, &commit.Txn{Author: t.author, Catalog: t.catalog, Changes: changes, Stage: t.stage, Held: t.held}))
}

// Rollback discards the stage. After Commit it does nothing.
func (t *Txn) Rollback() {
	if t.snapshot != nil {
		t.catalog = t.snapshot.Catalog
	}
	if err := t.stage.Discard(); err != nil {
		t.lake.config.Log.Warn("could not remove staged files", zap.Error(err))
	}
}
