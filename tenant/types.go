package tenant

import (
	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
)

// Searched lists the schemas in which a name is looked for: the one that it gives, if that exists, or else the path.
func (a *Access) Searched(schema string) ([]*catalog.Schema, error) {
	if schema == "" {
		return a.Path(), nil
	}
	if found := a.FindSchema(schema); found != nil {
		return []*catalog.Schema{found}, a.RequireOnSchema(found, catalog.Usage)
	}
	return nil, nil
}

// FindType is FindRelation for what defines a type.
func (a *Access) FindType(schema, name string) (*catalog.Relation, error) {
	path, err := a.Searched(schema)
	if err != nil {
		return nil, err
	}
	for _, schema := range path {
		if found := a.Catalog.TypeNamed(schema.OID, name); found != nil {
			return found, nil
		}
	}
	return nil, nil
}

// Enum serves as types.Style.Enums.
func (a *Access) Enum(oid types.OID) *types.Enum {
	if enum := a.Catalog.Enum(oid); a.Sees(enum) {
		return &types.Enum{Name: enum.Name, Labels: enum.Labels}
	}
	return nil
}

// KnowsType reports whether the session may know of the type that r defines. That of a table or a view is as hidden as its columns.
func (a *Access) KnowsType(r *catalog.Relation) bool {
	return a.Sees(r) && (r.Kind == catalog.KindType || r.Kind == catalog.KindComposite || a.Lists(r))
}

// Composite serves as types.Style.Composites.
func (a *Access) Composite(oid types.OID) types.Type {
	switch r := a.Catalog.Type(oid); {
	case !a.KnowsType(r) || r.Kind == catalog.KindType:
		return types.Type{}
	case oid == r.TypeOID():
		return r.RowType()
	default:
		return r.RowType().Array()
	}
}
