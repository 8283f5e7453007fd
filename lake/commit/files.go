package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

const spareSuffix = ".spare"

// files sees to it that an attempt's files are durable before it commits, and exist if it did.
type files struct {
	db    *meta.DB
	start time.Time
	// expected are the writes for which DuckLake makes files.
	expected []*write
	// own were written for this attempt alone, and registered are all that it adds.
	own, registered []*stage.FileSet
	// drafted is the draft that was sent to the catalog.
	drafted *draft
	// syncing makes the own files durable while DuckLake works.
	syncing errgroup.Group
	// spared were written by DuckLake, which deletes them when it believes that the commit failed.
	spared []string
	// doubted says that it does believe so.
	doubted bool
}

// writeFile writes one tenant's rows for this attempt alone.
func (f *files) writeFile(ctx context.Context, table *meta.Table, from, tenant string) (*stage.FileSet, error) {
	conn, err := f.db.Engine.Conn()
	if err != nil {
		return nil, err
	}
	defer conn.Release()
	set := stage.NewFileSet(f.db, table)
	f.own = append(f.own, set)
	if err = set.Write(ctx, conn, from, tenant); err == nil {
		f.syncing.Go(func() error { return f.db.Store.Sync(f.db.DataPath, set.Paths("")) })
	}
	return set, err
}

func (f *files) expectFiles(w *write) {
	if !slices.Contains(f.expected, w) {
		f.expected = append(f.expected, w)
	}
}

// protect makes the attempt's files durable, and keeps spares of DuckLake's where an answer can be lost.
func (f *files) protect(ctx context.Context) error {
	var written []string
	for _, w := range f.expected {
		found, err := f.find(ctx, w)
		if err != nil {
			return stage.FileError(err)
		}
		written = append(written, found...)
	}
	for _, file := range written {
		if !f.db.Remote() {
			break
		}
		if err := f.db.Store.Copy(ctx, file, file+spareSuffix); err == nil {
			f.spared = append(f.spared, file)
		} else if !errors.Is(err, fs.ErrNotExist) { // another writer's, rolled back
			return stage.FileError(err)
		}
	}
	if err := errors.Join(f.db.Store.Sync(f.db.DataPath, written), f.syncing.Wait()); err != nil {
		return stage.FileError(err)
	}
	return nil
}

// find lists the files that DuckLake has written for a table. It does not say which, but their names start with the time.
func (f *files) find(ctx context.Context, w *write) (found []string, err error) {
	// The second term allows for a clock that was set back.
	millis := min(f.start.UnixMilli(), time.Now().UnixMilli()-time.Since(f.start).Milliseconds()) - 1
	const prefix = "ducklake-"
	since := fmt.Sprintf("%s%08x-%04x", prefix, millis>>16, millis&0xffff)
	if w.table.ID == meta.Planned || !f.db.CanRegister(w.table) || w.tenants == nil || w.table.Tenant >= 0 && slices.Contains(w.tenants, "") {
		found, err = f.db.Store.List(ctx, w.table.Dir)
	} else {
		dirs := []string{""}
		for _, tenant := range w.tenants {
			dirs = append(dirs, stage.TenantDir(w.table, tenant))
		}
		for _, dir := range slices.Compact(dirs) {
			more, listErr := f.db.Store.ListFrom(ctx, w.table.Dir+dir, prefix, since)
			found, err = append(found, more...), errors.Join(err, listErr)
		}
	}
	return slices.DeleteFunc(found, func(file string) bool {
		name := path.Base(file)
		return !strings.HasPrefix(name, prefix) || name < since || path.Ext(name) != ".parquet"
	}), err
}

// settleFiles keeps the files if the attempt may have committed, and else removes those that were its own.
func (f *files) settleFiles(ctx context.Context, committed bool) (err error) {
	if committed {
		if f.drafted != nil {
			f.drafted.taken = true
		}
		for _, set := range f.registered {
			set.Taken = true
		}
	} else {
		for _, set := range f.own {
			err = errors.Join(err, set.Remove(ctx))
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
