package tenant

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/lakegate/lakegate/catalog"
)

// TempAlias names the session's temporary schema.
const TempAlias = "pg_temp"

// TempName is the true name of that schema. A session has one for each tenant that it acts as, so that no row passes between them.
func (a *Access) TempName() string {
	if a.Acting() == "" {
		return TempAlias + "_1"
	}
	sum := sha256.Sum256([]byte(a.Acting()))
	return fmt.Sprintf("%s_%d", TempAlias, binary.BigEndian.Uint64(sum[:]))
}

// Home returns the tenant whose own the schema is, or "".
func (a *Access) Home(schema *catalog.Schema) string {
	if schema.Temporary() {
		return schema.Tenant
	}
	return Of(a.Catalog.Role(schema.Owner))
}

// AtHome reports whether the schema belongs to the session's tenant.
func (a *Access) AtHome(schema *catalog.Schema) bool {
	home := a.Home(schema)
	return home != "" && home == a.Acting() && a.CheckActing() == nil
}

// Sees reports whether the object exists as far as the session can tell. A
// tenant's roles, schemas and their contents exist only for that tenant, and
// a tenant knows of no roles but its own and the common groups that it is in.
func (a *Access) Sees(object catalog.Object) bool {
	switch o := object.(type) {
	case *catalog.Schema:
		return o != nil && (a.Home(o) == "" || a.SeesAll() || a.AtHome(o))
	case *catalog.Relation:
		return o != nil && (o.Kind == catalog.KindSystem || a.Sees(a.Catalog.Schema(o.Schema)))
	case *catalog.Role:
		return o != nil && (a.SeesAll() || o.OID == a.Role.OID || a.Login != nil && o.OID == a.Login.OID ||
			Of(o) == a.Acting() && a.CheckActing() == nil || a.isIn(o))
	}
	return false
}

func (a *Access) isIn(group *catalog.Role) bool {
	return slices.Contains(a.Groups(a.Role.OID), group.OID) || a.Login != nil && slices.Contains(a.Groups(a.Login.OID), group.OID)
}

// Lists reports whether the system catalogs show the object. To a tenant they
// do not show the common schemas on which it holds no privilege.
func (a *Access) Lists(object catalog.Object) bool {
	if !a.Sees(object) {
		return false
	}
	switch o := object.(type) {
	case *catalog.Schema:
		return a.Acting() == "" || a.AtHome(o) || a.Held(a.Role.OID, o) != 0
	case *catalog.Relation:
		return o.Kind == catalog.KindSystem || a.Lists(a.Catalog.Schema(o.Schema))
	}
	return true
}

// FindRole returns nil for a role that is missing or hidden.
func (a *Access) FindRole(name string) *catalog.Role {
	if role := a.Catalog.RoleNamed(name); a.Sees(role) {
		return role
	}
	return nil
}

// FindSchema returns nil for a schema that is missing or hidden.
func (a *Access) FindSchema(name string) *catalog.Schema {
	if name == TempAlias {
		name = a.TempName()
	}
	if schema := a.Catalog.SchemaNamed(name); a.Sees(schema) {
		return schema
	}
	return nil
}

// FindRelation resolves a name, through the search path if schema is empty. It knows nothing of
// pg_catalog. It returns nil for what is missing or hidden, and 42501 for a schema without USAGE.
func (a *Access) FindRelation(schema, name string) (*catalog.Relation, error) {
	if schema == "" {
		return a.search(name), nil
	}
	found := a.FindSchema(schema)
	if found == nil {
		return nil, nil
	}
	if err := a.RequireOnSchema(found, catalog.Usage); err != nil {
		return nil, err
	}
	return a.Catalog.RelationNamed(found.OID, name), nil
}

// search prefers an exact match anywhere on the path to one without case. Temporary relations come first, unless the path places them.
func (a *Access) search(name string) *catalog.Relation {
	var caseless *catalog.Relation
	path := a.Path()
	if temporary := a.FindSchema(TempAlias); temporary != nil && !slices.Contains(path, temporary) {
		path = slices.Insert(path, 0, temporary)
	}
	for _, schema := range path {
		relation := a.Catalog.RelationNamed(schema.OID, name)
		if relation != nil && relation.Name == name {
			return relation
		}
		if caseless == nil {
			caseless = relation
		}
	}
	return caseless
}

// Path lists the schemas of the search path that exist and can be used.
func (a *Access) Path() []*catalog.Schema {
	var path []*catalog.Schema
	for _, name := range a.SearchPath {
		if name == "$user" {
			name = a.Role.Name
		}
		schema := a.FindSchema(name)
		if schema != nil && a.Held(a.Role.OID, schema)&catalog.Usage != 0 && !slices.Contains(path, schema) {
			path = append(path, schema)
		}
	}
	return path
}
