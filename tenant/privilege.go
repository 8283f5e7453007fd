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
	if a.isSuperuser(role) {
		return object.AllPrivileges()
	}
	var held catalog.Privilege
	roles := a.Inherited(role)
	for _, grant := range object.ACL() {
		if slices.Contains(roles, grant.Role) || grant.Role == catalog.Everyone {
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

// Owns reports whether the current role is a superuser, or has the privileges of one of the owners.
func (a *Access) Owns(owners ...catalog.OID) bool {
	return a.Role.Superuser || slices.ContainsFunc(owners, func(owner catalog.OID) bool { return a.Inherits(a.Role.OID, owner) })
}

// RequireCreate checks that the session may make an object in a schema.
func (a *Access) RequireCreate(schema *catalog.Schema) error {
	if err := a.RequireOnSchema(schema, catalog.Create); err != nil {
		return err
	}
	if a.Acting() != "" && !a.servesFrom(schema) && (!a.AtHome(schema) || !schema.Temporary() && !a.Owns(schema.Owner)) {
		return denied("permission denied for schema %s", schema.Name).
			WithHint("A session with a tenant makes permanent objects only in a schema that its role owns.")
	}
	return a.CheckActing()
}

// servesFrom reports whether a service account owns the schema. A tenant's login that has
// become the owner by SET ROLE does not count, since other tenants read what is there.
func (a *Access) servesFrom(schema *catalog.Schema) bool {
	return schema.Owner == a.Role.OID && Of(a.Login) == ""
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
		if relation.Kind == catalog.KindView && a.servesFrom(schema) {
			return a.CheckActing()
		}
	}
	if a.AtHome(schema) {
		return nil
	}
	return denied("permission denied for %s %s", object.Noun(), object.Label()).
		WithHint("A session with a tenant changes only what is in that tenant's own schemas.")
}
