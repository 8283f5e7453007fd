package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
)

func (e *editor) alterRelation(s *pg.AlterTableStmt) error {
	found, missing, err := e.findRelation(s.Relation)
	switch {
	case err != nil:
		return err
	case missing != nil && s.MissingOk:
		return e.skip(true, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, s.Relation.Relname))
	case missing != nil:
		return missing
	}
	if err := e.requireOwner(found); err != nil {
		return err
	}
	if s.Objtype == pg.ObjectType_OBJECT_VIEW && found.Kind != catalog.KindView {
		return errNotA(found, "view")
	}
	relation := *found
	for _, command := range s.Cmds {
		if err := e.alter(&relation, command.GetAlterTableCmd()); err != nil {
			return err
		}
	}
	e.put(&relation)
	return nil
}

func (e *editor) alter(relation *catalog.Relation, command *pg.AlterTableCmd) error {
	if command.Subtype == pg.AlterTableType_AT_ChangeOwner {
		return e.changeOwner(relation, command.Newowner)
	}
	if relation.Kind == catalog.KindTable {
		switch command.Subtype {
		case pg.AlterTableType_AT_SetRelOptions:
			return e.setOptions(relation, command.Def.GetList().GetItems())
		case pg.AlterTableType_AT_ResetRelOptions:
			return resetOptions(relation, command.Def.GetList().GetItems())
		case pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_SetUnLogged, pg.AlterTableType_AT_SetTableSpace:
			return nil // storage tuning
		}
	}
	return pgerr.Unsupported("this form of ALTER %s", strings.ToUpper(relation.Noun())).
		WithHint("A table or view can change its owner, and a table its options tenant_column and shared.")
}

func (e *editor) setOptions(table *catalog.Relation, list []*pg.Node) error {
	options, err := readOptions(list)
	if err != nil {
		return err
	}
	// Either option would hand rows that a tenant wrote to other tenants.
	if options != (tableOptions{}) && e.Acting() != "" {
		return denied("permission denied for table %s", table.Name).
			WithHint("A session with a tenant cannot change a table's %s or %s.", tenantColumnOption, sharedOption)
	}
	return options.apply(table)
}

func resetOptions(table *catalog.Relation, list []*pg.Node) error {
	for _, node := range list {
		switch option := node.GetDefElem(); {
		case option.Arg != nil:
			return pgerr.New(pgerr.SyntaxError, "RESET must not include values for parameters")
		case option.Defnamespace != "":
		case option.Defname == tenantColumnOption && table.TenantColumn != "":
			return errScoped(table, "lose its tenant column")
		case option.Defname == sharedOption:
			table.Shared = false
		}
	}
	return nil
}

func (e *editor) changeOwner(relation *catalog.Relation, spec *pg.RoleSpec) error {
	owner, err := e.findRole(spec)
	switch {
	case err != nil || owner.OID == relation.Owner:
		return err
	case !e.Role.Superuser:
		return denied(`must be able to SET ROLE "%s"`, owner.Name)
	}
	if len(relation.Grants) > 0 {
		var grants []catalog.Grant
		for _, grant := range relation.ACL() {
			if grant.Role == relation.Owner {
				grant.Role = owner.OID
			}
			if i := slices.IndexFunc(grants, func(g catalog.Grant) bool { return g.Role == grant.Role }); i >= 0 {
				grants[i].Privileges |= grant.Privileges
			} else {
				grants = append(grants, grant)
			}
		}
		relation.Grants = grants
	}
	relation.Owner = owner.OID
	return nil
}
