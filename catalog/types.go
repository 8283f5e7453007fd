package catalog

import (
	"cmp"
	"slices"

	"github.com/lakegate/lakegate/internal/types"
)

// Types are owned, moved and dropped as relations are, but have no rows.
const (
	// KindType is an enum or a domain. Their names are in a space of their own.
	KindType Kind = "type"
	// KindComposite is a relation that is there only for the type of its rows.
	KindComposite Kind = "composite type"
)

// DomainValue names a domain's one column, which has its base type, its default and its NOT NULL, and which its checks read.
const DomainValue = "value"

func typeSpace(schema OID) space { return space(schema) + 1<<32 }

// IsDomain reports whether the relation is a domain.
func (r *Relation) IsDomain() bool { return r.Kind == KindType && len(r.Columns) > 0 }

// TypeOID is the type that the relation is, or that its rows have. It is 0 if there is none.
func (r *Relation) TypeOID() OID {
	switch r.Kind {
	case KindType:
		return r.OID
	case KindTable, KindView, KindComposite:
		return r.OID.RowType()
	}
	return 0
}

// RowType is the type of the relation's rows.
func (r *Relation) RowType() types.Type {
	fields := make([]types.Field, len(r.Columns))
	for i, column := range r.Columns {
		fields[i] = types.Field{Name: column.Name, Type: column.Type}
	}
	t := types.RecordOf(fields)
	t.Row = r.TypeOID()
	return t
}

// Type finds what defines a user's type, or the elements of such an array.
func (c *Catalog) Type(oid OID) *Relation {
	if r := c.Relation(oid.Definer()); r != nil && (r.TypeOID() == oid || r.TypeOID().Array() == oid) {
		return r
	}
	return nil
}

// Enum is Type for an enum alone.
func (c *Catalog) Enum(oid OID) *Relation {
	if r := c.Type(oid); r != nil && r.Kind == KindType && !r.IsDomain() {
		return r
	}
	return nil
}

// TypeNamed finds what defines a type, by its exact name.
func (c *Catalog) TypeNamed(schema OID, name string) *Relation {
	for _, in := range []space{typeSpace(schema), space(schema)} {
		if r := as[*Relation](c.named(fullName{in, name}, nil)); r != nil && r.Name == name && r.TypeOID() != 0 {
			return r
		}
	}
	return nil
}

// TypeOID is the type that the column was declared with.
func (c Column) TypeOID() OID { return cmp.Or(c.Domain, c.Type.Identity()) }

// Types lists what defines the types that the relation's columns have or its stored SQL names.
func (r *Relation) Types() []OID {
	oids := slices.Clone(r.NamedTypes)
	for _, column := range r.Columns {
		if oid := column.TypeOID().Definer(); oid != 0 {
			oids = append(oids, oid)
		}
	}
	return oids
}

// Uses reports whether a column's values are of the type that a relation defines, or have such parts.
func (c *Catalog) Uses(column Column, definer OID) bool {
	seen := map[OID]bool{} // views that were replaced can have each other's row types
	var uses func(Column) bool
	uses = func(column Column) bool {
		r := c.Type(column.TypeOID())
		if r == nil || seen[r.OID] {
			return false
		}
		seen[r.OID] = true
		return r.OID == definer || slices.ContainsFunc(r.Columns, uses)
	}
	return uses(column)
}
