package lake

import (
	"context"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/lake/meta"
)

// rebase returns the transaction's catalog as it is on top of a later snapshot.
func (t *Txn) rebase(latest *meta.Snapshot) (*catalog.Catalog, error) {
	if t.snapshot == nil {
		return latest.Catalog.With(t.temporaries.objects...), nil
	}
	next, err := latest.Catalog.Apply(t.changes())
	if err != nil {
		return nil, err
	}
	return next.With(t.catalog.Temporaries()...), nil
}

// changes lists the transaction's DDL, but for that of temporary objects.
func (t *Txn) changes() []catalog.Change {
	if t.snapshot == nil || t.catalog == t.snapshot.Catalog {
		return nil
	}
	lasting, _ := splitCatalog(t.catalog)
	return lasting.Diff(t.snapshot.Catalog)
}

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

func (t *Txn) hasStagedRows(table *catalog.Relation) bool { return t.stage.Table(table.OID) != nil }

// CanReshape reports whether a table can take these columns while its rows stay as they are stored or staged.
func (t *Txn) CanReshape(table *catalog.Relation) bool {
	if table.Temporary() || t.hasStagedRows(table) {
		return false
	}
	version := t.snapshot.Version(table.OID)
	return version == nil || version.Table.CanBecome(t.snapshot.Table(t.catalog, table))
}

// Hold makes the transaction the only one that may write the tables, from its snapshot until it commits.
// If it reports a wait, there may be a later snapshot that the caller should move to, and then call again.
func (t *Txn) Hold(_ context.Context, tables []*catalog.Relation) (waited bool, err error) {
	for _, table := range tables {
		if _, held := t.held[table.OID]; !held && t.snapshot.Version(table.OID) != nil {
			t.held[table.OID] = t.snapshot.ID
		}
	}
	return false, nil
}
