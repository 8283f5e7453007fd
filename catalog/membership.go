package catalog

import "slices"

// Membership makes a role a member of the group Role.
type Membership struct {
	Role OID `json:"role"`
	// Admin lets the member grant and revoke the group.
	Admin bool `json:"admin,omitempty"`
	// Inherit gives the member the group's privileges, and none of its attributes or settings.
	Inherit bool `json:"inherit,omitempty"`
	// Set lets the member SET ROLE to the group.
	Set bool `json:"set,omitempty"`
}

// Membership finds the role's direct membership in a group.
func (r *Role) Membership(group OID) (Membership, bool) {
	if i := slices.IndexFunc(r.MemberOf, func(m Membership) bool { return m.Role == group }); i >= 0 {
		return r.MemberOf[i], true
	}
	return Membership{Role: group}, false
}

// Leaving returns a copy of the role that is no direct member of the group.
func (r *Role) Leaving(group OID) *Role {
	role := *r
	role.MemberOf = slices.DeleteFunc(slices.Clone(r.MemberOf), func(m Membership) bool { return m.Role == group })
	return &role
}

// Groups lists a role, and then those that it reaches by the memberships that follow accepts.
func (c *Catalog) Groups(member OID, follow func(Membership) bool) []OID {
	reached := []OID{member}
	for i := 0; i < len(reached); i++ {
		if role := c.Role(reached[i]); role != nil {
			for _, m := range role.MemberOf {
				if !slices.Contains(reached, m.Role) && follow(m) {
					reached = append(reached, m.Role)
				}
			}
		}
	}
	return reached
}
