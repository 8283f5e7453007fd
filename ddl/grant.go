package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/rewrite/system"
)

// otherPrivileges are those of objects that a lake does not have.
var otherPrivileges = []string{"execute", "temporary", "temp", "connect", "set", "alter system"}

// With no grant options, nothing depends on a grant, so CASCADE and RESTRICT are alike.
func (e *editor) grant(s *pg.GrantStmt) error {
	if err := only(s, "is_grant", "targtype", "objtype", "objects", "privileges", "grantees", "grantor", "behavior"); err != nil {
		return err
	}
	if s.Grantor != nil {
		grantor, err := e.findRole(s.Grantor)
		if err != nil {
			return err
		}
		if grantor.OID != e.Role.OID {
			return errGrantor
		}
	}
	var targets []catalog.Owned
	for _, name := range s.Objects {
		found, err := e.grantTargets(s, name)
		if err != nil {
			return err
		}
		targets = append(targets, found...)
	}
	grantees, err := e.grantees(s.Grantees)
	if err != nil {
		return err
	}
	privileges, err := readPrivileges(s)
	if err != nil {
		return err
	}
	for _, target := range targets {
		if len(s.Privileges) > 0 && privileges&^target.AllPrivileges()&catalog.Usage != 0 {
			return pgerr.New(pgerr.InvalidGrantOperation, "invalid privilege type USAGE for table")
		}
		if err := e.changeGrants(target, grantees, privileges&target.AllPrivileges(), s.IsGrant); err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) grantTargets(s *pg.GrantStmt, name *pg.Node) ([]catalog.Owned, error) {
	sequences := s.Objtype == pg.ObjectType_OBJECT_SEQUENCE
	if nouns[s.Objtype] == "" || isTypeKind(s.Objtype) {
		kind := strings.ReplaceAll(strings.TrimPrefix(s.Objtype.String(), "OBJECT_"), "_", " ")
		return nil, pgerr.Unsupported("a privilege on a %s", strings.ToLower(kind))
	}
	if table := name.GetRangeVar(); table != nil {
		relation, err := e.existingRelation(table)
		switch {
		case err != nil:
			return nil, err
		case relation.Kind == catalog.KindIndex, relation.Kind == catalog.KindComposite:
			return nil, pgerr.New(pgerr.WrongObjectType, `"%s" is %s`, relation.Name, indefinite(string(relation.Kind)))
		case sequences && relation.Kind != catalog.KindSequence:
			return nil, errNotA(relation, "sequence")
		}
		return []catalog.Owned{relation}, nil
	}
	schemaName := name.GetString_().GetSval()
	schema := e.FindSchema(schemaName)
	switch {
	case system.IsSchema(schemaName):
		return nil, pgerr.Unsupported("a privilege on the system catalogs")
	case schema == nil:
		return nil, errNoSchema(schemaName)
	case s.Objtype == pg.ObjectType_OBJECT_SCHEMA:
		return []catalog.Owned{schema}, nil
	}
	var contents []catalog.Owned
	for _, relation := range e.Catalog.Relations() {
		if relation.Schema == schema.OID && relation.Kind != catalog.KindIndex && relation.Noun() != string(catalog.KindType) && sequences == (relation.Kind == catalog.KindSequence) {
			contents = append(contents, relation)
		}
	}
	return contents, e.RequireOnSchema(schema, catalog.Usage)
}

func (e *editor) grantees(specs []*pg.Node) ([]catalog.OID, error) {
	grantees := make([]catalog.OID, len(specs))
	for i, node := range specs {
		if node.GetRoleSpec().Roletype == pg.RoleSpecType_ROLESPEC_PUBLIC {
			grantees[i] = catalog.Everyone
			continue
		}
		role, err := e.findRole(node.GetRoleSpec())
		if err != nil {
			return nil, err
		}
		grantees[i] = role.OID
	}
	return grantees, nil
}

func readPrivileges(s *pg.GrantStmt) (catalog.Privilege, error) {
	all, noun := new(catalog.Relation).AllPrivileges()|catalog.Usage, "relation"
	switch s.Objtype {
	case pg.ObjectType_OBJECT_SCHEMA:
		all, noun = new(catalog.Schema).AllPrivileges(), "schema"
	case pg.ObjectType_OBJECT_SEQUENCE:
		all, noun = (&catalog.Relation{Kind: catalog.KindSequence}).AllPrivileges(), "sequence"
	}
	if len(s.Privileges) == 0 {
		return all, nil
	}
	var privileges catalog.Privilege
	for _, node := range s.Privileges {
		if err := only(node.GetAccessPriv(), "priv_name"); err != nil {
			return 0, err
		}
		name := node.GetAccessPriv().PrivName
		privilege := catalog.PrivilegeNamed(name)
		if privilege == 0 && !slices.Contains(otherPrivileges, name) {
			return 0, pgerr.New(pgerr.SyntaxError, `unrecognized privilege type "%s"`, name)
		}
		if privilege&all == 0 {
			return 0, pgerr.New(pgerr.InvalidGrantOperation, "invalid privilege type %s for %s", strings.ToUpper(name), noun)
		}
		privileges |= privilege
	}
	return privileges, nil
}

func (e *editor) changeGrants(target catalog.Owned, grantees []catalog.OID, privileges catalog.Privilege, give bool) error {
	switch owns := e.Owns(target.OwnedBy()); {
	case !owns && e.Held(e.Role.OID, target) == 0:
		return denied("permission denied for %s %s", target.Noun(), target.Label())
	case !owns && give:
		e.Notice(pgerr.New(pgerr.PrivilegeNotGranted, `no privileges were granted for "%s"`, target.Label()))
		return nil
	case !owns:
		e.Notice(pgerr.New(pgerr.PrivilegeNotRevoked, `no privileges could be revoked for "%s"`, target.Label()))
		return nil
	}
	if err := e.RequireChange(target); err != nil {
		return err
	}
	e.putGrants(target, regranted(target.ACL(), grantees, privileges, give))
	return nil
}

// regranted returns a copy of grants in which privileges are given or taken. It may have empty entries.
func regranted(grants []catalog.Grant, grantees []catalog.OID, privileges catalog.Privilege, give bool) []catalog.Grant {
	grants = slices.Clone(grants)
	for _, grantee := range grantees {
		i := slices.IndexFunc(grants, func(g catalog.Grant) bool { return g.Role == grantee })
		if i < 0 {
			i, grants = len(grants), append(grants, catalog.Grant{Role: grantee})
		}
		if give {
			grants[i].Privileges |= privileges
		} else {
			grants[i].Privileges &^= privileges
		}
	}
	return grants
}

func (e *editor) putGrants(target catalog.Owned, grants []catalog.Grant) {
	// The owner's entry stays even when empty, since without one the owner holds everything.
	grants = slices.DeleteFunc(grants, func(g catalog.Grant) bool { return g.Privileges == 0 && g.Role != target.OwnedBy() })
	switch object := target.(type) {
	case *catalog.Schema:
		object = new(*object)
		object.Grants = grants
		e.put(object)
	case *catalog.Relation:
		e.edit(object.OID).Grants = grants
	}
}
