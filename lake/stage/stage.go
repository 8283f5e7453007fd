// Package stage holds what a transaction has written until it commits.
package stage

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/store"
)

// Stage is one transaction's writes. Rows and file sets are only ever appended
// or replaced, never changed, so a reader can keep the slices that it was given.
type Stage struct {
	db       *meta.DB
	spillDir string
	tables   []*Table
	// written holds every file set that was begun, for Discard.
	written []*FileSet
}

// Table is what is staged for one table: the rows of Files, and then Rows.
type Table struct {
	OID   catalog.OID
	Files []*FileSet
	// Rows hold all the table's columns, in their engine types.
	Rows  [][]types.Value
	bytes int
}

// New returns an empty stage. Files that cannot join the lake as they are go to spillDir.
func New(db *meta.DB, spillDir string) *Stage { return &Stage{db: db, spillDir: spillDir} }

// Tables lists the tables that have staged rows.
func (s *Stage) Tables() []*Table { return s.tables }

// Table returns what is staged for a table, or nil.
func (s *Stage) Table(oid catalog.OID) *Table {
	for _, table := range s.tables {
		if table.OID == oid {
			return table
		}
	}
	return nil
}

func (s *Stage) entry(oid catalog.OID) *Table {
	table := s.Table(oid)
	if table == nil {
		table = &Table{OID: oid}
		s.tables = append(s.tables, table)
	}
	return table
}

// AddRows stages rows in memory, after moving those that are there to a file if they have grown too many.
func (s *Stage) AddRows(ctx context.Context, oid catalog.OID, stored *meta.Table, rows *Buffer) error {
	if len(rows.Rows) == 0 {
		return nil
	}
	if table := s.Table(oid); table != nil && table.bytes+rows.bytes > maxTableBytes {
		if err := s.spill(ctx, table, stored); err != nil {
			return err
		}
	}
	table := s.entry(oid)
	table.Rows, table.bytes = append(table.Rows, rows.Rows...), table.bytes+rows.bytes
	return nil
}

// AddFiles stages the rows of a checked query as files, and counts them.
func (s *Stage) AddFiles(ctx context.Context, conn *engine.Conn, oid catalog.OID, check *Check, sql string) (int64, error) {
	set := s.begin(check.stored)
	count, err := set.Write(check.Context(ctx), conn, sql, check.scope.Tenant)
	if table := s.Table(oid); err == nil && count > 0 && table != nil {
		err = s.spill(ctx, table, check.stored) // the earlier rows stay first
	}
	if err != nil || count == 0 {
		_ = set.store.RemoveAll(ctx, set.dir) // Discard tries again
		return 0, err
	}
	set.Registrable = set.Registrable && !check.oddDates.Load()
	table := s.entry(oid)
	table.Files = append(table.Files, set)
	return count, nil
}

// begin starts a file set in a folder of its own, so that removing the folder undoes even half a write.
func (s *Stage) begin(stored *meta.Table) *FileSet {
	name := "load-" + rand.Text() + "/"
	set := &FileSet{Table: stored, store: store.Disk{}, dir: s.spillDir + name}
	if s.db.CanRegister(stored) {
		set = NewFileSet(s.db, stored)
		set.dir += name
	}
	s.written = append(s.written, set)
	return set
}

func (s *Stage) spill(ctx context.Context, table *Table, stored *meta.Table) error {
	if len(table.Rows) == 0 {
		return nil
	}
	set := s.begin(stored)
	if err := set.WriteRows(ctx, s.db.Engine, table.Rows); err != nil {
		return err
	}
	set.Registrable = set.Registrable && len(table.Rows) <= rowGroupRows
	table.Files, table.Rows, table.bytes = append(table.Files, set), nil, 0
	return nil
}

// Retain forgets the rows of tables that the transaction has dropped from c.
func (s *Stage) Retain(c *catalog.Catalog) {
	s.tables = slices.DeleteFunc(s.tables, func(table *Table) bool { return c.Relation(table.OID) == nil })
}

// Validate fails with 40001 unless the rows, which were checked against one catalog, also fit another.
func (s *Stage) Validate(checked, now *catalog.Catalog) error {
	for _, table := range s.tables {
		if err := SameTable(checked.Relation(table.OID), now.Relation(table.OID)); err != nil {
			return err
		}
	}
	return nil
}

// SameTable fails with 40001 if a table has been dropped (now is nil), or its columns, constraints or scoping have changed.
func SameTable(before, now *catalog.Relation) error {
	if now == before || now != nil && catalog.SameRules(before, now) {
		return nil
	}
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to a concurrent change of table %q", before.Name).
		WithHint("The transaction might succeed if retried.")
}

// Sync makes the files that may be registered durable.
func (s *Stage) Sync() error {
	for _, table := range s.tables {
		for _, set := range table.Files {
			if set.Registrable {
				if err := s.db.Store.Sync(s.db.DataPath, set.Paths("")); err != nil {
					return FileError(err)
				}
			}
		}
	}
	return nil
}

// Discard removes the files that the lake has not taken.
func (s *Stage) Discard() (err error) {
	for _, set := range s.written {
		if !set.Taken {
			ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
			err = errors.Join(err, set.store.RemoveAll(ctx, set.dir))
			cancel()
		}
	}
	s.tables, s.written = nil, nil
	return err
}
