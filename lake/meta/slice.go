package meta

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
)

// Slice is one tenant's rows of a table, or all of them, at one snapshot.
type Slice struct {
	Version  *Version
	Snapshot int64
	// Table is Version's, but for the tenant column, which a transaction may have changed.
	Table *Table
	// Tenant is empty for all rows. Otherwise it is a value of the tenant column.
	Tenant string
}

// Alias names the table in Scan and Insertions.
const Alias = "t"

// Scan is the FROM and WHERE clauses that select the slice. Other tenants' values pass through
// them, so what is selected or ANDed with them must not fail, nor hold a user's expression.
func (s Slice) Scan() string {
	return "FROM " + s.from() + " WHERE " + s.Condition()
}

// Insertions is Scan for the rows that some commits added or updated. Other snapshots
// between theirs are left out, since a compaction's show all the rows that it moved.
func (s Slice) Insertions(commits []Commit) string {
	return s.InsertionsUpTo(commits, commits[len(commits)-1].Snapshot)
}

// InsertionsUpTo is Insertions for a table that has its name and columns at the snapshot last.
func (s Slice) InsertionsUpTo(commits []Commit, last int64) string {
	ids := make([]string, len(commits))
	for i, commit := range commits {
		ids[i] = strconv.FormatInt(commit.Snapshot, 10)
	}
	return fmt.Sprintf("%s AND %s.snapshot_id IN (SELECT unnest([%s]))", s.Inserted(commits[0].Snapshot, last), Alias, strings.Join(ids, ", "))
}

// Inserted is Scan for the rows that were stored between two snapshots, by compaction too.
func (s Slice) Inserted(first, last int64) string {
	return fmt.Sprintf("FROM ducklake_table_insertions('%s', %s, %s, %d, %d) AS %s WHERE %s",
		Lake, ducksql.String(s.Table.Schema), ducksql.String(s.Table.Name), first, last, Alias, s.Condition())
}

// Condition holds for the slice's rows.
func (s Slice) Condition() string {
	if s.Tenant == "" {
		return "true"
	}
	return Alias + "." + ducksql.Ident(s.Table.Columns[s.Table.Tenant].Name) + " = " + s.TenantLiteral()
}

// TenantLiteral is the tenant as a constant of its column's engine type.
func (s Slice) TenantLiteral() string {
	t := s.Table.Columns[s.Table.Tenant].Type
	value, _ := catalog.TenantValue(s.Tenant, t)
	return ducksql.Literal(value, t)
}

// Column selects a column, or plan.RowID, in its engine type.
func (s Slice) Column(position int) string {
	if position == plan.Born {
		return Alias + ".snapshot_id"
	} else if position != plan.RowID {
		return s.Table.Columns[position].Read(Alias)
	}
	if slices.ContainsFunc(s.Table.Columns, func(c Column) bool { return catalog.SameName(c.Name, "rowid") }) {
		return "CAST(NULL AS BIGINT)" // the column hides DuckLake's own
	}
	return Alias + ".rowid"
}

// Layout says how a version's rows are spread over files.
type Layout struct {
	// Split says that each file holds one tenant, and that no row is inlined in the catalog.
	Split bool

	column     int64
	all, mixed Size
	tenants    map[string]Size
}

// Size counts stored rows, deleted ones included.
type Size struct{ Rows, Bytes int64 }

func (s Size) plus(other Size) Size { return Size{s.Rows + other.Rows, s.Bytes + other.Bytes} }

// Size is that of the files that may hold a tenant's rows, or of all files.
func (l *Layout) Size(tenant string) Size {
	if tenant == "" {
		return l.all
	}
	return l.tenants[tenant].plus(l.mixed)
}

// Tenants counts those that have files of their own.
func (l *Layout) Tenants() int { return len(l.tenants) }

// Own is the size of the files that hold a tenant's rows alone, or of all files.
func (l *Layout) Own(tenant string) Size {
	if tenant == "" {
		return l.all
	}
	return l.tenants[tenant]
}

// Layout reads the layout of a slice's table from the catalog, once for each version.
func (db *DB) Layout(ctx context.Context, s Slice) (*Layout, error) {
	layout := &Layout{column: -1, tenants: map[string]Size{}}
	if s.Table.Tenant >= 0 {
		layout.column = s.Table.Columns[s.Table.Tenant].ID
	}
	if cached := s.Version.layout.Load(); cached != nil && cached.column == layout.column {
		return cached, nil
	}
	values := args{"table": s.Table.ID, "column": layout.column, "snapshot": s.Snapshot}
	// Inlined rows come first: a flush turns them into files, also for past snapshots.
	inlined, err := db.mayBeInlined(ctx, values)
	if err != nil {
		return nil, err
	}
	rows, err := db.query(ctx, "layout.sql", values)
	if err != nil {
		return nil, err
	}
	layout.Split = !inlined
	for _, row := range rows {
		size := Size{number(row[2]), number(row[3])}
		if layout.all = layout.all.plus(size); number(row[0]) != 0 {
			layout.Split, layout.mixed = false, size
		} else {
			layout.tenants[text(row[1])] = size
		}
	}
	s.Version.layout.Store(layout)
	return layout, nil
}

func (db *DB) mayBeInlined(ctx context.Context, values args) (bool, error) {
	tables, err := db.query(ctx, "SELECT table_name FROM $meta.ducklake_inlined_data_tables WHERE table_id = $table", values)
	for _, table := range tables {
		values["inlined"] = ducksql.Ident(text(table[0]))
		rows, err := db.query(ctx, "SELECT begin_snapshot FROM $meta.$inlined "+
			"WHERE begin_snapshot <= $snapshot AND (end_snapshot IS NULL OR end_snapshot > $snapshot) LIMIT 1", values)
		if err != nil || len(rows) > 0 { // a flush may have dropped the table meanwhile
			return true, context.Cause(ctx)
		}
	}
	return false, err
}
