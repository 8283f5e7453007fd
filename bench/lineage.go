package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/testenv/duck"
)

// The lineage workload is that of Duckpad's scaling benchmark, built from its formulas.
type lineageOptions struct {
	Rows     []int64 `default:"10000,100000,1000000,10000000" help:"The sizes for lineage, before --scale. Each is rounded up to a multiple of 10,000."`
	Report   string  `type:"path" placeholder:"FILE" help:"Write the samples of lineage as JSON."`
	Profiles string  `type:"path" placeholder:"DIR" help:"Run lineage once more, untimed, and save profiles and plans."`
}

// The fixture, in SQL that DuckDB and PostgreSQL both take.
const (
	factRows = `SELECT i::bigint AS id, (i %% 10000)::int AS customer_id, (CASE WHEN i %% 97 <> 0 THEN i %% 100000 END)::bigint AS amount,
		(i %% 5)::int AS category, i %% 2 = 0 AS active, date '2025-01-01' + (i %% 365)::int AS event_date,
		lpad((i %% 100000)::text, 16, '0') AS code, (i %% 1000)::int AS quantity FROM generate_series(0, %d - 1) AS g (i)`
	customerRows = `SELECT (j % 10000)::int AS customer_id, 'Region ' || j % 10000 % 8 AS region FROM generate_series(0, 11999) AS g (j)`
	measures     = "region, sum(amount) AS revenue, count(amount) AS nonnull, count(*) AS n, count(DISTINCT customer_id) AS customers"
)

// A fixture says how a system names the two sources.
type fixture struct {
	rows             int64
	facts, customers string
}

func (f fixture) staged() []string {
	return []string{
		"CREATE TABLE facts AS SELECT * FROM " + f.facts,
		"CREATE TABLE customers AS SELECT * FROM " + f.customers,
		"CREATE TABLE joined AS SELECT facts.*, region FROM facts JOIN customers USING (customer_id)",
		"CREATE TABLE totals AS SELECT " + measures + " FROM joined GROUP BY region",
		fmt.Sprintf("CREATE TABLE selected AS SELECT sum(amount) AS amount FROM facts WHERE id < %d", f.rows/100),
	}
}

func (f fixture) fused() string {
	return fmt.Sprintf("SELECT %s FROM %s AS f JOIN %s AS c USING (customer_id) GROUP BY region ORDER BY region", measures, f.facts, f.customers)
}

func (f fixture) filtered() string {
	return fmt.Sprintf("SELECT sum(amount) FROM %s AS f WHERE id < %d", f.facts, f.rows/100)
}

// samples are those of one size and source, by the name of what was measured.
type samples struct {
	Rows     int64              `json:"rows"`
	Source   string             `json:"source"`
	Measures map[string]*spread `json:"measures"`
}

type spread struct {
	Min     float64   `json:"min"`
	Median  float64   `json:"median"`
	Max     float64   `json:"max"`
	Samples []float64 `json:"samples"`
}

func (s *samples) add(name string, value float64) {
	if s.Measures[name] == nil {
		s.Measures[name] = &spread{}
	}
	m := s.Measures[name]
	m.Samples = append(m.Samples, value)
	sorted := slices.Sorted(slices.Values(m.Samples))
	m.Min, m.Median, m.Max = sorted[0], (sorted[(len(sorted)-1)/2]+sorted[len(sorted)/2])/2, sorted[len(sorted)-1]
}

func (s *samples) time(name string, work func()) { s.add(name+"_seconds", timed(work).Seconds()) }

func (s *samples) median(name string) time.Duration {
	return time.Duration(s.Measures[name+"_seconds"].Median * float64(time.Second))
}

