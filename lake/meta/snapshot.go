package meta

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/lake/column"
)

// Snapshot is the lake at one point. It is immutable.
type Snapshot struct {
	ID      int64
	Catalog *catalog.Catalog
	// State is the gateway's own table, which may be Planned.
	State   *Table
	Lineage Lineage
	// LastOID is the highest that any gateway has ever committed.
	LastOID catalog.OID
	// Erased is the last snapshot that this process has seen to erase a tenant, or 0.
	Erased int64

	db            *DB
	schemaVersion int64
	model         *model
	versions      map[catalog.OID]*Version
	counters      map[string]Counter
}

// Version returns a table's version, or nil if the table is not in the lake.
func (s *Snapshot) Version(table catalog.OID) *Version { return s.versions[table] }

// Versions yields the version of every table.
func (s *Snapshot) Versions() iter.Seq[*Version] { return maps.Values(s.versions) }

// Tables lists all the lake's tables that the gateway knows, its own included, by id.
func (s *Snapshot) Tables() []*Table {
	tables := s.hidden()
	for _, version := range s.versions {
		tables = append(tables, version.Table)
	}
	slices.SortFunc(tables, func(a, b *Table) int { return cmp.Compare(a.ID, b.ID) })
	return tables
}

// hidden lists the gateway's own tables that exist.
func (s *Snapshot) hidden() []*Table {
	return slices.DeleteFunc([]*Table{s.State, s.Lineage.Steps, s.Lineage.Rows}, func(t *Table) bool { return t.ID == Planned })
}

// TableWithID finds one of Tables, or returns nil. The gateway's own have the OID 0.
func (s *Snapshot) TableWithID(id int64) (*Table, catalog.OID) {
	for oid, version := range s.versions {
		if version.Table.ID == id {
			return version.Table, oid
		}
	}
	for _, table := range s.hidden() {
		if table.ID == id {
			return table, 0
		}
	}
	return nil, 0
}

// StoredSchema is the name that a schema has, or will have, in the lake.
func (s *Snapshot) StoredSchema(schema *catalog.Schema) string {
	if stored := s.model.schemas[schema.OID]; stored != nil {
		return stored.name
	}
	if schema.Name == publicSchema {
		return mainSchema
	}
	return schema.Name
}

// HasSchema reports whether the lake has a schema of this stored name.
func (s *Snapshot) HasSchema(name string) bool { return s.storedSchema(name) != nil }

// KeepsSchema reports whether a stored schema stays in the lake even when it is dropped.
func KeepsSchema(name string) bool { return name == mainSchema }

func (s *Snapshot) storedSchema(name string) *lakeSchema {
	for _, schema := range s.model.inventory.schemas {
		if schema.name == name {
			return schema
		}
	}
	return nil
}

// Table returns how a relation of c is stored, once c is committed on top of s.
func (s *Snapshot) Table(c *catalog.Catalog, relation *catalog.Relation) *Table {
	tenant := relation.TenantIndex()
	var table Table
	if version := s.versions[relation.OID]; version == nil {
		schema := s.StoredSchema(c.Schema(relation.Schema))
		table = Table{ID: Planned, Schema: schema, Name: relation.Name}
		if !relation.Temporary() {
			table.Dir = s.plannedDir(schema, relation.Name)
		}
		for _, c := range relation.Columns {
			table.Columns = append(table.Columns, Column{Name: c.Name, Type: c.Type, Stored: column.For(c.Type)})
		}
	} else if before := s.Catalog.Relation(relation.OID); before.Name == relation.Name && catalog.SameRules(before, relation) {
		return version.Table
	} else {
		table = *version.Table.altered(before, relation)
	}
	// An outside writer's table keeps its partitions until a VACUUM.
	if table.Tenant = tenant; tenant >= 0 && (table.ID == Planned || relation.OID < ForeignOIDs) {
		if key := ducksql.Ident(relation.TenantColumn); !slices.Contains(table.Partition, key) {
			table.Partition = append([]string{key}, table.Partition...)
		}
	}
	return &table
}

// plannedDir is the folder that DuckLake will give a new table. For a name
// that is not plain DuckLake picks one at random, and this is its parent.
func (s *Snapshot) plannedDir(schema, table string) string {
	dir := s.db.DataPath
	if stored := s.storedSchema(schema); stored != nil {
		dir = stored.dir
	} else if plainName.MatchString(schema) {
		dir += schema + "/"
	} else {
		return dir
	}
	if plainName.MatchString(table) {
		dir += table + "/"
	}
	return dir
}

// HidesRowID reports whether an outside writer has given a table a column that leaves no way to name its rows.
func HidesRowID(table *catalog.Relation) bool { return table.ColumnIndex("rowid") >= 0 }

// CheckChange refuses a change that the lake cannot store.
func (s *Snapshot) CheckChange(change catalog.Change) error {
	switch after := change.After.(type) {
	case *catalog.Role:
		return catalog.CheckText(after.Name)
	case *catalog.Schema:
		if change.Before == nil {
			return checkSchemaName(after.Name)
		}
	case *catalog.Relation:
		if s.View(after.OID) != nil {
			return s.checkView(after)
		}
		if HidesRowID(after) && slices.ContainsFunc(after.Constraints, func(c catalog.Constraint) bool { return c.Kind != catalog.Check }) {
			return pgerr.Unsupported("a key on a table that has a column named rowid")
		}
		return s.checkRelation(after)
	}
	return nil
}

func checkSchemaName(name string) error {
	for _, reserved := range []string{HiddenSchema, mainSchema, displacedPublic, "information_schema", "pg_catalog"} {
		if catalog.SameName(name, reserved) {
			return pgerr.New(pgerr.ReservedName, "unacceptable schema name %q", name).WithDetail("The lake reserves this name.")
		}
	}
	return catalog.CheckText(name)
}

func (s *Snapshot) checkRelation(relation *catalog.Relation) error {
	version, before := s.versions[relation.OID], s.Catalog.Relation(relation.OID)
	if version == nil || relation.TenantColumn == "" {
		return nil
	}
	if stored := version.Table.altered(before, relation).Columns[relation.TenantIndex()].Stored; !stored.CanHoldTenant() {
		return pgerr.New(pgerr.DatatypeMismatch, "column %q cannot be a tenant column, as the lake stores it as %s", relation.TenantColumn, stored)
	}
	return nil
}
