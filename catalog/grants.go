package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// Owned is a *Schema or a *Relation.
type Owned interface {
	Object
	// Noun and Label are the object's kind and bare name, as messages give them.
	Noun() string
	Label() string
	OwnedBy() OID
	// AllPrivileges is what GRANT ALL gives.
	AllPrivileges() Privilege
	// ACL is Grants with the owner's entry, which holds every privilege unless Grants has one.
	ACL() []Grant
}

// Noun implements Owned.
func (*Schema) Noun() string { return "schema" }

// Label implements Owned.
func (s *Schema) Label() string { return s.Name }

// OwnedBy implements Owned.
func (s *Schema) OwnedBy() OID { return s.Owner }

// AllPrivileges implements Owned.
func (*Schema) AllPrivileges() Privilege { return Usage | Create }

// ACL implements Owned.
func (s *Schema) ACL() []Grant { return withOwner(s, s.Grants) }

// Noun implements Owned.
func (r *Relation) Noun() string {
	if r.Kind == KindSystem {
		return string(KindTable)
	}
	if r.Kind == KindComposite {
		return string(KindType)
	}
	if r.Materialized() {
		return "materialized view"
	}
	return string(cmp.Or(r.Kind, KindTable))
}

// Label implements Owned.
func (r *Relation) Label() string { return r.Name }

// OwnedBy implements Owned.
func (r *Relation) OwnedBy() OID { return r.Owner }

// AllPrivileges implements Owned.
func (r *Relation) AllPrivileges() Privilege {
	if r.Kind == KindSequence {
		return Select | Update | Usage
	}
	return Insert | Select | Update | Delete | Truncate | References | Trigger | Maintain
}

// ACL implements Owned.
func (r *Relation) ACL() []Grant { return withOwner(r, r.Grants) }

func withOwner(object Owned, grants []Grant) []Grant {
	owner := object.OwnedBy()
	if slices.ContainsFunc(grants, func(g Grant) bool { return g.Role == owner }) {
		return grants
	}
	return append([]Grant{{owner, object.AllPrivileges()}}, grants...)
}

// The names and ACL letters of the privileges, by bit.
var privilegeNames = []string{"insert", "select", "update", "delete", "truncate", "references", "trigger", "maintain", "usage", "create"}

const privilegeLetters = "arwdDxtmUC"

// PrivilegeNamed finds a privilege by its SQL name in any case, or returns 0.
func PrivilegeNamed(name string) Privilege {
	if bit := slices.Index(privilegeNames, FoldName(name)); bit >= 0 {
		return 1 << bit
	}
	return 0
}

// Letters spells the privileges as an aclitem does.
func (p Privilege) Letters() string {
	var letters strings.Builder
	for bit, letter := range privilegeLetters {
		if p&(1<<bit) != 0 {
			letters.WriteRune(letter)
		}
	}
	return letters.String()
}