func measureLineage(r *run) {
	duckDB, _ := engine.Versions()
	report := map[string]any{"cpus": runtime.NumCPU(), "duckdb": duckDB, "lake": r.Lake}
	var server *testenv.PostgresServer
	if r.Postgres {
		settings := []string{"max_parallel_workers_per_gather=0", "work_mem=64MB", "jit=off"}
		server = testenv.StartPostgres(r, postgresVersion, filepath.Join(r.dir, "postgres"), settings...)
		report["postgres"] = map[string]any{"version": r.connect(server.URL("postgres")).Rows("SHOW server_version")[0][0], "settings": settings}
	}
	var all []*samples
	for _, rows := range r.Rows {
		rows = (int64(float64(rows)*r.Scale) + 9999) / 10000 * 10000
		all = append(all, r.lineageAt(max(rows, 10000), server)...)
	}
	if report["series"] = all; r.Report != "" {
		text, err := json.MarshalIndent(report, "", "  ")
		r.check(err)
		r.check(os.WriteFile(r.Report, append(text, '\n'), 0o644))
	}
}

func (r *run) lineageAt(rows int64, server *testenv.PostgresServer) (all []*samples) {
	files := fixture{rows, fmt.Sprintf("read_parquet('%s/facts-%d.parquet')", r.dir, rows), fmt.Sprintf("read_parquet('%s/customers.parquet')", r.dir)}
	maker := duck.Open(r)
	if maker.Try("FROM "+files.facts+" LIMIT 1") != nil {
		maker.Exec(fmt.Sprintf("COPY (%s) TO '%s/customers.parquet'", customerRows, r.dir), fmt.Sprintf("COPY ("+factRows+") TO '%s/facts-%[1]d.parquet'", rows, r.dir))
	}
	maker.Close()
	samplers := []*sampler{{run: r, fixture: files, files: files, args: []string{"--import-path", r.dir}, samples: &samples{rows, "parquet", map[string]*spread{}}}}
	if server != nil {
		native, table := r.connect(server.URL("postgres")), fmt.Sprint("facts_", rows)
		native.exec("CREATE TABLE IF NOT EXISTS %s AS %s; CREATE TABLE IF NOT EXISTS customers AS %s; ANALYZE", table, fmt.Sprintf(factRows, rows), customerRows)
		samplers = append(samplers, &sampler{
			run: r, fixture: fixture{rows, "read_postgres('pg', 'public." + table + "')", "read_postgres('pg', 'public.customers')"}, files: files,
			args: []string{"--sources", "pg=" + server.URL("postgres")}, samples: &samples{rows, "postgres", map[string]*spread{}},
			postgres: native, native: fixture{rows, table, "customers"},
		})
	}
	for _, s := range samplers {
		r.Logf("%d rows from %s", rows, s.Source)
		for range r.Runs {
			s.sample("")
		}
		if r.Profiles != "" {
			untimed := *s
			untimed.samples = &samples{Measures: map[string]*spread{}}
			r.check(os.MkdirAll(r.Profiles, 0o755))
			untimed.sample(filepath.Join(r.Profiles, fmt.Sprintf("%s-%d-", s.Source, rows)))
		}
		all = append(all, s.samples)
		r.showLineage(s.samples)
	}
	return all
}

func (r *run) showLineage(s *samples) {
	table := [][]string{{fmt.Sprintf("%d rows from %s", s.Rows, s.Source), "min", "median", "max"}}
	for _, name := range slices.Sorted(maps.Keys(s.Measures)) {
		m := s.Measures[name]
		table = append(table, []string{name, fmt.Sprintf("%.4f", m.Min), fmt.Sprintf("%.4f", m.Median), fmt.Sprintf("%.4f", m.Max)})
	}
	r.check(printTable(table))
	if s.Rows < 1_000_000 || s.Source != "parquet" {
		return
	}
	const counting = "count and OFFSET"
	work := func(name string) string { return fmt.Sprintf("Lineage, %dM rows: %s", s.Rows/1_000_000, name) }
	r.scoreTime(work("five tables"), s.median("pipeline"), "DuckDB", s.median("duckdb_staged"), 1/1.25)
	r.scoreTime(work("cold first page"), s.median("lineage_first"), counting, s.median("offset_first"), 1)
	r.scoreTime(work("warm first page"), s.median("lineage_warm_first"), counting, s.median("offset_first"), 10)
	r.scoreTime(work("warm last page"), s.median("lineage_warm_last"), counting, s.median("offset_last"), 10)
	r.scoreTime(work("last page"), s.median("lineage_warm_last"), "the first", s.median("lineage_warm_first"), 1/1.2)
}
