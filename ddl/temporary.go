package ddl

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/tenant"
)

const temporary = "t" // as a RangeVar's persistence

// temporarySchema returns the schema for the temporary objects of the session's tenant, which is made at its first use.
func (e *editor) temporarySchema() *catalog.Schema {
	if schema := e.FindSchema(tenant.TempAlias); schema != nil {
		return schema
	}
	schema := &catalog.Schema{
		OID: e.NewOID(true), Name: e.TempName(), Owner: catalog.AdminRole, Tenant: e.Acting(),
		Grants: []catalog.Grant{{Role: catalog.Everyone, Privileges: catalog.Usage | catalog.Create}},
	}
	e.put(schema)
	return schema
}

func setOnCommit(table *catalog.Relation, action pg.OnCommitAction) error {
	switch {
	case action == pg.OnCommitAction_ONCOMMIT_NOOP:
	case !table.Temporary():
		return pgerr.New(pgerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	case action == pg.OnCommitAction_ONCOMMIT_DELETE_ROWS:
		table.OnCommit = catalog.DeleteRows
	case action == pg.OnCommitAction_ONCOMMIT_DROP:
		table.OnCommit = catalog.DropTable
	}
	return nil
}

// DropTemporary returns c without the temporary relations that doomed picks, and without all that depends on them.
func DropTemporary(c *catalog.Catalog, doomed func(*catalog.Relation) bool) *catalog.Catalog {
	var targets []part
	for _, object := range c.Temporaries() {
		if relation, ok := object.(*catalog.Relation); ok && relation.Parent() == 0 && doomed(relation) {
			targets = append(targets, part{relation: relation.OID})
		}
	}
	if len(targets) == 0 {
		return c
	}
	e := &editor{Access: tenant.Access{Catalog: c}, edited: map[catalog.OID]*catalog.Relation{}}
	e.removeAll(targets, findDependents(c, targets))
	return e.Catalog
}

func readsTemporary(view *catalog.View) bool {
	for _, oid := range view.Reads {
		if catalog.IsTemporary(oid) {
			return true
		}
	}
	return false
}
