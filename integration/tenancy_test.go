package integration

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/internal/testenv"
)

//go:embed testdata/tenancy.sql
var tenancySetup string

const (
	denied   = "42501"
	orderIDs = "SELECT id FROM orders ORDER BY id"
)

func startTenancy(t *testing.T) (*testenv.Gateway, client) {
	t.Parallel()
	g := testenv.StartGateway(t, testenv.GatewayConfig{})
	admin := asAdmin(t, g)
	admin.exec(tenancySetup)
	return g, admin
}

func TestTenantReadsItsOwnRows(t *testing.T) {
	g, admin := startTenancy(t)
	acme := asRole(t, g, "acme_app")
	acme.gives(orderIDs, "1, 2")
	asRole(t, g, "globex_app").gives(orderIDs, "3")
	acme.gives("SELECT count(*) FROM orders WHERE tenant_id <> 'acme' OR tenant_id IS NULL", "0")
	acme.gives("SELECT sum(total) FROM all_orders", "30.00")
	acme.gives("COPY orders (tenant_id) TO STDOUT", "acme, acme")
	acme.gives("SELECT count(*) FROM clicks", "0")
	acme.gives("SELECT count(*) FROM countries", "2")

	admin.exec("CREATE TABLE sums AS SELECT tenant_id, sum(total)::int FROM orders GROUP BY 1; GRANT SELECT ON sums TO acme_app")
	acme.gives("TABLE sums", "acme|30")
	admin.exec("CREATE TABLE renamed AS SELECT tenant_id AS customer FROM orders; GRANT SELECT ON renamed TO acme_app")
	acme.gives("TABLE renamed", "acme, acme")
	admin.exec("CREATE TABLE legacy AS SELECT lower(tenant_id) AS customer, id FROM orders; GRANT SELECT ON legacy TO acme_app")
	acme.refuses("TABLE legacy", denied)
	admin.exec("ALTER TABLE legacy SET (tenant_column = 'customer')")
	acme.gives("SELECT id FROM legacy ORDER BY id", "1, 2")
}

func TestTenantNeedsPrivilegesAndScope(t *testing.T) {
	g, admin := startTenancy(t)
	acme := asRole(t, g, "acme_app")
	if acme.refuses("TABLE private", denied).Hint == "" {
		t.Error("a table that is neither scoped nor shared is refused without a hint")
	}
	for _, sql := range []string{
		"TABLE ungranted", "TABLE private_notes", "COPY private TO STDOUT", "SELECT 1 WHERE EXISTS (TABLE private)",
		"INSERT INTO private VALUES ('x')", "INSERT INTO countries VALUES ('FR')", "COPY countries FROM STDIN",
		"CREATE TABLE mine (id int)", "CREATE TABLE loot AS TABLE orders", "CREATE VIEW mine AS TABLE orders", "CREATE SCHEMA mine",
		"DROP TABLE orders", "DROP VIEW all_orders", "ALTER TABLE private SET (shared = true)",
		"CREATE ROLE accomplice", "ALTER ROLE acme_app SUPERUSER", "ALTER ROLE acme_app BYPASSRLS",
		"ALTER ROLE acme_app SET lakegate.tenant = 'globex'", "ALTER ROLE acme_app SET lakegate.tenants = '*'",
		"ALTER ROLE acme_app RESET lakegate.tenant",
	} {
		acme.refuses(sql, denied)
	}
	admin.refuses("ALTER TABLE orders SET (shared = true)", "0A", "22", "42", "55")
	admin.refuses("ALTER TABLE clicks RESET (tenant_column)", "0A", "22", "42", "55")

	admin.exec("REVOKE SELECT ON orders FROM acme_app")
	acme.refuses(orderIDs, denied)
	admin.exec("CREATE SCHEMA reports; CREATE TABLE reports.days AS TABLE orders; GRANT SELECT ON reports.days TO acme_app")
	acme.refuses("TABLE reports.days", denied)
	admin.exec("GRANT USAGE ON SCHEMA reports TO acme_app")
	acme.gives("SELECT count(*) FROM reports.days", "2")
}

func TestTenantWritesItsOwnRows(t *testing.T) {
	g, admin := startTenancy(t)
	acme := asRole(t, g, "acme_app")
	acme.exec("INSERT INTO orders (id) VALUES (10); INSERT INTO orders VALUES (NULL, 11), ('acme', 12)")
	must(t, acme.copyIn("COPY orders (id) FROM STDIN", "13\n"))
	must(t, acme.copyIn("COPY orders (tenant_id, id) FROM STDIN", "\\N\t14\nacme\t15\n"))

	acme.refuses("INSERT INTO orders VALUES ('acme', 20), ('globex', 21)", denied)
	acme.refuses("INSERT INTO orders SELECT 'glo' || 'bex', id FROM orders", denied)
	acme.refuses("INSERT INTO orders VALUES ('ACME', 22)", denied)
	acme.refuses("INSERT INTO orders VALUES ('acme ', 23)", denied)
	acme.refuses("INSERT INTO clicks VALUES (1, '/planted')", denied)
	acme.failed("COPY of another tenant's row", acme.copyIn("COPY orders (tenant_id, id) FROM STDIN", "acme\t24\nglobex\t25\n"), denied)
	admin.refuses("INSERT INTO orders (id) VALUES (26)", "23502")
	admin.gives("SELECT tenant_id, count(*), max(id) FROM orders WHERE id >= 10 GROUP BY 1", "acme|6|15")
}

