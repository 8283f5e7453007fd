package integration

import (
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

func TestMaterializedViewsKeepTenantsApart(t *testing.T) {
	t.Parallel()
	g := testenv.StartGateway(t, testenv.GatewayConfig{})
	admin := asAdmin(t, g)
	admin.exec(`CREATE TABLE orders (org text, total int) WITH (tenant_column = org);
		INSERT INTO orders VALUES ('acme', 1), ('acme', 2), ('globex', 40);
		CREATE MATERIALIZED VIEW totals AS SELECT org, sum(total) FROM orders GROUP BY 1;
		CREATE MATERIALIZED VIEW overall AS SELECT sum(total) FROM orders`)
	admin.addTenant("acme_app", "acme", "orders, totals, overall")
	admin.addTenant("globex_app", "globex", "orders, totals")
	admin.exec("CREATE SCHEMA acme AUTHORIZATION acme_app; GRANT MAINTAIN ON totals, overall TO acme_app")
	acme, globex := asRole(t, g, "acme_app"), asRole(t, g, "globex_app")

	acme.gives("TABLE totals", "acme|3")
	acme.refuses("TABLE overall", "42501")
	acme.refuses("REFRESH MATERIALIZED VIEW overall", "42501")
	acme.refuses("REFRESH MATERIALIZED VIEW totals WITH NO DATA", "42501")
	acme.refuses("CREATE MATERIALIZED VIEW public.mine AS TABLE orders", "42501")

	// A tenant refreshes only its own part.
	admin.exec("INSERT INTO orders VALUES ('acme', 4), ('globex', 50)")
	acme.exec("REFRESH MATERIALIZED VIEW totals")
	acme.gives("TABLE totals", "acme|7")
	globex.gives("TABLE totals", "globex|40")

	// Nor does a superuser's refresh widen a tenant's view, whoever owns it.
	acme.exec("CREATE MATERIALIZED VIEW acme.mine AS SELECT sum(total) FROM orders")
	for _, owner := range []string{"acme_app", "admin"} {
		admin.exec("ALTER MATERIALIZED VIEW acme.mine OWNER TO " + owner + "; REFRESH MATERIALIZED VIEW acme.mine")
		admin.gives("TABLE acme.mine", "7")
	}
	admin.exec("ALTER MATERIALIZED VIEW totals OWNER TO acme_app; REFRESH MATERIALIZED VIEW totals")
	globex.gives("TABLE totals", "globex|40")

	admin.exec("ALTER MATERIALIZED VIEW totals OWNER TO admin")
	g.Restart()
	asAdmin(t, g).exec("REFRESH MATERIALIZED VIEW totals")
	asRole(t, g, "globex_app").gives("TABLE totals", "globex|90")
}
