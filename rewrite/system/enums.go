package system

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/tenant"
)

// FindType resolves a type's name: a built-in type comes before an enum on the search path. It returns 0 for what is missing or hidden.
func FindType(access *tenant.Access, schemaName, name string) (types.OID, error) {
	if info := types.ByName(name); info != nil && (schemaName == "" || schemaName == schema.Name) {
		return info.OID, nil
	}
	enum, err := access.FindEnum(schemaName, name)
	if enum != nil {
		return enum.OID, nil
	}
	if elem, isArray := strings.CutPrefix(name, "_"); isArray && err == nil {
		if enum, err = access.FindEnum(schemaName, elem); enum != nil {
			return enum.OID.Array(), nil
		}
	}
	return 0, err
}

// TypeName is format_type. It names an enum with its schema if the search path would not find it.
func TypeName(access *tenant.Access, t types.Type) string {
	if catalog.EnumOf(t) == 0 {
		return t.String()
	}
	enum := access.Catalog.Enum(t.OID)
	if !access.Sees(enum) {
		return "???"
	}
	name := ident.Quote(enum.Name)
	if !enumOnPath(access, enum) {
		name = ident.Quote(access.Catalog.Schema(enum.Schema).Name) + "." + name
	}
	if t.OID != enum.OID {
		name += "[]"
	}
	return name
}

func enumOnPath(access *tenant.Access, enum *catalog.Relation) bool {
	found, _ := FindType(access, "", enum.Name)
	return found == enum.OID
}

func isEnum(r *catalog.Relation) bool { return r.Kind == catalog.KindEnum }

func (v *viewer) enums() []*catalog.Relation {
	return listed(v, slices.DeleteFunc(v.access.Catalog.Relations(), func(r *catalog.Relation) bool { return !isEnum(r) }))
}

// Labels have no OIDs in the model, so they are numbered as they come.
func fillEnums(t *table) {
	for _, enum := range t.enums() {
		for i, label := range enum.Labels {
			t.add(row{"oid": len(t.rows) + 1, "enumtypid": enum.OID, "enumsortorder": float32(i + 1), "enumlabel": label})
		}
	}
}

// StoredType finds the user's type that a qualified name in stored SQL stands for, whoever asks. It is 0 for any other name.
func StoredType(c *catalog.Catalog, name *pg.TypeName) types.OID {
	if len(name.Names) < 2 {
		return 0
	}
	in, last := c.SchemaNamed(lastName(name.Names[:len(name.Names)-1])), lastName(name.Names)
	if in == nil {
		return 0
	}
	if enum := c.EnumNamed(in.OID, last); enum != nil {
		return enum.OID
	}
	if enum := c.EnumNamed(in.OID, strings.TrimPrefix(last, "_")); enum != nil {
		return enum.OID.Array()
	}
	return 0
}