func TestLoginTenantIsFinal(t *testing.T) {
	g, _ := startTenancy(t)
	login := func(role, tenant string) string { return withTenant(g.URL(role, password), tenant) }
	for _, c := range []client{asRole(t, g, "acme_app"), {t, dial(t, login("api", "acme"))}} {
		for _, sql := range []string{
			"SET lakegate.tenant = 'globex'", "SET LOCAL lakegate.tenant = 'globex'", `SET "LakeGate"."Tenant" = 'globex'`,
			"SELECT set_config('lakegate.tenant', 'globex', false)", "SET lakegate.tenant = ''", "SET lakegate.tenants = '*'",
			"RESET lakegate.tenant", "SET lakegate.tenant TO DEFAULT", "RESET ALL", "DISCARD ALL",
			"SET ROLE globex_app", "SET ROLE admin", "SET SESSION AUTHORIZATION admin", "SET row_security = off",
		} {
			// Whether the statement is refused or has no effect, the tenant stays.
			if rows, err := c.try(sql + "; " + orderIDs); err == nil && rows != "1, 2" {
				t.Errorf("after %s, the orders are %s", sql, rows)
			}
			_, _ = c.try(sql)
			c.gives(orderIDs, "1, 2")
		}
		c.refuses("SET lakegate.tenant = 'globex'", denied)
	}
	for _, address := range []string{login("acme_app", "globex"), login("api", "initech"), login("drifter", "acme")} {
		if _, err := pgconn.Connect(t.Context(), address); sqlState(err) != denied {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestServiceAccountChoosesItsTenant(t *testing.T) {
	g, _ := startTenancy(t)
	api := asRole(t, g, "api")
	api.refuses(orderIDs, denied)
	api.gives("SELECT count(*) FROM countries", "2")
	api.refuses("SET lakegate.tenant = 'initech'", denied)
	api.refuses("SET lakegate.tenant = 'acme,globex'", denied, "22023")
	api.gives("BEGIN; SET LOCAL lakegate.tenant = 'acme'; "+orderIDs, "1, 2")
	api.gives("INSERT INTO orders (id) VALUES (10); SET LOCAL lakegate.tenant = 'globex'; "+orderIDs, "3")
	api.exec("COMMIT")
	api.refuses(orderIDs, denied)

	// A prepared statement follows the session's tenant.
	_, err := api.conn.Prepare(t.Context(), "newest", "SELECT max(id) FROM orders", nil)
	must(t, err)
	for tenant, want := range map[string]string{"acme": "10", "globex": "3"} {
		api.exec("SELECT set_config('lakegate.tenant', $1, false)", tenant)
		result := api.conn.ExecPrepared(t.Context(), "newest", nil, nil, nil).Read()
		if result.Err != nil || string(result.Rows[0][0]) != want {
			t.Errorf("%s gets %q, %v", tenant, result.Rows, result.Err)
		}
	}
	api.exec("SET lakegate.tenant = 'acme'")
	api.refuses("SELECT set_config('lakegate.tenant', 'globex', false), id FROM orders", "0A", "25", "42", "55")
	api.gives(orderIDs, "1, 2, 10")
	api.exec("RESET lakegate.tenant")
	api.refuses(orderIDs, denied)

	drifter := asRole(t, g, "drifter")
	drifter.refuses(orderIDs, denied)
	drifter.refuses("INSERT INTO orders VALUES ('acme', 11)", denied)
	drifter.refuses("SET lakegate.tenant = 'acme'", denied)
}

func TestSuperuserSeesAllUntilItChooses(t *testing.T) {
	g, admin := startTenancy(t)
	for _, c := range []client{admin, asRole(t, g, "auditor")} {
		c.gives(orderIDs, "1, 2, 3, 4, 5")
		c.gives("SET lakegate.tenant = 'globex'; "+orderIDs, "3")
		c.refuses("INSERT INTO orders VALUES ('acme', 10)", denied)
		c.gives("RESET lakegate.tenant; "+orderIDs, "1, 2, 3, 4, 5")
	}
	admin.gives("SET ROLE acme_app; "+orderIDs, "1, 2")
	admin.gives("RESET ROLE; "+orderIDs, "1, 2, 3, 4, 5")
}

func TestTenantIDs(t *testing.T) {
	g, admin := startTenancy(t)
	api := asRole(t, g, "any_api")
	for _, bad := range []string{"*", "NULL", "null", "__HIVE_DEFAULT_PARTITION__", "a,b", strings.Repeat("é", 33)} {
		api.refuses("SET lakegate.tenant = "+literal(bad), "22")
		admin.refuses("ALTER ROLE drifter SET lakegate.tenant = "+literal(bad), "22")
		admin.refuses("INSERT INTO orders VALUES ("+literal(bad)+", 0)", "22", "23")
	}
	for tenant, want := range map[string]string{"1": "/one", "01": "", "+1": "", " 1": "", "1.0": "", "99999999999": ""} {
		api.gives("SET lakegate.tenant = "+literal(tenant)+"; SELECT url FROM clicks", want)
	}

	// Each of these means something to SQL, to a path or to Hive's folder names.
	odd := []string{"o'brien", "x' OR '1'='1", "ACME", "acme ", "../up", "a/b", "a%2Fb", "a=b", "a*", "..", "日本語", `back\slash`, strings.Repeat("é", 32)}
	for _, tenant := range odd {
		api.exec("SET lakegate.tenant = " + literal(tenant) + "; INSERT INTO orders (id) VALUES (100)")
	}
	g.Restart()
	api = asRole(t, g, "any_api")
	for _, tenant := range odd {
		api.gives("SET lakegate.tenant = "+literal(tenant)+"; SELECT tenant_id, id FROM orders", tenant+"|100")
	}
}

func TestTenantSchemaIsPrivate(t *testing.T) {
	g, admin := startTenancy(t)
	admin.exec("CREATE SCHEMA acme AUTHORIZATION acme_app")
	acme, globex := asRole(t, g, "acme_app"), asRole(t, g, "globex_app")
	acme.exec("CREATE TABLE acme.plans AS SELECT id FROM orders; CREATE VIEW acme.latest AS SELECT max(id) FROM orders")
	acme.gives("SELECT count(*), max(max) FROM acme.plans, acme.latest", "2|2")
	_, _ = acme.try("GRANT USAGE ON SCHEMA acme TO PUBLIC; GRANT SELECT ON acme.plans TO PUBLIC") // Even so, nobody else sees it.

	if hidden, missing := globex.refuses("TABLE acme.plans", "42", "3F"), globex.refuses("TABLE none.plans", "42", "3F"); hidden.Code != missing.Code {
		t.Errorf("a hidden schema gives %s, and a missing one %s", hidden.Code, missing.Code)
	}
	const names = "SELECT nspname FROM pg_namespace UNION ALL SELECT relname FROM pg_class UNION ALL SELECT rolname FROM pg_roles"
	contains(t, acme.exec(names), "acme_app", "plans", "latest")
	lacks(t, acme.exec(names), "globex")
	lacks(t, globex.exec(names), "acme", "plans", "latest")
	lacks(t, psql(t, g.URL("globex_app", password), `\dn`, `\dt *.*`, `\l`), "acme")
}

func TestTenantColumnFlag(t *testing.T) {
	t.Parallel()
	g := testenv.StartGateway(t, testenv.GatewayConfig{Env: []string{"LAKEGATE_TENANT_COLUMN=org"}})
	admin := asAdmin(t, g)
	admin.exec("CREATE TABLE t (org text, tenant_id text); INSERT INTO t VALUES ('acme', 'globex'), ('globex', 'acme')")
	admin.addTenant("acme_app", "acme", "t")
	asRole(t, g, "acme_app").gives("TABLE t", "acme|globex")
}

func TestErrorsQuoteNoRowThatTheRoleCannotRead(t *testing.T) {
	g, admin := startTenancy(t)
	admin.exec(`CREATE TABLE pay (tenant_id text, id int PRIMARY KEY, amount int CHECK (amount > 0));
		CREATE TABLE slips (tenant_id text, a int, b int, UNIQUE (a, b), pay int REFERENCES pay);
		INSERT INTO pay VALUES ('acme', 1, 5), ('acme', 2, 5); INSERT INTO slips VALUES ('acme', 7, 1, 1), ('acme', 7, 2, 1);
		GRANT UPDATE, DELETE ON pay, slips TO acme_app`)
	acme := asRole(t, g, "acme_app")
	for _, readable := range []bool{false, true} {
		if readable {
			admin.exec("GRANT SELECT ON pay, slips TO acme_app")
		}
		for _, sql := range []string{
			"UPDATE pay SET id = NULL", "UPDATE pay SET amount = 0", "UPDATE slips SET b = 3", "UPDATE slips SET pay = 9", "DELETE FROM pay",
		} {
			if detail := acme.refuses(sql, "23").Detail; (detail != "") != readable {
				t.Errorf("with SELECT granted: %v, %s has the detail %q", readable, sql, detail)
			}
		}
	}
}
