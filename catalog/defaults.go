package catalog

import "slices"

// KindSchema stands for schemas among the kinds of object that have default privileges.
const KindSchema Kind = "schema"

// DefaultGrants are given on each new object of a kind that Role makes. KindTable covers views.
// Those in a Role replace the built-in ones, and those in a Schema add to them.
type DefaultGrants struct {
	Role   OID     `json:"role"`
	Kind   Kind    `json:"kind"`
	Grants []Grant `json:"grants"`
}

// Blank returns an object of the kind, with its built-in privileges.
func (d DefaultGrants) Blank() Owned {
	if d.Kind == KindSchema {
		return &Schema{Owner: d.Role}
	}
	return &Relation{Owner: d.Role, Kind: d.Kind}
}

// Mentions reports whether a role is the maker or a grantee.
func (d DefaultGrants) Mentions(role OID) bool {
	return d.Role == role || slices.ContainsFunc(d.Grants, func(g Grant) bool { return g.Role == role })
}

// DefaultsOf returns those that a role or a schema holds.
func DefaultsOf(holder Object) []DefaultGrants {
	switch o := holder.(type) {
	case *Role:
		return o.Defaults
	case *Schema:
		return o.Defaults
	}
	return nil
}
