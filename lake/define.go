package lake

import (
	"context"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/lake/commit"
	"github.com/lakegate/lakegate/lake/meta"
)

// SetCatalog stages DDL. c must derive from Catalog().
func (t *Txn) SetCatalog(c *catalog.Catalog) error {
	for _, change := range c.Diff(t.catalog) {
		if change.Before == nil && change.ID() >= meta.ForeignOIDs && !catalog.IsTemporary(change.ID()) {
			return pgerr.New(pgerr.ProgramLimitExceeded, "the lake has used up its OIDs")
		}
		if err := t.snapshot.CheckChange(change); err != nil {
			return err
		}
	}
	if err := t.checkSettled(c); err != nil {
		return err
	}
	t.noteAuthor()
	t.catalog = c
	t.stage.Retain(c)
	return nil
}

// NewOID returns an OID for a new object.
func (t *Txn) NewOID(temporary bool) catalog.OID {
	if !temporary {
		return t.lake.newOID()
	}
	t.temporaries.lastOID = max(t.temporaries.lastOID, catalog.FirstTemporary) + 1
	return t.temporaries.lastOID
}

func (t *Txn) hasStagedRows(table *catalog.Relation) bool {
	return len(t.stage.State.Table(table.OID)) > 0
}

// CanReshape reports whether a table can take these columns while its rows stay as they are stored or staged.
func (t *Txn) CanReshape(table *catalog.Relation) bool {
	if table.Temporary() || t.hasStagedRows(table) {
		return false
	}
	version := t.snapshot.Version(table.OID)
	return version == nil || version.Table.CanBecome(t.snapshot.Table(t.catalog, table))
}

// Hold makes the transaction the only one that may write the tables' rows in each scope, from its snapshot until it commits.
// If it reports a wait, it has moved to a later snapshot, for which the caller should plan and call again.
func (t *Txn) Hold(ctx context.Context, tables []*plan.TableRead) (waited bool, err error) {
	before := t.snapshot
	for _, read := range tables {
		if err := t.exclude(ctx, read.Table, tenantOf(read.Scope)); err != nil {
			return false, err
		}
		t.held = append(t.held, commit.Read{Table: read.Table.OID, Tenant: tenantOf(read.Scope), Snapshot: t.snapshot.ID})
	}
	return t.snapshot != before, nil
}
