package tenant

import "github.com/lakegate/lakegate/catalog"

// Scope returns the rows of a table that the session may read or write, whatever its privileges.
//
// With a tenant, the only rows that can be written are those that no other tenant can read.
// So a service account cannot carry rows between tenants, even in a table that it owns.
func (a *Access) Scope(table *catalog.Relation, write bool) (catalog.Scope, error) {
	if err := a.CheckActing(); err != nil {
		return catalog.Scope{}, err
	}
	tenant, scoped := a.Acting(), table.TenantColumn != ""
	var hint string
	switch {
	case !a.Sees(table):
		return catalog.Scope{}, errHidden
	case table.Kind == catalog.KindView && (write || !a.IsAdmin()):
		return catalog.Scope{}, denied("permission denied for view %s", table.Name).
			WithHint("A view that DuckDB made can only be read, and only by a superuser who has chosen no tenant.")
	case table.Kind == catalog.KindSystem && write:
		hint = "System catalogs cannot be written."
	case table.Kind == catalog.KindSystem, a.SeesAll(), tenant == "" && !scoped:
		return catalog.Scope{All: true}, nil
	case tenant == "":
		hint = "The table is scoped by tenant, and the session has none. Set " + TenantSetting + " first."
	case scoped:
		return catalog.Scope{Tenant: tenant}, nil
	case table.Shared && write:
		hint = "A tenant cannot write to a shared table."
	case table.Shared, a.AtHome(a.Catalog.Schema(table.Schema)):
		return catalog.Scope{All: true}, nil
	default:
		hint = "The table is neither scoped nor shared. Its owner can use ALTER TABLE ... SET (tenant_column = '...') or SET (shared = true)."
	}
	return catalog.Scope{}, denied("permission denied for table %s", table.Name).WithHint("%s", hint)
}
