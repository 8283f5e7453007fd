package lake

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// DuckLake's own feed of deletions is slow, shows compaction as changes, and can stamp a delete with the wrong snapshot.
// So the changes are worked out from two temporary tables, which statements with none of the reader's expressions fill:
//
//	versions  each form that a row in the scope has had, with the snapshot that stored it
//	removals  the rowids that each snapshot updated or deleted

//go:embed changes.sql
var pairVersions string

// feed works out one ChangeRead.
type feed struct {
	*statement
	read *plan.ChangeRead
	// last is the table at the last snapshot, and positions are those of its columns that are wanted.
	last      meta.Slice
	positions []int
	// forms has the table as it was stored, by the lake's schema version.
	forms              map[int64]*meta.Table
	versions, removals string
}

func (s *statement) changeSource(ctx context.Context, read *plan.ChangeRead) (string, error) {
	last, hasRows, err := s.pastSlice(ctx, &read.PastRead)
	if err != nil {
		return "", err
	}
	if meta.HidesRowID(read.Table) {
		return "", pgerr.Unsupported("listing the changes of a table that has a column named rowid")
	}
	f := &feed{statement: s, read: read, last: last, forms: map[int64]*meta.Table{}}
	f.positions = slices.DeleteFunc(slices.Clone(read.Columns), func(position int) bool { return position == plan.RowID || position >= len(read.Table.Columns) })
	if f.versions, err = s.materialize(ctx, "SELECT CAST(0 AS BIGINT) AS snapshot, CAST(0 AS BIGINT) AS rowid"+f.columns(func(position int) string {
		return nullOf(read.Table.Columns[position].Type)
	})+" WHERE false"); err != nil {
		return "", err
	}
	if f.removals, err = s.materialize(ctx, "SELECT snapshot, rowid FROM "+f.versions); err != nil {
		return "", err
	}
	if hasRows {
		if err := f.fill(ctx); err != nil {
			return "", err
		}
	}
	width := len(read.Table.Columns)
	pairs := os.Expand(pairVersions, func(name string) string {
		return map[string]string{
			"versions": f.versions, "removals": f.removals, "snapshot": plan.ColumnName(width), "kind": plan.ColumnName(width + 1), "columns": f.columns(stage.Named),
		}[name]
	})
	return "(" + (&stage.Overlay{Relation: read.Table, Columns: read.Columns}).Select(stage.Named) + "FROM (" + pairs + ") AS " + meta.Alias + stage.Fence + ")", nil
}

// columns lists the wanted columns, each after a comma.
func (f *feed) columns(value func(position int) string) string {
	var list strings.Builder
	for _, position := range f.positions {
		list.WriteString(", " + value(position) + " AS " + plan.ColumnName(position))
	}
	return list.String()
}

func (f *feed) fill(ctx context.Context) error {
	changes, err := f.lake.db.Changes(ctx, f.snapshot, f.last, f.read.From)
	if err != nil {
		return err
	}
	f.lake.reads.filtered.Inc()
	if err := f.addVersions(ctx, slices.DeleteFunc(slices.Clone(changes), func(c meta.Change) bool { return !c.Adds })); err != nil {
		return err
	}
	if err := f.dropUnseen(ctx, changes); err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(c meta.Change) bool { return !c.Removes })
	if len(changes) == 0 {
		return nil
	}
	if err := f.addRemovals(ctx, changes); err != nil {
		return err
	}
	// Whatever the first removal can have met, and was not stored within the range, is in the snapshot before it.
	before, found, err := f.before(ctx, changes[0])
	if !found {
		return err
	}
	return f.exec(ctx, "INSERT INTO %s SELECT -1, t.rowid%s %s AND t.rowid IN (SELECT rowid FROM %s) AND t.rowid NOT IN (SELECT rowid FROM %[1]s WHERE snapshot <= %[5]d)",
		f.versions, f.values(before), before.Scan(), f.removals, before.Snapshot)
}

