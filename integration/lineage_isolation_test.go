package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

// sharedPrices has a table that all may read, and orders of it. Only globex has ordered a saw.
func sharedPrices(t *testing.T) (g *testenv.Gateway, admin, acme client) {
	t.Parallel()
	g = testenv.StartGateway(t, testenv.GatewayConfig{})
	admin = asAdmin(t, g)
	admin.exec(`CREATE TABLE prices (item text, price int) WITH (shared = true); INSERT INTO prices VALUES ('nail', 1), ('saw', 20);
		CREATE TABLE orders (tenant_id text, item text);
		INSERT INTO orders VALUES ('acme', 'nail'), ('acme', 'nail'), ('globex', 'nail'), ('globex', 'saw')`)
	admin.addTenant("acme_app", "acme", "prices, orders")
	return g, admin, asRole(t, g, "acme_app")
}

func TestWeightsCountNoHiddenRow(t *testing.T) {
	_, admin, acme := sharedPrices(t)
	admin.exec("CREATE TEMP TABLE priced AS SELECT price FROM orders JOIN prices USING (item); CREATE TEMP TABLE items AS SELECT item FROM orders")
	const own, all = "prices.price=1*2", "prices.price=1*3 prices.price=20"
	for i, c := range []struct{ query, acme, admin string }{
		{"SELECT sum(price) v FROM orders JOIN prices USING (item)", own, all},
		{"SELECT sum(price) OVER () v FROM orders JOIN prices USING (item)", own, all},
		{"SELECT sum((SELECT price FROM prices p WHERE p.item = o.item)) v FROM orders o", own, all},
		{"SELECT sum(price) v FROM (SELECT DISTINCT item FROM orders) o JOIN prices USING (item)", "prices.price=1", "prices.price=1 prices.price=20"},
		{"SELECT sum(price) v FROM priced", own, all},
		{"SELECT sum(price) v FROM items JOIN prices USING (item)", "none", all},
	} {
		table := fmt.Sprint("t", i)
		admin.exec(fmt.Sprintf("CREATE TABLE %s WITH (shared = true) AS %s; GRANT SELECT ON %[1]s TO acme_app", table, c.query))
		acme.gives(cellsOf(table, "true", "v", ""), c.acme)
		admin.gives(cellsOf(table, "true", "v", ""), c.admin)
	}
	acme.gives("SELECT source, weight FROM lineage_rows('prices', 0, 'downstream') WHERE source = 'public.t0'", "public.t0|2")
	admin.exec("CREATE TABLE kinds WITH (shared = true) AS SELECT count(DISTINCT price) v FROM orders JOIN prices USING (item); GRANT SELECT ON kinds TO acme_app")
	acme.gives("SELECT group_key, row_count FROM lineage_groups('kinds', 0, 'v')", "1|2")
}

func TestHiddenRowsChooseNoSharedCell(t *testing.T) {
	_, admin, acme := sharedPrices(t)
	for i, from := range []string{
		"prices WHERE item IN (SELECT item FROM orders)",
		"prices p WHERE NOT EXISTS (SELECT FROM orders o WHERE o.item = p.item AND tenant_id = 'acme')",
		"prices p WHERE (SELECT count(*) FROM orders o WHERE o.item = p.item) > 1",
		"prices LEFT JOIN orders USING (item)",
		"(SELECT price FROM orders JOIN prices USING (item) ORDER BY price DESC LIMIT 2) top",
	} {
		table := fmt.Sprint("t", i)
		admin.exec(fmt.Sprintf("CREATE TABLE %s WITH (shared = true) AS SELECT sum(price) v FROM %s; GRANT SELECT ON %[1]s TO acme_app", table, from))
		contains(t, admin.exec(cellsOf(table, "true", "v", "")), "prices.price")
		acme.refuses(cellsOf(table, "true", "v", ""), "0A000")
	}
	admin.exec("CREATE TABLE own WITH (shared = true) AS SELECT sum(price) v FROM orders LEFT JOIN prices USING (item); GRANT SELECT ON own TO acme_app")
	acme.gives(cellsOf("own", "true", "v", ""), "prices.price=1*2")
}

