package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// plan returns the lines of an EXPLAIN, in which a local copy counts as the lake, since one may be made at any time.
func (c client) plan(sql string) string {
	c.t.Helper()
	a, err := ask(c.t.Context(), c.conn, statement{sql: sql}, simpleMode, nil)
	if err != nil || a.failure != nil {
		c.t.Fatalf("%s: %v %v", sql, err, a.failure)
	}
	var lines []string
	for _, r := range a.results[0].rows {
		lines = append(lines, string(r[0]))
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), "Local Copy Scan", "Lake Scan")
}

func TestExplainShowsTheStatement(t *testing.T) {
	g, _ := startTenancy(t)
	acme := asRole(t, g, "acme_app")
	got := acme.plan(`EXPLAIN (ANALYZE, COSTS off, TIMING off, SUMMARY off)
		WITH large AS (SELECT * FROM all_orders WHERE total > 5)
		SELECT code, count(*) FROM large JOIN countries ON code <> 'US' WHERE id IN (SELECT 1) GROUP BY 1 ORDER BY 2 DESC LIMIT 5`)
	const want = `Limit (actual rows=1 loops=1)
  Count: 5
  ->  Sort
        Sort Key: count(*) DESC
        ->  Aggregate
              Group Key: countries.code
              ->  Join
                    Join Filter: (countries.code <> 'US')
                    Filter: (id = ANY (SubPlan 1))
                    ->  CTE Scan
                          CTE Name: large
                    ->  Lake Scan on countries
                    SubPlan 1
                      ->  Result
  CTE large
    ->  Lake Scan on orders
          Tenant: acme
          Filter: (orders.total > 5)`
	if got != want {
		t.Errorf("want:\n%s\ngot:\n%s", want, got)
	}

	// This is how postgres_fdw reads a remote estimate.
	first, _, _ := strings.Cut(acme.plan("EXPLAIN SELECT id FROM orders"), "\n")
	var startup, total, rows float64
	var width int
	_, err := fmt.Sscanf(first[strings.LastIndex(first, "("):], "(cost=%4f..%f rows=%f width=%d)", &startup, &total, &rows, &width)
	if err != nil || rows != 2 || width != 8 {
		t.Errorf("%s: %v", first, err)
	}

	var report []struct{ Plan map[string]any }
	must(t, json.Unmarshal([]byte(acme.exec("EXPLAIN (ANALYZE, VERBOSE, FORMAT json) INSERT INTO orders (id) SELECT id + $1 FROM orders", "10")), &report))
	if root := report[0].Plan; root["Node Type"] != "Insert" || root["Actual Rows"] != 2.0 {
		t.Errorf("the root is %v", root)
	}
	acme.exec("EXPLAIN INSERT INTO orders (id) VALUES (99)")
	acme.gives(orderIDs, "1, 2, 11, 12")
	acme.exec("PREPARE one (int) AS SELECT * FROM orders WHERE id = $1")
	contains(t, acme.plan("EXPLAIN ANALYZE EXECUTE one(11)"), "Filter: (id = 11)", "rows=1 loops=1", "Execution Time: ")
}

func TestExplainShowsNothingOfOthers(t *testing.T) {
	g, admin := startTenancy(t)
	admin.exec(`CREATE SCHEMA vault; CREATE TABLE vault.ledger AS SELECT tenant_id, id AS secret FROM orders;
		CREATE VIEW entries AS SELECT secret AS entry FROM vault.ledger WHERE secret < 4242; GRANT SELECT ON entries TO acme_app`)
	acme := asRole(t, g, "acme_app")
	const explain = "EXPLAIN VERBOSE SELECT * FROM orders a JOIN all_orders b USING (id) WHERE a.id > 1"
	before := acme.plan(explain)
	admin.exec("INSERT INTO orders SELECT 'globex', n FROM generate_series(1, 5000) n")
	if after := acme.plan(explain); after != before {
		t.Errorf("another tenant's rows changed\n%s\ninto\n%s", before, after)
	}
	lacks(t, before, "globex", "initech", "parquet", "SELECT", g.Config.DataDir)
	lacks(t, acme.plan("EXPLAIN VERBOSE TABLE entries"), "vault", "ledger", "secret", "4242")
	for _, sql := range []string{"TABLE ungranted", "TABLE private", "DELETE FROM orders", "INSERT INTO countries VALUES ('FR')"} {
		acme.refuses("EXPLAIN "+sql, denied)
	}
}
