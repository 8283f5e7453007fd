// Package tenant decides who may see and do what.
package tenant

import "github.com/lakegate/lakegate/catalog"

// The settings that bind a role to tenants.
const (
	TenantSetting  = "lakegate.tenant"
	TenantsSetting = "lakegate.tenants"
)

// Access is one statement's view of the catalog.
type Access struct {
	Catalog *catalog.Catalog
	// Role is current_user and Login is session_user.
	Role, Login *catalog.Role
	// Tenant is the session's tenant, or empty if it has chosen none.
	Tenant string
	// SearchPath is the parsed setting, which may hold "$user".
	SearchPath []string
}

// CheckChoice refuses a tenant that the role may not act as.
func CheckChoice(role *catalog.Role, tenant string) error { panic("todo") }

// FindRelation resolves a name, through the search path if schema is empty. It knows nothing of
// pg_catalog. It returns nil for what is missing or hidden, and 42501 for a schema without USAGE.
func (a *Access) FindRelation(schema, name string) (*catalog.Relation, error) { panic("todo") }

// Path lists the schemas of the search path that exist and can be used.
func (a *Access) Path() []*catalog.Schema { panic("todo") }

// Require checks that a role holds a privilege on a relation: the current role, or the owner of a view.
func (a *Access) Require(role catalog.OID, relation *catalog.Relation, privilege catalog.Privilege) error {
	panic("todo")
}

// Scope returns the rows of a table that the session may read or write, whatever its privileges.
func (a *Access) Scope(table *catalog.Relation, write bool) (catalog.Scope, error) { panic("todo") }

// RequireFiles refuses all but superusers who have chosen no tenant.
func (a *Access) RequireFiles() error { panic("todo") }

// NewVerifier returns the SCRAM-SHA-256 secret to store for a password.
func NewVerifier(password string) (string, error) { panic("todo") }

// Verifier is a parsed SCRAM-SHA-256 secret.
type Verifier struct {
	Iterations                 int
	Salt, StoredKey, ServerKey []byte
}

// ParseVerifier reads a stored secret.
func ParseVerifier(stored string) (Verifier, bool) { panic("todo") }
