package session

import (
	"context"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/tenant"
)

// Postgres's numbers for lock modes. Those from SHARE up keep writers out.
const (
	accessShareMode = 1
	shareMode       = 5
)

// lockTables is LOCK TABLE, for the rows in the session's scope. Readers work on snapshots, so no mode keeps them
// out, and ACCESS SHARE is what any of them has without a lock.
func (s *Session) lockTables(statement *pg.LockStmt) (*command, error) {
	const tag = "LOCK TABLE"
	excludes := statement.Mode >= shareMode
	if !excludes && statement.Mode != accessShareMode {
		return nil, pgerr.Unsupported("LOCK TABLE in this mode").WithHint("Use ACCESS SHARE, or SHARE or a stronger mode.")
	}
	return &command{run: func(ctx context.Context, _ *portal) (string, error) {
		if !s.txn.isBlock() {
			return "", errOutsideBlock(tag)
		}
		first := s.txn.firstCatalog == nil
		view, err := s.currentView(ctx)
		if err != nil {
			return "", err
		}
		settings := s.lakeSettings(view)
		if first { // the transaction's snapshot is taken by its first query, once the locks are held
			s.txn.firstCatalog, settings.Isolation = nil, lake.ReadCommitted
			s.settings.setHasSnapshot(false)
		}
		if statement.Nowait {
			settings.LockTimeout = time.Nanosecond
		}
		s.txn.lake.Configure(settings)
		for _, name := range statement.Relations {
			table, err := lockableTable(view.Access, name.GetRangeVar(), excludes)
			if err == nil && excludes {
				err = s.excludeWriters(ctx, view.Access, table, statement.Nowait)
			}
			if err != nil {
				return "", err
			}
		}
		return tag, nil
	}}, nil
}

func (s *Session) excludeWriters(ctx context.Context, access *tenant.Access, table *catalog.Relation, noWait bool) error {
	scope, err := access.Scope(table, true)
	if err == nil {
		err = s.txn.lake.Exclude(ctx, table, scope)
	}
	if noWait && pgerr.Is(err, pgerr.LockNotAvailable) {
		return pgerr.New(pgerr.LockNotAvailable, `could not obtain lock on relation "%s"`, table.Name)
	}
	return err
}

func lockableTable(access *tenant.Access, name *pg.RangeVar, excludes bool) (*catalog.Relation, error) {
	table, err := findTable(access, name)
	switch {
	case err != nil:
		return nil, err
	case table.Kind == catalog.KindSequence, table.Kind == catalog.KindIndex, table.Materialized():
		return nil, pgerr.New(pgerr.WrongObjectType, `cannot lock relation "%s"`, table.Name)
	case table.Kind == catalog.KindView && excludes:
		return nil, pgerr.Unsupported("LOCK TABLE of a view")
	}
	sufficient := catalog.Update | catalog.Delete | catalog.Truncate | catalog.Maintain
	if !excludes {
		sufficient |= catalog.Select | catalog.Insert
	}
	if access.Held(access.Role.OID, table)&sufficient == 0 {
		return nil, access.Require(access.Role.OID, table, sufficient)
	}
	return table, nil
}
