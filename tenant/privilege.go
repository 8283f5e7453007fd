package tenant

import (
	"slices"

	"github.com/lakegate/lakegate/catalog"
)

// Held returns the privileges that a role, or Everyone, has on a schema or relation.
func (a *Access) Held(role catalog.OID, object catalog.Owned) catalog.Privilege {
	if relation, ok := object.(*catalog.Relation); ok && relation.Kind == catalog.KindSystem {
		return catalog.Select
	}
	if holder := a.Catalog.Role(role); holder != nil && holder.Superuser {
		return object.AllPrivileges()
	}
	var held catalog.Privilege
	for _, grant := range object.ACL() {
		if grant.Role == role || grant.Role == catalog.Everyone {
			held |= grant.Privileges
		}
	}
	return held
}

// Require checks that a role holds a privilege on a relation: the current role, or the owner of a view.
func (a *Access) Require(role catalog.OID, relation *catalog.Relation, privilege catalog.Privilege) error {
	if !a.Sees(relation) {
		return errHidden
	}
	if a.Held(role, relation)&privilege != privilege {
		return denied("permission denied for %s %s", relation.Noun(), relation.Name)
	}
	return nil
}

// errHidden answers a view that reaches into a tenant's schema, and so names nothing.
var errHidden = denied("permission denied for a relation that the statement reads")

// RequireOnSchema checks that the current role holds a privilege on a schema.
func (a *Access) RequireOnSchema(schema *catalog.Schema, privilege catalog.Privilege) error {
	if a.Held(a.Role.OID, schema)&privilege != privilege {
		return denied("permission denied for schema %s", schema.Name)
	}
	return nil
}

// Owns reports whether the current role is a superuser, or one of the owners.
func (a *Access) Owns(owners ...catalog.OID) bool {
	return a.Role.Superuser || slices.Contains(owners, a.Role.OID)
}

// RequireCreate checks that the session may make an object in a schema.
func (a *Access) RequireCreate(schema *catalog.Schema) error {
	if err := a.RequireOnSchema(schema, catalog.Create); err != nil {
		return err
	}
	if a.Acting() != "" && schema.Owner != a.Role.OID && (!schema.Temporary() || !a.AtHome(schema)) {
		return denied("permission denied for schema %s", schema.Name).
			WithHint("A session with a tenant makes permanent objects only in a schema that its role owns.")
	}
	return a.checkActing()
}

// RequireChange refuses a session with a tenant any change to an object that other tenants
// may rely on: all that is outside its tenant's schemas, but for views in a schema that its role owns.
// It does not check ownership.
func (a *Access) RequireChange(object catalog.Owned) error {
	if a.Acting() == "" {
		return nil
	}
	schema, _ := object.(*catalog.Schema)
	if relation, ok := object.(*catalog.Relation); ok {
		schema = a.Catalog.Schema(relation.Schema)
		if relation.Kind == catalog.KindView && schema.Owner == a.Role.OID {
			return a.checkActing()
		}
	}
	if a.AtHome(schema) {
		return nil
	}
	return denied("permission denied for %s %s", object.Noun(), object.Label()).
		WithHint("A session with a tenant changes only what is in that tenant's own schemas.")
}
