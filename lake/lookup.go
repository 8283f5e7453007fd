package lake

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/copies"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// Known returns a query's result if that takes no engine: it is constant, or it only arranges rows that an index finds.
func (t *Txn) Known(ctx context.Context, query *plan.Query) (rows [][]types.Value, known bool) {
	t.noteReads(query)
	return t.known(ctx, t.view(), query)
}

func (t *Txn) known(ctx context.Context, v view, query *plan.Query) (rows [][]types.Value, known bool) {
	if query.Rows != nil || query.Compute == nil {
		return query.Rows, query.Rows != nil
	}
	read, isTable := query.Reads[0].(*plan.TableRead)
	if !isTable {
		return nil, false
	}
	if rows, known = t.lookUp(ctx, v, read); !known {
		return nil, false
	}
	return query.Compute(rows)
}

// lookUp returns the Columns of a read's rows, if its filters fix the columns of a constraint that has an index.
func (t *Txn) lookUp(ctx context.Context, v view, read *plan.TableRead) (rows [][]types.Value, known bool) {
	slice, hasRows, err := v.slice(read)
	if err != nil || !hasRows || slice.Version == nil || read.SkipLocked || meta.HidesRowID(read.Table) {
		return nil, false
	}
	search, possible := searchFor(read, slice)
	if !possible {
		return nil, false
	}
	found, known := t.find(ctx, slice, search)
	if !known {
		return nil, false
	}
	overlay := stage.Overlay{Relation: read.Table, Tenant: slice.Tenant, Columns: read.Columns, Filters: read.Filters}
	return overlay.InMemory(found, v.segments(read.Table.OID))
}

// searchFor picks a key if it can, and otherwise a foreign key.
func searchFor(read *plan.TableRead, slice meta.Slice) (search copies.Search, possible bool) {
	if len(read.Filters) == 0 {
		return search, false
	}
	table := read.Table
	search.Probe = make([]types.Value, len(table.Columns))
	for _, f := range read.Filters {
		if f.Operator == "=" && f.Column != plan.RowID && types.ComparesInGo(table.Columns[f.Column].Type, f.Type) {
			search.Probe[f.Column] = f.Value
		}
	}
	if slice.Tenant != "" {
		search.Probe[slice.Table.Tenant], _ = catalog.TenantValue(slice.Tenant, table.Columns[slice.Table.Tenant].Type)
	}
	for i := range table.Constraints {
		c := &table.Constraints[i]
		if !c.IsPlainKey() && (possible || c.References == nil) {
			continue
		}
		if key := searchable(table, c, slice); key != nil && !slices.ContainsFunc(key, func(column int) bool { return search.Probe[column] == nil }) {
			search.Constraint, search.Key, search.Columns, possible = c.OID, key, withoutTenant(read.Columns, slice), true
		}
	}
	return search, possible
}

// searchable returns the columns by which an index of a slice has a constraint's values, or nil if it can have none.
func searchable(table *catalog.Relation, c *catalog.Constraint, slice meta.Slice) []int {
	key := withoutTenant(withTenant(table, c.Columns), slice)
	if len(key) == 0 || !stage.Hashable(table, key) {
		return nil
	}
	return key
}

// withoutTenant keeps the positions that a slice's copy has a column for, but for the rowid.
func withoutTenant(columns []int, slice meta.Slice) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool {
		return column == plan.RowID || slice.Tenant != "" && column == slice.Table.Tenant
	})
}

func (t *Txn) find(ctx context.Context, slice meta.Slice, search copies.Search) (rows []stage.Change, known bool) {
	pin := t.lake.copies.Pin(ctx, slice)
	if pin == nil {
		return nil, false
	}
	defer pin.Release()
	if rows, known = pin.Find(search); known {
		t.lake.reads.index.Inc()
	}
	return rows, known
}

// surelyFree tells without a query that no row has a row's key, where it can.
func (t *Txn) surelyFree(ctx context.Context, v view, in side, key *catalog.Constraint, row []types.Value) bool {
	slice, _, err := v.slice(&plan.TableRead{Table: in.table, Scope: in.scope})
	if err != nil || in.table.Temporary() {
		return false
	}
	columns := searchable(in.table, key, slice)
	if columns == nil || slices.ContainsFunc(v.segments(in.table.OID), func(segment *stage.Segment) bool { return !segment.Lacks(key, columns, row) }) {
		return false
	}
	if slice.Version == nil {
		return true
	}
	found, known := t.find(ctx, slice, copies.Search{Constraint: key.OID, Key: columns, Probe: row})
	return known && len(found) == 0
}
