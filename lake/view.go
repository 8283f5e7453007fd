package lake

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/lake/journal"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// view is what a query sees: a snapshot, then the queued transactions that the reader has built on, then its own stage.
type view struct {
	snapshot *meta.Snapshot
	// catalog is the snapshot's, with the transaction's own DDL.
	catalog *catalog.Catalog
	after   []*journal.Record
	staged  stage.State
}

func (t *Txn) view() view { return t.viewOf(t.stage.State) }

func (t *Txn) viewOf(staged stage.State) view { return view{t.snapshot, t.catalog, t.after, staged} }

var errConcurrentUpdate = pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent update")

// latestView is for checking constraints, which hold among the latest rows at any isolation level.
func (t *Txn) latestView(ctx context.Context) (view, error) {
	latest, err := t.lake.latest(ctx)
	if err != nil {
		return view{}, err
	}
	return t.move(ctx, t.view(), latest)
}

// move returns a view at a later snapshot, which may hold some of the transactions that were queued.
func (t *Txn) move(ctx context.Context, v view, snapshot *meta.Snapshot) (view, error) {
	next := view{snapshot: snapshot, staged: v.staged}
	for _, record := range v.after {
		if made, state := record.Outcome(); state == journal.Queued && made != 0 && made <= snapshot.ID {
			if _, err := record.Wait(ctx); err != nil {
				return v, err
			}
		}
		switch made, state := record.Outcome(); {
		case state == journal.Failed:
			return v, errConcurrentUpdate
		case state == journal.Queued, made > snapshot.ID:
			next.after = append(next.after, record)
		}
	}
	var err error
	next.catalog, err = t.rebase(v, snapshot)
	return next, err
}

// rebase returns a view's catalog as it is on top of a later snapshot.
func (t *Txn) rebase(v view, snapshot *meta.Snapshot) (*catalog.Catalog, error) {
	switch {
	case v.snapshot == nil:
		return snapshot.Catalog.With(t.temporaries.objects...), nil
	case v.snapshot.Catalog == snapshot.Catalog:
		return v.catalog, nil
	}
	next, err := snapshot.Catalog.Apply(v.changes())
	if err != nil {
		return nil, err
	}
	next = next.With(v.catalog.Temporaries()...)
	return next, v.staged.Validate(v.catalog, next)
}

// changes lists the transaction's DDL, but for that of temporary objects.
func (v view) changes() []catalog.Change {
	if v.snapshot == nil || v.catalog == v.snapshot.Catalog {
		return nil
	}
	lasting, _ := splitCatalog(v.catalog)
	return lasting.Diff(v.snapshot.Catalog)
}

// segments returns what lies over the snapshot's rows of a table.
func (v view) segments(table catalog.OID) stage.State {
	var segments stage.State
	for _, record := range v.after {
		segments = append(segments, record.Staged.Table(table)...)
	}
	return append(segments, v.staged.Table(table)...)
}

// queuedRow reports whether a row was added by a queued transaction, so that its id is about to change.
func (v view) queuedRow(table catalog.OID, id int64) bool {
	return slices.ContainsFunc(view{after: v.after}.segments(table), func(segment *stage.Segment) bool {
		return slices.ContainsFunc(segment.Log, func(c stage.Change) bool { return c.ID == id })
	})
}

// slice returns the rows that a read is of, unless its scope can hold none.
func (v view) slice(read *plan.TableRead) (slice meta.Slice, hasRows bool, err error) {
	relation := v.catalog.Relation(read.Table.OID)
	if err := stage.SameTable(read.Table, relation); err != nil {
		return slice, false, err
	}
	slice = meta.Slice{Version: v.snapshot.Version(relation.OID), Snapshot: v.snapshot.ID, Table: v.snapshot.Table(v.catalog, relation)}
	slice, hasRows = inScope(slice, read.Scope)
	return slice, hasRows, nil
}

// inScope narrows a whole table to a scope, unless that can hold none of its rows.
func inScope(slice meta.Slice, scope catalog.Scope) (_ meta.Slice, hasRows bool) {
	if scope.All || slice.Table.Tenant < 0 {
		return slice, scope.All
	}
	_, isValue := catalog.TenantValue(scope.Tenant, slice.Table.Columns[slice.Table.Tenant].Type)
	if hasRows = isValue && catalog.CheckTenantID(scope.Tenant) == nil; hasRows {
		slice.Tenant = scope.Tenant
	}
	return slice, hasRows
}

// tenantOf is the tenant of a scope, or "" for all.
func tenantOf(scope catalog.Scope) string {
	if scope.All {
		return ""
	}
	return scope.Tenant
}
