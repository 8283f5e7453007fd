package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/tenant"
)

// membershipOptions holds those of admin, inherit and set that a statement names.
type membershipOptions map[string]bool

func (o membershipOptions) apply(m catalog.Membership) catalog.Membership {
	fields := map[string]*bool{"admin": &m.Admin, "inherit": &m.Inherit, "set": &m.Set}
	for name, on := range o {
		*fields[name] = on
	}
	return m
}

func readMembershipOptions(nodes []*pg.Node) (membershipOptions, error) {
	options := membershipOptions{}
	for _, node := range nodes {
		option := node.GetDefElem()
		if !slices.Contains([]string{"admin", "inherit", "set"}, option.Defname) {
			return nil, pgerr.New(pgerr.SyntaxError, `unrecognized role option "%s"`, option.Defname).At(option.Location)
		}
		options[option.Defname] = option.Arg.GetBoolean().GetBoolval()
	}
	return options, nil
}

// A membership has no grantor, so nothing depends on one, and CASCADE and RESTRICT are alike.
func (e *editor) grantRoles(s *pg.GrantRoleStmt) error {
	options, err := readMembershipOptions(s.Opt)
	if err != nil {
		return err
	}
	if s.Grantor != nil {
		grantor, err := e.findRole(s.Grantor)
		if err != nil {
			return err
		}
		if grantor.OID != e.Role.OID && (grantor.OID != catalog.AdminRole || !e.Role.Superuser) {
			return errGrantor
		}
	}
	for _, node := range s.GrantedRoles {
		named := node.GetAccessPriv()
		if len(named.Cols) > 0 {
			return pgerr.New(pgerr.InvalidGrantOperation, "column names cannot be included in GRANT/REVOKE ROLE")
		}
		group, err := e.findGroup(&pg.RoleSpec{Roletype: pg.RoleSpecType_ROLESPEC_CSTRING, Rolename: named.PrivName})
		if err != nil {
			return err
		}
		if err := e.changeMembers(group, s.GranteeRoles, options, s.IsGrant); err != nil {
			return err
		}
	}
	return nil
}

var errGrantor = pgerr.New(pgerr.FeatureNotSupported, "grantor must be current user")

func (e *editor) findGroup(spec *pg.RoleSpec) (*catalog.Role, error) {
	if hasSystemPrefix(spec.Rolename) {
		return nil, pgerr.Unsupported("membership in a predefined role").WithHint("Grant privileges to a role of your own.")
	}
	return e.findRole(spec)
}

// joinGroups carries out the IN ROLE, ROLE and ADMIN clauses of CREATE ROLE.
func (e *editor) joinGroups(role *catalog.Role, option *pg.DefElem) error {
	named := option.Arg.GetList().GetItems()
	switch option.Defname {
	case "rolemembers":
		return e.changeMembers(role, named, nil, true)
	case "adminmembers":
		return e.changeMembers(role, named, membershipOptions{"admin": true}, true)
	case "addroleto":
		for _, node := range named {
			group, err := e.findGroup(node.GetRoleSpec())
			if err == nil {
				err = e.addMember(group, e.Catalog.Role(role.OID), nil)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *editor) changeMembers(group *catalog.Role, members []*pg.Node, options membershipOptions, give bool) error {
	verb, change := "revoke", e.removeMember
	if give {
		verb, change = "grant", e.addMember
	}
	refusal := denied(`permission denied to %s role "%s"`, verb, group.Name)
	for _, node := range members {
		member, err := e.findRole(node.GetRoleSpec())
		switch {
		case err != nil:
			return err
		case group.Superuser && !e.Role.Superuser:
			return refusal.WithDetail("Only roles with the SUPERUSER attribute may %s roles with the SUPERUSER attribute.", verb)
		case !e.Administers(e.Role.OID, group.OID):
			return refusal.WithDetail(`Only roles with the ADMIN option on role "%s" may %s this role.`, group.Name, verb)
		case !e.Keeps(group) || !e.Keeps(member):
			return refusal.WithHint("A session with a tenant changes memberships only among that tenant's own roles.")
		}
		if err := change(group, member, options); err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) addMember(group, member *catalog.Role, options membershipOptions) error {
	if slices.Contains(e.Catalog.Groups(group.OID, func(catalog.Membership) bool { return true }), member.OID) {
		return pgerr.New(pgerr.InvalidGrantOperation, `role "%s" is a member of role "%s"`, group.Name, member.Name)
	}
	if err := checkSameTenant(group, member); err != nil {
		return err
	}
	old, exists := member.Membership(group.OID)
	if !exists {
		old.Inherit, old.Set = !member.NoInherit, true
	} else if options.apply(old) == old {
		e.Notice(pgerr.New(pgerr.SuccessfulCompletion, `role "%s" has already been granted membership in role "%s" by role "%s"`,
			member.Name, group.Name, e.Catalog.Role(catalog.AdminRole).Name))
	}
	e.putMembership(member, options.apply(old))
	return nil
}

func (e *editor) putMembership(member *catalog.Role, m catalog.Membership) {
	member = member.Leaving(m.Role)
	member.MemberOf = append(member.MemberOf, m)
	e.put(member)
}

func (e *editor) removeMember(group, member *catalog.Role, options membershipOptions) error {
	switch old, exists := member.Membership(group.OID); {
	case !exists:
		e.Notice(pgerr.New(pgerr.Warning, `role "%s" has not been granted membership in role "%s" by role "%s"`,
			member.Name, group.Name, e.Catalog.Role(catalog.AdminRole).Name))
	case len(options) > 0:
		e.putMembership(member, options.apply(old))
	default:
		e.put(member.Leaving(group.OID))
	}
	return nil
}

// checkSameTenant refuses a membership that package tenant would never follow.
func checkSameTenant(group, member *catalog.Role) error {
	if a, b := tenant.Of(group), tenant.Of(member); a != "" && b != "" && a != b {
		return pgerr.New(pgerr.InvalidGrantOperation, `role "%s" cannot be a member of role "%s", which is another tenant's`, member.Name, group.Name).
			WithHint("Grant both a role that is no tenant's.")
	}
	return nil
}

// checkMemberships holds a role's new tenant against its groups and its members.
func (e *editor) checkMemberships(role *catalog.Role) (err error) {
	for _, other := range e.Catalog.Roles() {
		if _, joined := role.Membership(other.OID); joined && err == nil {
			err = checkSameTenant(other, role)
		}
		if _, joined := other.Membership(role.OID); joined && err == nil {
			err = checkSameTenant(role, other)
		}
	}
	return err
}

// disband ends every membership in a group.
func (e *editor) disband(group catalog.OID) {
	for _, member := range e.Catalog.Roles() {
		if _, joined := member.Membership(group); joined {
			e.put(member.Leaving(group))
		}
	}
}
