package tenant

import (
	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
)

// FindEnum is FindRelation for an enum.
func (a *Access) FindEnum(schema, name string) (*catalog.Relation, error) {
	path := a.Path()
	if schema != "" {
		found := a.FindSchema(schema)
		if found == nil {
			return nil, nil
		}
		if err := a.RequireOnSchema(found, catalog.Usage); err != nil {
			return nil, err
		}
		path = []*catalog.Schema{found}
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
