package catalog

import "github.com/lakegate/lakegate/internal/types"

// Catalog is an immutable set of objects. Look-ups return nil for what is missing,
// and match the names of schemas and relations exactly, then without case.
type Catalog struct{}

// New returns a catalog of the objects.
func New(objects ...Object) *Catalog { panic("todo") }

// With returns a catalog in which the objects are added, or replace those of the same OID.
func (c *Catalog) With(objects ...Object) *Catalog { panic("todo") }

// Without returns a catalog that lacks the objects.
func (c *Catalog) Without(oids ...OID) *Catalog { panic("todo") }

// Object finds an object of any kind.
func (c *Catalog) Object(oid OID) Object { panic("todo") }

// Schema finds a schema.
func (c *Catalog) Schema(oid OID) *Schema { panic("todo") }

// Relation finds a relation.
func (c *Catalog) Relation(oid OID) *Relation { panic("todo") }

// Role finds a role.
func (c *Catalog) Role(oid OID) *Role { panic("todo") }

// SchemaNamed finds a schema.
func (c *Catalog) SchemaNamed(name string) *Schema { panic("todo") }

// RelationNamed finds a relation.
func (c *Catalog) RelationNamed(schema OID, name string) *Relation { panic("todo") }

// RoleNamed finds a role.
func (c *Catalog) RoleNamed(name string) *Role { panic("todo") }

// Schemas lists in OID order.
func (c *Catalog) Schemas() []*Schema { panic("todo") }

// Relations lists in OID order.
func (c *Catalog) Relations() []*Relation { panic("todo") }

// Roles lists in OID order.
func (c *Catalog) Roles() []*Role { panic("todo") }

// Change is a creation (Before is nil), a drop (After is nil) or an alteration.
type Change struct{ Before, After Object }

// Diff lists the net changes that lead from base to c, in OID order.
func (c *Catalog) Diff(base *Catalog) []Change { panic("todo") }

// Apply replays changes that were made against an older catalog. It fails with 40001 if an object was
// changed meanwhile, or if the result would have a duplicate name or OID or a dangling reference.
func (c *Catalog) Apply(changes []Change) (*Catalog, error) { panic("todo") }

// ColumnIndex finds a column exactly, then without case, or returns -1.
func (r *Relation) ColumnIndex(name string) int { panic("todo") }

// TenantIndex is the position of the tenant column, or -1.
func (r *Relation) TenantIndex() int { panic("todo") }

// CheckTenantID refuses what cannot be a tenant's id.
func CheckTenantID(id string) error { panic("todo") }

// CanHoldTenant reports whether a column of the type can scope a table.
func CanHoldTenant(t types.Type) bool { panic("todo") }

// TenantValue is a tenant's id as a value of a tenant column. It is false if the id is
// not the canonical spelling of such a value, so that no row is that tenant's.
func TenantValue(id string, t types.Type) (types.Value, bool) { panic("todo") }

// CheckText refuses, by name, the strings that corrupt a DuckLake when stored.
func CheckText(text string) error { panic("todo") }
