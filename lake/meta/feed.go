package meta

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/lakegate/lakegate/catalog"
)

// Change is what one snapshot did to a table's rows.
type Change struct {
	Snapshot, SchemaVersion int64
	// Adds says that it stored rows, new or updated, and Removes that it updated or deleted some.
	Adds, Removes bool
	// Replaced has the rowids of the latter, unless they are not known.
	Replaced []int64
	// KeepsSchema says that the snapshot before is known to exist, and to have the same definitions.
	KeepsSchema bool
	// Outside says that no gateway made it.
	Outside bool
}

// Changes lists, oldest first, the snapshots between two bounds that may have changed a slice's rows, and not only their files.
func (db *DB) Changes(ctx context.Context, present *Snapshot, s Slice, from int64) ([]Change, error) {
	rows, err := db.query(ctx, "changes.sql", args{"first": from, "last": s.Snapshot})
	if err != nil {
		return nil, err
	}
	var changes []Change
	for i, row := range rows {
		c := Change{Snapshot: number(row[0]), SchemaVersion: number(row[1]), KeepsSchema: i > 0 && rows[i-1][1] == row[1]}
		if c.Snapshot != from+int64(i) {
			return nil, db.unavailable(ctx, present, from+int64(i))
		}
		for kind, id := range changeEntries(text(row[2])) {
			if id == s.Table.ID {
				c.Adds, c.Removes = c.Adds || addsRows[kind], c.Removes || removesRows[kind]
			}
		}
		if !c.Adds && !c.Removes {
			continue
		}
		var info Info
		if c.Outside = json.Unmarshal([]byte(text(row[3])), &info) != nil || info.Token == ""; c.Outside {
			info = Info{}
		}
		tenants := info.Tenants[s.Table.ID]
		if c.Replaced = info.Replaced[s.Table.ID]; !info.Moves && (s.Tenant == "" || tenants == nil || slices.Contains(tenants, s.Tenant)) {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// Earlier returns the slice's rows at an earlier snapshot, at which the table had another form. It finds none if that lacked the tenant column.
func (s Slice) Earlier(form *Table, snapshot int64) (_ Slice, found bool) {
	table := *form
	if table.Tenant = -1; s.Tenant != "" {
		table.Tenant = slices.IndexFunc(table.Columns, func(c Column) bool { return c.ID == s.Table.Columns[s.Table.Tenant].ID })
		if table.Tenant < 0 {
			return s, false
		}
		if _, fits := catalog.TenantValue(s.Tenant, table.Columns[table.Tenant].Type); !fits {
			return s, false
		}
	}
	return Slice{Version: newVersion(&table, snapshot), Snapshot: snapshot, Table: &table, Tenant: s.Tenant}, true
}

// Value selects from a row of the table the column that a later form has, in its engine type. missing is for one that was added since.
func (t *Table) Value(form *Table, position int, missing string) string {
	later := form.Columns[position]
	return later.Stored.Read(t.valueIn(form, later, missing), later.Type)
}
