package ddl

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
)

// reservedSchemas says why each of these names is taken.
var reservedSchemas = map[string]string{
	"main":               `It is the lake's own name for the schema "public".`,
	"information_schema": "It is the name of a system schema.",
}

func (e *editor) createSchema(s *pg.CreateSchemaStmt) error {
	if err := only(s, "schemaname", "authrole", "if_not_exists"); err != nil {
		return err
	}
	owner := e.Role
	if s.Authrole != nil {
		var err error
		if owner, err = e.findRole(s.Authrole); err != nil {
			return err
		}
	}
	// This comes before any look at the name, which may be that of a hidden schema.
	if !e.IsAdmin() {
		return e.explainTenant(denied("permission denied for database %s", e.Rewriter.Env.Database))
	}
	name := cmp.Or(s.Schemaname, owner.Name)
	reason := reservedSchemas[catalog.FoldName(name)]
	if hasSystemPrefix(name) {
		reason = `The prefix "pg_" is reserved for system schemas.`
	}
	switch existing := e.Catalog.SchemaNamed(name); {
	case reason != "":
		return pgerr.New(pgerr.ReservedName, `unacceptable schema name "%s"`, name).WithDetail("%s", reason)
	case existing != nil && existing.Name == name:
		return e.skip(s.IfNotExists, pgerr.New(pgerr.DuplicateSchema, `schema "%s" already exists`, name))
	case existing != nil:
		return errCaseClash(pgerr.DuplicateSchema, "schema", name, existing.Name)
	}
	if err := catalog.CheckText(name); err != nil {
		return err
	}
	e.put(&catalog.Schema{OID: e.NewOID(), Name: name, Owner: owner.OID})
	return nil
}

// explainTenant tells a superuser that the refusal comes from the tenant it has chosen.
func (e *editor) explainTenant(refusal *pgerr.Error) error {
	if e.Role.Superuser {
		return denied("%s", refusal.Message).WithHint("A superuser can do this only in a session with no tenant.")
	}
	return refusal
}
