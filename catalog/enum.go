package catalog

import (
	"slices"

	"github.com/lakegate/lakegate/internal/types"
)

// KindEnum is the kind of an enumerated type. It is owned, moved and dropped as a relation
// is, but has no rows, and its name is in a space of its own.
const KindEnum Kind = "type"

func typeSpace(schema OID) space { return space(schema) + 1<<32 }

// Enum finds an enum by its OID, or by that of its array type.
func (c *Catalog) Enum(oid OID) *Relation {
	if elem := oid.Elem(); elem != 0 {
		oid = elem
	}
	if r := c.Relation(oid); r != nil && r.Kind == KindEnum {
		return r
	}
	return nil
}

// EnumNamed finds an enum by its exact name.
func (c *Catalog) EnumNamed(schema OID, name string) *Relation {
	if r := as[*Relation](c.named(fullName{typeSpace(schema), name}, nil)); r != nil && r.Name == name {
		return r
	}
	return nil
}

// EnumOf returns the enum that a type is, or is an array of, and else 0.
func EnumOf(t types.Type) OID {
	for _, oid := range []OID{t.OID, t.OID.Elem()} {
		if oid.IsEnum() {
			return oid
		}
	}
	return 0
}

// Enums lists those that the relation's columns have or its stored SQL names.
func (r *Relation) Enums() []OID {
	oids := slices.Clone(r.NamedEnums)
	for _, column := range r.Columns {
		if oid := EnumOf(column.Type); oid != 0 {
			oids = append(oids, oid)
		}
	}
	return oids
}
