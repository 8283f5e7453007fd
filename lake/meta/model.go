package meta

import (
	"cmp"
	"slices"

	"github.com/lakegate/lakegate/catalog"
)

// ForeignOIDs starts the OIDs of what was made outside the gateway, which follow from DuckLake's ids.
const ForeignOIDs catalog.OID = 1 << 30

// The schema public is stored as main. One that is stored as public is served under another name.
const (
	mainSchema      = "main"
	publicSchema    = "public"
	displacedPublic = "lake_public"
)

func servedSchema(stored string) string {
	switch {
	case stored == mainSchema:
		return publicSchema
	case catalog.SameName(stored, publicSchema):
		return displacedPublic
	}
	return stored
}

// model joins DuckLake's inventory with the gateway's records.
type model struct {
	snapshot     int64
	tenantColumn string
	inventory    *inventory
	records      records

	catalog    *catalog.Catalog
	schemas    map[catalog.OID]*lakeSchema
	schemaOIDs map[*lakeSchema]catalog.OID
	tables     map[catalog.OID]*Table
	views      map[catalog.OID]*View
}

func buildModel(snapshot int64, inv *inventory, known records, tenantColumn string) *model {
	m := &model{
		snapshot: snapshot, tenantColumn: tenantColumn, inventory: inv, records: known,
		schemas: map[catalog.OID]*lakeSchema{}, schemaOIDs: map[*lakeSchema]catalog.OID{},
		tables: map[catalog.OID]*Table{}, views: map[catalog.OID]*View{},
	}
	objects := m.linkSchemas()
	m.catalog = catalog.New(slices.Concat(objects, m.linkTables(), m.linkViews())...)
	for _, r := range known {
		switch object := r.object.(type) {
		case *catalog.Role:
			m.catalog = m.catalog.With(object)
		case *catalog.Relation:
			// An outside writer may have dropped the schema, or given the name to a table.
			if object.Kind != catalog.KindTable && object.OID < ForeignOIDs && m.schemas[object.Schema] != nil && m.catalog.Namesake(object) == nil {
				m.catalog = m.catalog.With(object)
			}
		}
	}
	m.followColumns()
	m.catalog = m.catalog.Mended()
	return m
}

// followColumns keeps constraints on their columns where an outside writer has dropped
// others since they were recorded, and drops those that have lost one of their own.
func (m *model) followColumns() {
	follow := func(oid catalog.OID, positions []int) bool {
		declared, _ := m.records[oid].object.(*catalog.Relation)
		table := m.catalog.Relation(oid)
		for i, position := range positions {
			if table == nil || declared == nil || position >= len(declared.Columns) {
				return false
			}
			positions[i] = table.Position(declared.Columns[position].Number)
		}
		return !slices.Contains(positions, -1)
	}
	for oid := range m.tables {
		if table := m.catalog.Relation(oid); len(table.Constraints) > 0 {
			table = table.Clone()
			table.Constraints = slices.DeleteFunc(table.Constraints, func(c catalog.Constraint) bool {
				return !follow(oid, c.Columns) || c.References != nil && !follow(c.References.Table, c.References.Columns)
			})
			m.catalog = m.catalog.With(table)
		}
	}
}

func (m *model) linkSchemas() []catalog.Object {
	recorded := map[string]record{}
	for _, r := range m.records {
		if schema, ok := r.object.(*catalog.Schema); ok && r.version > recorded[schema.Name].version {
			recorded[schema.Name] = r
		}
	}
	var objects []catalog.Object
	for _, stored := range m.inventory.schemas {
		schema := &catalog.Schema{OID: ForeignOIDs + catalog.OID(stored.id), Name: servedSchema(stored.name), Owner: catalog.AdminRole}
		switch stored.name {
		case HiddenSchema:
			continue
		case mainSchema:
			schema.OID, schema.Comment = catalog.PublicSchema, "standard public schema"
			schema.Grants = []catalog.Grant{{Role: catalog.Everyone, Privileges: catalog.Usage}}
		}
		if r, ok := recorded[schema.Name]; ok && stored.begin <= r.version {
			schema = r.object.(*catalog.Schema)
		} else if _, dropped := m.records[schema.OID]; dropped && !m.holdsTables(stored) {
			continue // main is never dropped from the lake itself
		}
		m.schemas[schema.OID], m.schemaOIDs[stored] = stored, schema.OID
		objects = append(objects, schema)
	}
	return objects
}

