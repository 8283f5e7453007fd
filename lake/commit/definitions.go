package commit

import (
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/lake/meta"
)

// definitions returns the DDL that takes the lake from head to next, as a net difference: no
// table is touched twice, since DuckLake mishandles several sequences of changes in one transaction.
func definitions(head *meta.Snapshot, next *catalog.Catalog, changes []catalog.Change) []string {
	var dropTables, dropSchemas, createSchemas, tables []string
	if len(changes) > 0 && head.State.ID == meta.Planned {
		createSchemas = append(createSchemas, "CREATE SCHEMA IF NOT EXISTS "+meta.SchemaSQL(meta.HiddenSchema))
		tables = head.State.CreateSQL()
	}
	for _, change := range changes {
		if version := head.Version(change.ID()); version != nil && change.After == nil {
			dropTables = append(dropTables, "DROP TABLE "+version.Table.SQL())
		}
		if dropped, ok := change.Before.(*catalog.Schema); ok && change.After == nil {
			name := head.StoredSchema(dropped)
			// A schema that is made again under its name simply stays.
			if again := next.SchemaNamed(name); !meta.KeepsSchema(name) && (again == nil || again.Name != name) {
				dropSchemas = append(dropSchemas, "DROP SCHEMA "+meta.SchemaSQL(name))
			}
		}
		switch after := change.After.(type) {
		case *catalog.Schema:
			if name := head.StoredSchema(after); !head.HasSchema(name) {
				createSchemas = append(createSchemas, "CREATE SCHEMA "+meta.SchemaSQL(name))
			}
		case *catalog.Relation:
			if after.Kind != catalog.KindTable {
				continue
			}
			if table, version := head.Table(next, after), head.Version(after.OID); version == nil {
				tables = append(tables, table.CreateSQL()...)
			} else if !slices.Equal(table.Partition, version.Table.Partition) {
				tables = append(tables, table.PartitionSQL())
			}
		}
	}
	return slices.Concat(dropTables, dropSchemas, createSchemas, tables)
}
