package lake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// The invariant of this file: the engine never holds a row outside the reader's scope where an expression
// of the reader's could reach it. A filter is not enough, as DuckDB evaluates expressions before
// filters and on whole dictionaries. So each part of a source is one of:
//
//   - a local copy, staged files or staged rows, chosen so that they hold the scope's rows alone;
//   - a fenced scan of files that each hold one tenant;
//   - a temporary table, filled by a statement that has none of the reader's expressions.

// fence keeps the reader's conditions, and so its constants, away from the scan and from DuckLake's catalog queries.
const fence = " OFFSET 0"

// noRowID stands for the rowid of a row that is not yet committed.
const noRowID = "CAST(NULL AS BIGINT)"

// tableSource is a table's committed rows and then its staged ones, within a scope.
type tableSource struct {
	*statement
	read  *plan.TableRead
	slice meta.Slice
}

func (s *statement) tableSource(ctx context.Context, read *plan.TableRead) (string, error) {
	slice, hasRows, err := s.txn.slice(read)
	if err != nil {
		return "", err
	}
	source := tableSource{s, read, slice}
	var parts []string
	if hasRows && slice.Version != nil {
		part, err := source.committed(ctx)
		if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	if saved := source.saved(); hasRows && saved != "" {
		parts = append(parts, saved)
	}
	if staged := s.txn.stage.Table(read.Table.OID); hasRows && staged != nil {
		if parts, err = source.appendStaged(ctx, parts, staged); err != nil {
			return "", err
		}
	}
	if len(parts) == 0 {
		return "(" + source.selectList(source.null) + "WHERE false)", nil
	}
	return "((" + strings.Join(parts, ") UNION ALL (") + "))", nil
}

// slice returns the rows that a read is of, unless its scope can hold none.
func (t *Txn) slice(read *plan.TableRead) (slice meta.Slice, hasRows bool, err error) {
	relation := t.catalog.Relation(read.Table.OID)
	if err := stage.SameTable(read.Table, relation); err != nil {
		return slice, false, err
	}
	slice = meta.Slice{Version: t.snapshot.Version(relation.OID), Snapshot: t.snapshot.ID, Table: t.snapshot.Table(t.catalog, relation)}
	if read.Scope.All || slice.Table.Tenant < 0 {
		return slice, read.Scope.All, nil
	}
	_, isValue := catalog.TenantValue(read.Scope.Tenant, relation.Columns[slice.Table.Tenant].Type)
	if hasRows = isValue && catalog.CheckTenantID(read.Scope.Tenant) == nil; hasRows {
		slice.Tenant = read.Scope.Tenant
	}
	return slice, hasRows, nil
}

// selectList exposes the wanted columns. One tenant's own is a constant, so that no condition on it can widen the scan.
func (s tableSource) selectList(column func(position int) string) string {
	items := make([]string, len(s.read.Columns))
	for i, position := range s.read.Columns {
		if s.slice.Tenant != "" && position == s.slice.Table.Tenant {
			items[i] = s.slice.TenantLiteral()
		} else {
			items[i] = column(position)
		}
		items[i] += " AS " + plan.ColumnName(position)
	}
	if len(items) == 0 {
		return "SELECT true AS present "
	}
	return "SELECT " + strings.Join(items, ", ") + " "
}

func (s tableSource) null(position int) string {
	if position == plan.RowID {
		return noRowID
	}
	return ducksql.Literal(nil, s.slice.Table.Columns[position].Type)
}

// named selects from a table whose columns are named by plan.ColumnName.
func named(position int) string { return meta.Alias + "." + plan.ColumnName(position) }

func (s tableSource) committed(ctx context.Context) (string, error) {
	l := s.txn.lake
	if s.slice.Reshaped() { // neither copies nor layouts know this form
		return s.filtered(ctx, s.selectList(s.slice.Column)+s.slice.Scan())
	}
	if pin := l.copies.Pin(ctx, s.slice); pin != nil {
		s.pins, s.releases = append(s.pins, pin), append(s.releases, pin.Release)
		l.reads.copy.Inc()
		return s.selectList(named) + "FROM " + pin.Table() + " AS " + meta.Alias, nil
	}
	s.missed = append(s.missed, s.slice)
	split := s.slice.Tenant == ""
	if !split {
		layout, err := l.db.Layout(ctx, s.slice)
		if err != nil {
			return "", err
		}
		split = layout.Split
	}
	scan := s.selectList(s.slice.Column) + s.slice.Scan() + pruning(s.slice.Table, s.read.Filters, l.db.Bytewise)
	if split && s.mayStream() {
		l.reads.scan.Inc()
		return scan + fence, nil
	}
	return s.filtered(ctx, scan)
}

func (s tableSource) filtered(ctx context.Context, scan string) (string, error) {
	l := s.txn.lake
	l.reads.filtered.Inc()
	done, err := l.db.BulkTurn(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	return s.materialize(ctx, scan)
}

func (s *statement) mayStream() bool {
	if !s.streaming {
		if done := s.txn.lake.db.TryStream(); done != nil {
			s.streaming, s.releases = true, append(s.releases, done)
		}
	}
	return s.streaming
}

// materialize runs a query of the gateway's own to its end, and selects what it gave.
func (s tableSource) materialize(ctx context.Context, query string) (string, error) {
	s.temporary++
	name := fmt.Sprintf("temp.main.filtered%d", s.temporary)
	_, err := s.conn.Exec(ctx, "CREATE TEMPORARY TABLE "+name+" AS "+query)
	return s.selectList(named) + "FROM " + name + " AS " + meta.Alias, err
}

func (s tableSource) appendStaged(ctx context.Context, parts []string, staged *stage.Table) ([]string, error) {
	table, tenant := s.slice.Table, s.slice.Tenant
	withoutRowID := func(column func(int) string) string {
		return s.selectList(func(position int) string {
			if position == plan.RowID {
				return noRowID
			}
			return column(position)
		})
	}
	var paths []string
	mixed := false
	for _, set := range staged.Files {
		if set.Table.Tenant == table.Tenant {
			paths = append(paths, set.Paths(tenant)...)
		} else { // the transaction has changed the tenant column since
			paths, mixed = append(paths, set.Paths("")...), tenant != ""
		}
	}
	if len(paths) > 0 {
		part := withoutRowID(s.slice.Column) + stage.From(paths)
		if mixed {
			var err error
			if part, err = s.materialize(ctx, part+" WHERE "+s.slice.Condition()); err != nil {
				return nil, err
			}
		}
		parts = append(parts, part)
	}
	rows := staged.Rows
	if tenant != "" {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row []types.Value) bool { return stage.TenantOf(table, row) != tenant })
	}
	if len(rows) > 0 {
		from, release := stage.Feed(s.txn.lake.db.Engine, table, rows)
		s.releases = append(s.releases, release)
		parts = append(parts, withoutRowID(named)+"FROM "+from+" AS "+meta.Alias)
	}
	return parts, nil
}
