package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/testenv/duck"
)

func TestReadPostgres(t *testing.T) {
	t.Parallel()
	source, config := testenv.Postgres(t), filepath.Join(t.TempDir(), "config.yaml")
	postgres := client{t, dial(t, source)}
	postgres.exec(`CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE "Odd one" (id int, price numeric, tags text[], mood mood, at timestamptz, doc jsonb);
		INSERT INTO "Odd one" VALUES (1, 12345678901234567890.123, '{a,"b c"}', 'ok', '2025-01-01 10:00+00', '{"b": 1, "a": 2}'), (2, NULL, NULL, NULL, NULL, NULL);
		CREATE VIEW fragile AS SELECT n, 1 / (n - 5000) AS bad FROM generate_series(1, 9000) AS n`)
	must(t, os.WriteFile(config, fmt.Appendf(nil, "sources:\n  shop: %s\n  down: postgres://user:hush@127.0.0.1:1/db\n", source), 0o600))
	g := testenv.StartGateway(t, testenv.GatewayConfig{Args: []string{"--config", config}})
	admin := asAdmin(t, g)
	const odd = `read_postgres('shop', 'public."Odd one"')`
	admin.gives("SELECT * FROM "+odd, postgres.exec(`SET TimeZone = 'UTC'; TABLE "Odd one"`))
	admin.gives("SELECT id FROM "+odd+" WHERE at >= '2025-01-01' AND mood = 'ok' AND price > 1", "1")
	// The source is asked for neither the rows nor the columns that would fail.
	admin.gives("SELECT count(bad) FROM read_postgres('shop', 'fragile') WHERE n < 5000", "4999")
	admin.gives("SELECT count(*) FROM read_postgres('shop', 'fragile')", "9000")
	admin.gives("SELECT n FROM read_postgres('shop', 'fragile') LIMIT 1", "1")
	admin.refuses("SELECT sum(bad) FROM read_postgres('shop', 'fragile')", "22012")
	admin.refuses("SELECT * FROM read_postgres('shop', 'missing')", "42P01")
	admin.refuses("SELECT * FROM read_postgres('shop', 'fragile; SELECT')", "42602")
	admin.refuses("SELECT * FROM read_postgres('other', 'fragile')", "42704")
	lacks(t, fmt.Sprint(admin.refuses("SELECT * FROM read_postgres('down', 't')", "08006"))+g.Log(), "hush")

	admin.exec("CREATE TABLE copied AS SELECT * FROM " + odd)
	admin.exec("CREATE TABLE mixed AS SELECT c.price AS own, c.price + o.id AS both FROM copied c JOIN " + odd + " o USING (id) WHERE id = 1")
	postgres.exec(`DROP TABLE "Odd one"`)
	admin.gives("SELECT status, reason FROM lineage_explain('copied', 0, 'id')", `source|loaded from postgres://shop/public."Odd one"`)
	admin.gives("SELECT source, status FROM lineage_cells('mixed', 0, 'own') UNION ALL SELECT source, status FROM lineage_cells('mixed', 0, 'both') ORDER BY 2",
		"public.copied|exact, public.copied|partial")
	admin.addTenant("acme_app", "acme", "copied")
	asRole(t, g, "acme_app").refuses("SELECT * FROM read_postgres('shop', 'fragile')", "42501")
}

func TestLineageEventsArePosted(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	jobs := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event struct{ Job struct{ Name string } }
		if r.Method == http.MethodGet {
			return
		}
		if requests.Add(1) == 1 {
			http.Redirect(w, r, "/login", http.StatusFound)
			return
		}
		if requests.Load() == 2 || r.Header.Get("Authorization") != "Bearer key" || json.NewDecoder(r.Body).Decode(&event) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		jobs <- event.Job.Name
	}))
	t.Cleanup(server.Close)
	admin := asAdmin(t, testenv.StartGateway(t, testenv.GatewayConfig{Args: []string{"--lineage-url", server.URL}, Env: []string{"OPENLINEAGE_API_KEY=key"}}))
	admin.exec(lineageTables + "; CREATE TABLE a AS TABLE sales; CREATE TABLE b AS TABLE a")
	eventually(t, "both events have come", func() bool { return len(jobs) == 2 })
	if got := <-jobs + " " + <-jobs; got != "public.a public.b" {
		t.Errorf("the events are of %s", got)
	}
}

func TestLineageStopsAtOtherWriters(t *testing.T) {
	t.Parallel()
	lake := testenv.Lake{Dir: t.TempDir()}
	db := duck.Attach(t, lake)
	db.Exec("CREATE TABLE theirs AS SELECT range AS n FROM range(100)")
	db.Close()
	admin := asAdmin(t, testenv.StartGateway(t, lake.Gateway()))
	admin.exec("CREATE TABLE ours AS SELECT sum(n) AS n FROM theirs")
	admin.gives("SELECT count(*), sum(value::int) FROM lineage_cells('ours', 0, 'n')", "100|4950")
	admin.refuses("SELECT * FROM lineage_cells('ours', 0, 'n', depth => 0)", "55000")
	admin.gives("SELECT value, status FROM lineage_explain('theirs', 7, 'n')", "7|untracked")
}
