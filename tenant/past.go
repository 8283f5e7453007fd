package tenant

import "github.com/lakegate/lakegate/catalog"

// Past returns the session's access to an earlier catalog. The definitions are those of then, and the
// roles, owners, grants and tenant columns are today's. What has been dropped since is there for an admin alone.
func (a *Access) Past(then *catalog.Catalog) *Access {
	var objects []catalog.Object
	for _, role := range a.Catalog.Roles() {
		objects = append(objects, role)
	}
	for _, old := range then.Schemas() {
		schema := *old
		if now := a.Catalog.Schema(old.OID); now != nil {
			schema.Owner, schema.Grants, schema.Defaults = now.Owner, now.Grants, now.Defaults
		} else if a.IsAdmin() {
			schema.Owner, schema.Grants, schema.Defaults = a.Role.OID, nil, nil
		} else {
			continue
		}
		objects = append(objects, &schema)
	}
	for _, old := range then.Relations() {
		if relation := a.pastRelation(old); relation != nil {
			objects = append(objects, relation)
		}
	}
	past := *a
	past.Catalog = catalog.New(objects...).Mended().With(a.Catalog.Temporaries()...)
	return &past
}

// pastRelation returns nil for a relation that the session may not know of.
func (a *Access) pastRelation(old *catalog.Relation) *catalog.Relation {
	relation, now := *old, a.Catalog.Incarnation(old)
	switch {
	case a.Catalog.Schema(old.Schema) == nil && !a.IsAdmin():
		return nil
	case now == nil && (a.IsAdmin() || old.Kind == catalog.KindIndex || old.Kind == catalog.KindEnum): // these two hold no rows
		relation.Grants = nil
		if a.IsAdmin() || a.Catalog.Role(old.Owner) == nil {
			relation.Owner = catalog.AdminRole
		}
		return &relation
	case now == nil, now.Schema != old.Schema && (!a.Sees(now) || a.RequireOnSchema(a.Catalog.Schema(now.Schema), catalog.Usage) != nil):
		return nil
	}
	if !relation.TakeRights(now) && !a.SeesAll() {
		return nil
	}
	return &relation
}
