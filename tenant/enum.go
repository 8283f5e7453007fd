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

// FindEnum is FindRelation for an enum.
func (a *Access) FindEnum(schema, name string) (*catalog.Relation, error) {
	path, err := a.Searched(schema)
	if err != nil {
		return nil, err
	}
	for _, schema := range path {
		if enum := a.Catalog.EnumNamed(schema.OID, name); enum != nil {
			return enum, nil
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
