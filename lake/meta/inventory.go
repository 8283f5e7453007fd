package meta

import (
	"context"
	"math"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/column"
)

// inventory is DuckLake's own account of the schemas, tables and views at one snapshot.
type inventory struct {
	schemas []*lakeSchema
	tables  []*lakeTable
	views   []*View
}

type lakeSchema struct {
	id, begin int64
	name, dir string
}

type lakeTable struct {
	id        int64
	schema    *lakeSchema
	dir       string
	names     []naming // the last is today's
	columns   []*lakeColumn
	partition []string
}

type lakeColumn struct {
	id       int64
	names    []naming
	kind     string
	children []*lakeColumn
	notNull  bool
	initial  string // the value in the rows that are older than the column, as a quoted string
	fallback string // the default, in Postgres's SQL
}

// naming is a name that something had from snapshot begin up to end.
type naming struct {
	name       string
	begin, end int64
}

func newNaming(name, begin, end types.Value) naming {
	if end == nil {
		return naming{text(name), number(begin), math.MaxInt64}
	}
	return naming{text(name), number(begin), number(end)}
}

func (n naming) covers(snapshot int64) bool { return n.begin <= snapshot && snapshot < n.end }

// nameAt is empty for what did not exist at the snapshot.
func nameAt(names []naming, snapshot int64) string {
	for _, n := range names {
		if n.covers(snapshot) {
			return n.name
		}
	}
	return ""
}

func (db *DB) readInventory(ctx context.Context, snapshot int64) (*inventory, error) {
	var results [4][][]types.Value
	for i, name := range []string{"schemas.sql", "tables.sql", "columns.sql", "partitions.sql"} {
		var err error
		if results[i], err = db.query(ctx, name, args{"snapshot": snapshot}); err != nil {
			return nil, err
		}
	}
	inv := &inventory{}
	schemas, tables := map[int64]*lakeSchema{}, map[int64]*lakeTable{}
	for _, row := range results[0] {
		schema := &lakeSchema{id: number(row[0]), name: text(row[1]), dir: subfolder(db.DataPath, row[2], row[3]), begin: number(row[4])}
		schemas[schema.id], inv.schemas = schema, append(inv.schemas, schema)
	}
	for _, row := range results[1] {
		id, schema := number(row[0]), schemas[number(row[6])]
		if schema == nil {
			continue
		}
		if tables[id] == nil {
			tables[id] = &lakeTable{id: id}
			inv.tables = append(inv.tables, tables[id])
		}
		table := tables[id]
		table.schema, table.dir = schema, subfolder(schema.dir, row[2], row[3])
		table.names = append(table.names, newNaming(row[1], row[4], row[5]))
	}
	columns := addColumns(tables, results[2], snapshot)
	for _, row := range results[3] {
		if table, key := tables[number(row[0])], columns[columnKey{number(row[0]), number(row[1])}]; table != nil && key != nil {
			table.partition = append(table.partition, partitionKey(nameAt(key.names, snapshot), text(row[2])))
		}
	}
	return inv, db.readViews(ctx, inv, schemas, snapshot)
}

func subfolder(parent string, path, relative types.Value) string {
	if path == nil || number(relative) != 0 {
		return parent + text(path)
	}
	return text(path)
}

type columnKey struct{ table, column int64 }

// addColumns gives the tables their columns, and returns those and the fields nested in them.
func addColumns(tables map[int64]*lakeTable, rows [][]types.Value, snapshot int64) map[columnKey]*lakeColumn {
	columns := map[columnKey]*lakeColumn{}
	find := func(table, id types.Value) *lakeColumn {
		key := columnKey{number(table), number(id)}
		if columns[key] == nil {
			columns[key] = &lakeColumn{id: key.column}
		}
		return columns[key]
	}
	for _, row := range rows {
		table, c, name := tables[number(row[0])], find(row[0], row[1]), newNaming(row[2], row[4], row[5])
		c.names = append(c.names, name)
		if table == nil || !name.covers(snapshot) {
			continue
		}
		c.kind, c.notNull = text(row[3]), number(row[7]) == 0
		if value := text(row[8]); text(row[9]) == "expression" {
			c.fallback = value
		} else if row[8] != nil && value != "NULL" {
			c.fallback = ducksql.String(value)
		}
		if row[10] != nil && text(row[10]) != "NULL" {
			c.initial = ducksql.String(text(row[10]))
		}
		if row[6] == nil {
			table.columns = append(table.columns, c)
		} else {
			parent := find(row[0], row[6])
			parent.children = append(parent.children, c)
		}
	}
	return columns
}

func partitionKey(name, transform string) string {
	name = ducksql.Ident(name)
	if call, ok := strings.CutSuffix(transform, ")"); ok {
		return call + ", " + name + ")"
	}
	if transform == "identity" {
		return name
	}
	return transform + "(" + name + ")"
}

// duckDBNames holds the types that DuckLake spells in its own way.
var duckDBNames = map[string]column.Stored{
	"int8": "TINYINT", "int16": "SMALLINT", "int32": "INTEGER", "int64": "BIGINT", "int128": "HUGEINT",
	"uint8": "UTINYINT", "uint16": "USMALLINT", "uint32": "UINTEGER", "uint64": "UBIGINT", "uint128": "UHUGEINT",
	"float32": "FLOAT", "float64": "DOUBLE", "timestamp_us": "TIMESTAMP", "timestamptz": "TIMESTAMP WITH TIME ZONE",
}

func (c *lakeColumn) stored(snapshot int64) column.Stored {
	fields := make([]string, len(c.children))
	for i, child := range c.children {
		fields[i] = string(child.stored(snapshot))
		if c.kind == "struct" {
			fields[i] = ducksql.Ident(nameAt(child.names, snapshot)) + " " + fields[i]
		}
	}
	switch list := strings.Join(fields, ", "); c.kind {
	case "list":
		return column.Stored(list + "[]")
	case "struct", "map":
		return column.Stored(strings.ToUpper(c.kind) + "(" + list + ")")
	}
	if name, ok := duckDBNames[c.kind]; ok {
		return name
	}
	return column.Stored(strings.ToUpper(c.kind))
}
