package commit

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/lakegate/lakegate/lake/journal"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// To register a file, DuckLake reads it back, and to commit it reloads statistics. A batch that only adds rows from
// memory does without DuckLake: the gateway knows all about the files that it writes, and enters them in the catalog itself.

// onlyAppends reports whether the attempt is such a batch.
func (a *attempt) onlyAppends() bool {
	return len(a.writes) > 0 && !a.recordsState() && a.lineageTables() == nil && !slices.ContainsFunc(a.writes, func(w *write) bool {
		return len(w.log) == 0 || len(w.sets) > 0 || w.bulk != nil || !a.db.CanEdit(w.table) || w.table.Tenant >= 0 && slices.Contains(w.tenants, "") ||
			slices.ContainsFunc(w.log, func(c stage.Change) bool { return !c.Fresh })
	})
}

// appendRows is run for such a batch. It sends nothing, and has no error, if a table has yet to get its statistics from DuckLake.
func (a *attempt) appendRows(ctx context.Context) (sent bool, err error) {
	totals := make([]*meta.Totals, len(a.writes))
	for i, w := range a.writes {
		if totals[i], err = a.db.Totals(ctx, a.head, w.table); totals[i] == nil {
			return false, err
		}
	}
	script, deltas := totals[0].NewScript(), map[int64]*journal.Delta{}
	a.drafted = &draft{db: a.db}
	a.appended = true
	for i, w := range a.writes {
		if w.table.Tenant >= 0 {
			a.info.Tenants[w.table.ID] = w.tenants
		}
		if deltas[w.table.ID], err = a.appendTo(ctx, script, totals[i], w); err != nil {
			return false, err
		}
	}
	if err := a.db.Store.Sync(a.db.DataPath, a.drafted.paths); err != nil {
		return false, stage.FileError(err)
	}
	a.journal.Publish(a.info.Token, deltas)
	return a.enter(ctx, script)
}

func (a *attempt) appendTo(ctx context.Context, script *meta.Script, totals *meta.Totals, w *write) (*journal.Delta, error) {
	rows := map[string][]stage.Change{}
	for _, c := range w.log {
		rows[c.To] = append(rows[c.To], c)
	}
	tenants, files := slices.Collect(maps.Keys(rows)), make([]*meta.Written, len(rows))
	err := inParallel(tenants, func(i int, tenant string) (err error) {
		from, release := w.feed(a.db.Engine, rows[tenant])
		defer release()
		files[i], err = a.drafted.copy(ctx, stage.Stored(w.table, from), w.table.Dir+stage.TenantDir(w.table, tenant), "", w.table.Fields().IDs())
		return err
	})
	if err != nil {
		return nil, err
	}
	added, delta := map[string]*meta.Written{}, &journal.Delta{Added: map[string][]stage.Change{}}
	for i, tenant := range tenants {
		added[tenant], delta.Added[path.Base(files[i].Path)] = files[i], rows[tenant]
	}
	delta.FirstRowIDs, err = script.Append(ctx, totals, added, true)
	return delta, err
}
