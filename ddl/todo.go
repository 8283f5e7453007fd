// Package ddl applies definitions, roles and grants to the catalog model.
package ddl

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/rewrite"
)

// Env is what a definition needs of its session.
type Env struct {
	// Rewriter also gives the catalog and the role, in its Env.Access.
	Rewriter *rewrite.Rewriter
	NewOID   func() catalog.OID
	// TenantColumn is the column name that scopes a table by default.
	TenantColumn string
	// CheckSetting checks an ordinary setting for ALTER ROLE SET, and returns the text to store.
	CheckSetting func(set *pg.VariableSetStmt) (string, error)
	// Notice sends a NOTICE, or a WARNING for a code of class 01.
	Notice func(*pgerr.Error)
}

// Tag returns the command tag of a statement that Apply handles, and else "".
func Tag(statement *pg.Node) string { panic("todo") }

// Apply returns the catalog as it is after the statement.
func Apply(env *Env, statement *pg.Node) (*catalog.Catalog, error) { panic("todo") }

// CreateTableAs defines the table for CREATE TABLE AS or SELECT INTO. The table is nil if ifNotExists skipped it.
func CreateTableAs(env *Env, into *pg.IntoClause, ifNotExists bool, columns []rewrite.Column) (*catalog.Catalog, *catalog.Relation, error) {
	panic("todo")
}

// NewAdmin returns the first superuser.
func NewAdmin(password string) (*catalog.Role, error) { panic("todo") }