func (f *feed) addVersions(ctx context.Context, changes []meta.Change) error {
	if len(changes) == 0 {
		return nil
	}
	commits := make([]meta.Commit, len(changes))
	for i, c := range changes {
		commits[i].Snapshot = c.Snapshot
	}
	if !slices.ContainsFunc(f.last.Table.Columns, func(c meta.Column) bool { return catalog.SameName(c.Name, "snapshot_id") }) {
		// The last bound names the table and gives its columns.
		return f.exec(ctx, "INSERT INTO %s SELECT t.snapshot_id, t.rowid%s %s", f.versions, f.values(f.last), f.last.InsertionsUpTo(commits, f.last.Snapshot))
	}
	for _, c := range changes { // the column hides DuckLake's own
		after, found, err := f.after(ctx, c)
		if found {
			err = f.exec(ctx, "INSERT INTO %s SELECT %d, t.rowid%s %s", f.versions, c.Snapshot, f.values(after), after.Inserted(c.Snapshot, c.Snapshot))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dropUnseen takes out the rows that an outside writer's commit both stored and deleted, which DuckLake lists
// as inserted. Any other is still there just before the next commit that removes rows.
func (f *feed) dropUnseen(ctx context.Context, changes []meta.Change) error {
	for len(changes) > 0 {
		length := 1
		for length < len(changes) && !changes[length].Removes {
			length++
		}
		run := changes[:length]
		if changes = changes[length:]; !slices.ContainsFunc(run, func(c meta.Change) bool { return c.Outside && c.Adds }) {
			continue
		}
		after, found, err := f.after(ctx, run[length-1])
		if found {
			err = f.exec(ctx, "DELETE FROM %s WHERE snapshot BETWEEN %d AND %d AND rowid NOT IN (SELECT t.rowid %s)", f.versions, run[0].Snapshot, after.Snapshot, after.Scan())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) addRemovals(ctx context.Context, changes []meta.Change) error {
	var listed [][]types.Value
	for _, c := range changes {
		for _, id := range c.Replaced {
			listed = append(listed, []types.Value{c.Snapshot, id})
		}
		if c.Replaced == nil {
			if err := f.findRemovals(ctx, c); err != nil {
				return err
			}
		}
	}
	from, release := stage.Feed(f.lake.db.Engine, []types.Type{types.Of(types.Int8), types.Of(types.Int8)}, listed)
	defer release()
	return f.exec(ctx, "INSERT INTO %s FROM %s", f.removals, from)
}

// findRemovals compares the table's rowids before and after a commit that did not list them.
func (f *feed) findRemovals(ctx context.Context, c meta.Change) error {
	after, found, err := f.after(ctx, c)
	if !found {
		return err
	}
	before, found, err := f.before(ctx, c)
	if !found {
		return err
	}
	return f.exec(ctx, "INSERT INTO %s SELECT %d, t.rowid %s AND (t.rowid NOT IN (%s) OR t.rowid IN (SELECT rowid FROM %s WHERE snapshot = %[2]d))",
		f.removals, c.Snapshot, before.Scan(), "SELECT t.rowid "+after.Scan(), f.versions)
}

// after returns the scope's rows once a change was made, unless there can be none.
func (f *feed) after(ctx context.Context, c meta.Change) (_ meta.Slice, found bool, err error) {
	if f.forms[c.SchemaVersion] == nil {
		past, err := f.tableAt(ctx, c.Snapshot, f.read.Table.OID)
		if err != nil {
			return meta.Slice{}, false, err
		}
		f.forms[c.SchemaVersion] = past.Table(f.read.Table.OID)
	}
	slice, found := f.last.Earlier(f.forms[c.SchemaVersion], c.Snapshot)
	return slice, found, nil
}

// before is after, for the snapshot before.
func (f *feed) before(ctx context.Context, c meta.Change) (_ meta.Slice, found bool, err error) {
	table := f.forms[c.SchemaVersion]
	if table == nil || !c.KeepsSchema {
		past, err := f.at(ctx, c.Snapshot-1)
		if pgerr.Is(err, pgerr.SnapshotTooOld) {
			err = pgerr.From(err).WithHint("The rows that snapshot %d replaced have expired with it. Start at %d.", c.Snapshot, c.Snapshot+1)
		}
		if err != nil {
			return meta.Slice{}, false, err
		}
		if table = past.Table(f.read.Table.OID); table == nil {
			return meta.Slice{}, false, nil
		}
	}
	slice, found := f.last.Earlier(table, c.Snapshot-1)
	return slice, found, nil
}

// values lists the wanted columns of a slice's rows, in their last form.
func (f *feed) values(slice meta.Slice) string {
	return f.columns(func(position int) string {
		return slice.Table.Value(f.last.Table, position, f.read.Table.Columns[position].Missing)
	})
}

func (f *feed) exec(ctx context.Context, format string, args ...any) error {
	done, err := f.lake.db.BulkTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	_, err = f.conn.Exec(ctx, fmt.Sprintf(format, args...))
	return err
}