func (m *model) holdsTables(schema *lakeSchema) bool {
	return slices.ContainsFunc(m.inventory.tables, func(t *lakeTable) bool { return t.schema == schema })
}

func (m *model) linkTables() []catalog.Object {
	type name struct {
		schema catalog.OID
		table  string
	}
	recorded := map[name][]record{}
	for _, r := range m.records {
		if relation, ok := r.object.(*catalog.Relation); ok && relation.Kind == catalog.KindTable {
			key := name{relation.Schema, relation.Name}
			recorded[key] = append(recorded[key], r)
		}
	}
	var objects []catalog.Object
	for _, stored := range m.inventory.tables {
		schema, served := m.schemaOIDs[stored.schema]
		if !served {
			continue
		}
		found := record{object: &catalog.Relation{
			OID: ForeignOIDs + catalog.OID(stored.id), Schema: schema, Kind: catalog.KindTable, Owner: catalog.AdminRole,
		}, version: -1}
		for _, past := range stored.names {
			for _, r := range recorded[name{schema, past.name}] {
				if past.covers(r.version) && r.version > found.version {
					found = r
				}
			}
		}
		relation, table := m.linkTable(stored, found)
		m.tables[relation.OID] = table
		objects = append(objects, relation)
	}
	return objects
}

// linkTable takes names and columns from DuckLake, and the rest from the record, as far as it still fits.
func (m *model) linkTable(stored *lakeTable, r record) (*catalog.Relation, *Table) {
	declared := r.object.(*catalog.Relation)
	relation := *declared
	relation.Name, relation.Columns, relation.TenantColumn = nameAt(stored.names, m.snapshot), nil, ""
	table := &Table{ID: stored.id, Schema: stored.schema.name, Name: relation.Name, Dir: stored.dir, Tenant: -1, Partition: stored.partition}
	table.nested = nestedFields(stored.columns, m.snapshot)
	for i, c := range stored.columns {
		kept := Column{ID: c.id, Name: nameAt(c.names, m.snapshot), Stored: c.stored(m.snapshot), NotNull: c.notNull}
		served := catalog.Column{Number: declared.LastColumn + int16(c.id), Missing: c.initial}
		scopes := declared.TenantColumn == "" && !declared.Shared && catalog.SameName(kept.Name, m.tenantColumn)
		if then := nameAt(c.names, r.version); then != "" && declared.ColumnIndex(then) >= 0 {
			served, scopes = declared.Columns[declared.ColumnIndex(then)], then == declared.TenantColumn
		}
		if kept.Type = served.Type; kept.Type.OID == 0 || !kept.Native() {
			kept.Type, served.Domain = kept.Stored.Nearest(), 0
		}
		served.Name, served.Type = kept.Name, kept.Type
		if served.NotNull = served.NotNull || c.notNull; c.names[len(c.names)-1].begin > r.version {
			served.Default = cmp.Or(c.fallback, served.Default) // an outside writer has made or changed the column
		}
		// A table left without its tenant column is neither scoped nor shared, so tenants cannot read it.
		if scopes && kept.Stored.CanHoldTenant() && catalog.CanHoldTenant(kept.Type) {
			relation.TenantColumn, table.Tenant = kept.Name, i
		}
		relation.LastColumn = max(relation.LastColumn, served.Number)
		relation.Columns, table.Columns = append(relation.Columns, served), append(table.Columns, kept)
	}
	return &relation, table
}