func TestTemporaryRowsStayTheirWriters(t *testing.T) {
	g, admin, acme := sharedPrices(t)
	admin.exec("CREATE TEMP TABLE items AS SELECT item FROM orders")
	admin.exec("CREATE TABLE kinds WITH (shared = true) AS SELECT count(DISTINCT item) v FROM items; GRANT SELECT ON kinds TO acme_app")
	admin.gives("SELECT group_key FROM lineage_groups('kinds', 0, 'v')", "nail, saw")
	acme.refuses("SELECT * FROM lineage_groups('kinds', 0, 'v')", "0A000")
	acme.refuses("SELECT * FROM lineage_cells('kinds', 0, 'v', group_key => 'saw')", "0A000")
	acme.gives(cellsOf("kinds", "true", "v", ""), "orders.item=nail orders.item=nail")

	// Another role of the same tenant may have other rights.
	admin.exec(`CREATE TABLE wages (tenant_id text, wage int); INSERT INTO wages VALUES ('acme', 10), ('acme', 30);
		CREATE TABLE payroll (tenant_id text, v int); GRANT SELECT ON payroll TO acme_app`)
	admin.addTenant("acme_hr", "acme", "wages, payroll")
	hr := asRole(t, g, "acme_hr")
	hr.exec("CREATE TEMP TABLE paid AS SELECT wage FROM wages")
	hr.exec("INSERT INTO payroll (v) SELECT sum(wage) FROM paid")
	hr.gives(cellsOf("payroll", "true", "v", ""), "wages.wage=10 wages.wage=30")
	acme.gives(cellsOf("payroll", "true", "v", ""), "none")
}

// A new table's query has no fence around its scans unless it has a condition. DuckLake would run the token as part of a catalog query.
func TestNoConstantReachesAnUnfencedScan(t *testing.T) {
	t.Parallel()
	admin := asAdmin(t, testenv.StartGateway(t, testenv.GatewayConfig{Args: []string{"--cache-size", "0"}}))
	admin.exec("CREATE TABLE words (s text); INSERT INTO words VALUES ('a'), ('b'); CREATE VIEW odd AS SELECT s FROM words WHERE s = '{DATA' || '_PATH}'")
	const token = "'{DATA_PATH}'"
	for i, c := range []struct{ query, count string }{
		{"SELECT s FROM odd", "0"},
		{"SELECT s FROM words GROUP BY s HAVING s = %s", "0"},
		{"SELECT a.s FROM words a JOIN words b ON a.s = b.s AND b.s = %s", "0"},
		{"SELECT s FROM words JOIN (SELECT %s AS s) c USING (s)", "0"},
		{"SELECT s FROM words NATURAL JOIN (VALUES (%s)) c(s)", "0"},
		{"SELECT a.s FROM (SELECT %s AS s) c, LATERAL (SELECT a.s FROM words a JOIN words b ON b.s = c.s) a", "0"},
		{"SELECT s FROM words INTERSECT SELECT %s", "0"},
		{"SELECT 1 FROM (SELECT %s AS s EXCEPT SELECT s FROM words) c", "1"},
		{"SELECT %s IN (SELECT s FROM words)", "1"},
		{"SELECT %s < ALL (SELECT s FROM words)", "1"},
		{"SELECT s IN (SELECT %s) FROM words", "2"},
		{"SELECT CASE WHEN s = %s THEN 1 END FROM words", "2"},
		{"SELECT count(*) FILTER (WHERE s = %s) FROM words", "1"},
		{"SELECT EXISTS (SELECT FROM words WHERE s = %s)", "1"},
	} {
		table := fmt.Sprint("t", i)
		admin.exec("CREATE TABLE " + table + " (v) AS " + strings.ReplaceAll(c.query, "%s", token))
		admin.gives("SELECT count(*) FROM "+table, c.count)
	}
	admin.exec("SELECT * FROM lineage_rows('words', 0, 'downstream')") // which runs them all again
}
