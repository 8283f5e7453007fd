// Package system derives pg_catalog from the catalog model, filtered to what a session may see.
//
// The relations have PostgreSQL 17's OIDs and columns. The catalog functions are
// registered with package funcs, whose forms/catalog.txt declares them.
package system

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/tenant"
)

//go:generate go run ./gen "$DATABASE_URL"

//go:embed relations.json
var relationsJSON []byte

// schema stands for pg_catalog, which is in no Catalog.
var schema = &catalog.Schema{
	OID: catalog.SystemSchema, Name: "pg_catalog", Owner: catalog.AdminRole,
	Grants: []catalog.Grant{{Role: catalog.Everyone, Privileges: catalog.Usage}},
}

// definition is one of Postgres's system relations, whether or not it is served.
type definition struct {
	*catalog.Relation
	isView, isShared bool
	positions        map[string]int
}

type registry struct {
	all    []*definition
	byName map[string]*definition
	byOID  map[catalog.OID]*definition
}

var definitions = sync.OnceValue(func() *registry {
	type column struct {
		Name    string
		Type    types.OID
		NotNull bool
	}
	var generated []struct {
		OID              catalog.OID
		Name             string
		IsView, IsShared bool
		Columns          []column
	}
	if err := json.Unmarshal(relationsJSON, &generated); err != nil {
		panic(err)
	}
	r := &registry{byName: map[string]*definition{}, byOID: map[catalog.OID]*definition{}}
	for _, g := range generated {
		d := &definition{isView: g.IsView, isShared: g.IsShared, positions: map[string]int{}, Relation: &catalog.Relation{
			OID: g.OID, Schema: schema.OID, Name: g.Name, Kind: catalog.KindSystem, Owner: catalog.AdminRole,
			Grants: []catalog.Grant{{Role: catalog.Everyone, Privileges: catalog.Select}},
		}}
		if g.Name == "pg_database" {
			// Clients of PostgreSQL 15 and 16 know datlocale by this name.
			g.Columns = append(g.Columns, column{Name: "daticulocale", Type: types.Text})
		}
		for i, c := range g.Columns {
			d.Columns = append(d.Columns, catalog.Column{Number: int16(i + 1), Name: c.Name, Type: types.Of(nearest(c.Type)), NotNull: c.NotNull})
			d.positions[c.Name] = i
		}
		r.all, r.byName[d.Name], r.byOID[d.OID] = append(r.all, d), d, d
	}
	return r
})

// nearest returns the supported type that best stands for a column's.
func nearest(oid types.OID) types.OID {
	switch info := oid.Info(); {
	case info != nil && info.Supported:
		return oid
	case info == nil, oid.Elem() != 0, info.Name == "anyarray":
		return types.Text.Array()
	case info.Name == "xid":
		return types.Int8
	}
	return types.Text
}

// served reports whether the relation's rows are known. The others are refused, as they would be wrongly empty.
func (d *definition) served() bool { return fillers[d.Name] != nil || slices.Contains(empty, d.Name) }

// Relation finds a system relation, or returns nil.
func Relation(oid catalog.OID) *catalog.Relation {
	if d := definitions().byOID[oid]; d != nil && d.served() {
		return d.Relation
	}
	return nil
}

// FindRelation is Access.FindRelation with pg_catalog ahead of the search path.
func FindRelation(access *tenant.Access, schemaName, name string) (*catalog.Relation, error) {
	relation, err := resolve(access, schemaName, name)
	switch {
	case relation == nil && schemaName == "information_schema":
		return nil, pgerr.Unsupported("information_schema")
	case relation != nil && relation.Kind == catalog.KindSystem && Relation(relation.OID) == nil:
		return nil, pgerr.Unsupported("the system catalog %s", name)
	}
	return relation, err
}

// resolve also finds the system relations that are not served, whose names stand for their OIDs in other catalogs.
func resolve(access *tenant.Access, schemaName, name string) (*catalog.Relation, error) {
	if (schemaName == "" || schemaName == schema.Name) && strings.HasPrefix(name, "pg_") {
		if d := definitions().byName[name]; d != nil {
			return d.Relation, nil
		}
	}
	return access.FindRelation(schemaName, name)
}

func onPath(access *tenant.Access, relation *catalog.Relation) bool {
	found, _ := resolve(access, "", relation.Name)
	return found != nil && found.OID == relation.OID
}

// RelationName is a relation's quoted name, with its schema if the search path would not find it.
func RelationName(access *tenant.Access, relation *catalog.Relation) string {
	if onPath(access, relation) {
		return ident.Quote(relation.Name)
	}
	return qualifier(access, relation) + "." + ident.Quote(relation.Name)
}

func qualifier(access *tenant.Access, relation *catalog.Relation) string {
	if name := access.Catalog.Schema(relation.Schema).Name; name != access.TempName() {
		return ident.Quote(name)
	}
	return tenant.TempAlias
}
