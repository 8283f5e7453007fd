package commit

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

const spareSuffix = ".spare"

// files sees to it that an attempt's files are durable before it commits, and exist if it did.
type files struct {
	db *meta.DB
	// own were written for this attempt alone, and registered are all that it adds.
	own, registered []*stage.FileSet
	// spared were written by DuckLake, which deletes them when it believes that the commit failed.
	spared []string
	// doubted says that it does believe so.
	doubted bool
}

// writeRows moves a table's rows from memory to files, if the table can register those.
func (f *files) writeRows(ctx context.Context, w *write) error {
	if len(w.rows) == 0 || !f.db.CanRegister(w.table) {
		return nil
	}
	set := stage.NewFileSet(f.db, w.table)
	f.own = append(f.own, set)
	if err := set.WriteRows(ctx, f.db.Engine, w.rows); err != nil {
		return err
	}
	w.sets, w.rows = append(w.sets, set), nil
	if err := f.db.Store.Sync(f.db.DataPath, set.Paths("")); err != nil {
		return stage.FileError(err)
	}
	return nil
}

func (f *files) insert(ctx context.Context, conn *engine.Conn, table *meta.Table, query string) error {
	return f.letWrite(ctx, conn, table, "INSERT INTO "+table.SQL()+" "+query)
}

// letWrite runs a statement in which DuckLake writes files. It does not say which, so they are found by listing.
func (f *files) letWrite(ctx context.Context, conn *engine.Conn, table *meta.Table, statement string) error {
	before, err := f.db.Store.List(ctx, table.Dir)
	if err != nil {
		return stage.FileError(err)
	}
	if _, err := conn.Exec(ctx, statement); err != nil {
		return err
	}
	if err := f.protect(ctx, table.Dir, before); err != nil {
		return stage.FileError(err)
	}
	return nil
}

func (f *files) protect(ctx context.Context, dir string, before []string) error {
	after, err := f.db.Store.List(ctx, dir)
	if err != nil {
		return err
	}
	old := make(map[string]bool, len(before))
	for _, file := range before {
		old[file] = true
	}
	var added []string
	for _, file := range after {
		if old[file] || !strings.HasPrefix(path.Base(file), "ducklake-") || path.Ext(file) != ".parquet" {
			continue
		}
		added = append(added, file)
		if !f.db.Remote() {
			continue
		}
		if err := f.db.Store.Copy(ctx, file, file+spareSuffix); err == nil {
			f.spared = append(f.spared, file)
		} else if !errors.Is(err, fs.ErrNotExist) { // another writer's, rolled back
			return err
		}
	}
	return f.db.Store.Sync(f.db.DataPath, added)
}

// settleFiles keeps the files if the attempt may have committed, and else removes those that were its own.
func (f *files) settleFiles(ctx context.Context, committed bool) (err error) {
	if committed {
		for _, set := range f.registered {
			set.Taken = true
		}
	} else {
		for _, set := range f.own {
			for _, file := range set.Paths("") {
				err = errors.Join(err, f.db.Store.Remove(ctx, file))
			}
		}
	}
	if committed && f.doubted {
		for _, file := range f.spared {
			err = errors.Join(err, f.db.Store.Copy(ctx, file+spareSuffix, file))
		}
		if err = errors.Join(err, f.db.Store.Sync(f.db.DataPath, f.spared)); err != nil {
			return err // the spares are all there is
		}
	}
	for _, file := range f.spared {
		err = errors.Join(err, f.db.Store.Remove(ctx, file+spareSuffix))
	}
	return err
}
