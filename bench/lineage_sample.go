package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/testenv/duck"
)

// A sampler measures one size and source, each time with a new gateway process and a new lake.
type sampler struct {
	*run
	*samples
	fixture fixture
	args    []string
	// files are the sources for DuckDB, and native those for postgres, if it is the source.
	files, native fixture
	postgres      wireClient
}

// expected has the figures of Region 0, worked out from the fixture's formulas.
type expected struct{ cells, nonnull, revenue, selected int64 }

func expectedOf(rows int64) (e expected) {
	for i := range rows {
		if i%97 != 0 && i%8 == 0 {
			weight := int64(1)
			if i%10000 < 2000 {
				weight = 2
			}
			e.cells, e.nonnull, e.revenue = e.cells+1, e.nonnull+weight, e.revenue+weight*(i%100000)
		}
		if i%97 != 0 && i < rows/100 {
			e.selected += i % 100000
		}
	}
	return e
}

func (s *sampler) same(what string, got, want any) {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Fatalf("WRONG ANSWER: %s is %v, not %v", what, got, want)
	}
}

// sample saves profiles under a prefix, unless that is empty.
func (s *sampler) sample(profiles string) {
	ok := inScope(func(own *scope) {
		r, inner := *s.run, *s
		r.scope, r.dir, inner.run = own, own.TempDir(), &r
		totals := inner.baselines(profiles)
		r.dir = own.TempDir()
		lake := r.openLake()
		inner.gateway(lake, totals, profiles)
		inner.countAndOffset(duck.Attach(own, lake), profiles)
	})
	if !ok {
		s.Fatalf("a sample failed")
	}
}

func (s *sampler) save(profiles, name string, plan func() [][]string) {
	if profiles != "" {
		s.check(os.WriteFile(profiles+name+".txt", []byte(strings.Join(slices.Concat(plan()...), "\n")), 0o644))
	}
}

// baselines returns the totals, as plain DuckDB has them.
func (s *sampler) baselines(profiles string) (totals [][]string) {
	lake := s.openLake()
	s.check(os.MkdirAll(lake.Dir, 0o755))
	db, want := duck.Attach(s, lake), expectedOf(s.files.rows)
	defer db.Close()
	s.time("duckdb_staged", func() { db.Exec(s.files.staged()...) })
	s.time("duckdb_fused", func() { totals = db.Rows(strings.Replace(s.files.fused(), "sum(amount)", "sum(amount)::bigint", 1)) })
	s.time("duckdb_filter_at_source", func() {
		s.same("DuckDB's sum", db.Rows(strings.Replace(s.files.filtered(), "sum(amount)", "sum(amount)::bigint", 1))[0][0], want.selected)
	})
	s.same("DuckDB's first total", totals[0], []any{"Region 0", want.revenue, want.nonnull, 3 * s.files.rows / 20, 1250})
	s.save(profiles, "duckdb-fused", func() [][]string { return db.Rows("EXPLAIN ANALYZE " + s.files.fused()) })
	if s.postgres.conn != nil {
		s.time("postgres_fused", func() { s.same("PostgreSQL's totals", s.postgres.Rows(s.native.fused()), totals) })
		s.time("postgres_filter_at_source", func() { s.same("PostgreSQL's sum", s.postgres.Rows(s.native.filtered())[0][0], want.selected) })
		s.save(profiles, "postgres-fused", func() [][]string { return s.postgres.Rows("EXPLAIN (ANALYZE, BUFFERS) " + s.native.fused()) })
	}
	return totals
}

func (s *sampler) gateway(lake testenv.Lake, totals [][]string, profiles string) {
	args, rows := s.args, s.files.rows
	if profiles != "" {
		args = append(slices.Clip(args), "--cpu-profile", profiles+"gateway.pprof")
	}
	gateway, want := s.startGateway(lake, args...), expectedOf(rows)
	peak, admin := s.watchMemory(gateway), s.connect(gateway.AdminURL())
	s.time("fused", func() { s.same("the fused query", admin.Rows(s.fixture.fused()), totals) })
	s.time("filter_at_source", func() { s.same("the filtered sum", admin.Rows(s.fixture.filtered())[0][0], want.selected) })
	s.time("pipeline", func() {
		for _, statement := range s.fixture.staged() {
			admin.Rows(statement)
		}
	})
	row := admin.Rows("SELECT rowid FROM totals WHERE region = 'Region 0'")[0][0]
	s.pages(admin, row, want)
	s.same("totals", admin.Rows("SELECT * FROM totals ORDER BY region"), totals)
	s.same("the tables", admin.Rows("SELECT (SELECT count(*) FROM facts), (SELECT count(*) FROM joined), amount FROM selected")[0], []int64{rows, 6 * rows / 5, want.selected})
	_, most := peak()
	s.add("peak_rss_megabytes", float64(most)/1e6)
	s.check(gateway.Stop())
}

func (s *sampler) pages(admin wireClient, row string, want expected) {
	const source, snapshot, rowID, column, value = 1, 2, 3, 4, 5
	const columns = "SELECT total, source, snapshot_id, row_id, column_name, value FROM "
	cell := "'totals', " + row
	page := func(skip int64) [][]string {
		// The context is the amounts and the regions of the whole group.
		s.same("the totals", admin.Rows("SELECT value_total, context_total, status FROM lineage_explain(" + cell + ", 'revenue')")[0], []any{want.nonnull, 3 * s.files.rows / 10, "exact"})
		cells := admin.Rows(fmt.Sprintf(columns+"lineage_cells(%s, 'revenue', skip => %d, take => 5)", cell, skip))
		s.same("a page's length", len(cells), 5)
		for _, c := range cells {
			s.same("a cell", []any{c[0], c[source], c[column], c[value] != ""}, []any{want.nonnull, "public.joined", "amount", true})
		}
		return cells
	}
	var first, next, last [][]string
	s.time("lineage_first", func() { first = page(0) })
	s.time("lineage_next", func() { next = page(5) })
	s.time("lineage_last", func() { last = page(want.nonnull - 5) })
	for _, c := range slices.Concat(next, last) {
		s.same("a row on two pages", slices.ContainsFunc(first, func(f []string) bool { return f[rowID] == c[rowID] }), false)
	}
	// A warm page is too quick for one reading to tell the first from the last.
	var warm [2][]time.Duration
	for range 25 {
		warm[0], warm[1] = append(warm[0], timed(func() { page(0) })), append(warm[1], timed(func() { page(want.nonnull - 5) }))
	}
	s.add("lineage_warm_first_seconds", median(warm[0]).Seconds())
	s.add("lineage_warm_last_seconds", median(warm[1]).Seconds())

	address := func(c []string) string {
		return fmt.Sprintf("'%s', %s, '%s', as_of => %s", c[source], c[rowID], c[column], c[snapshot])
	}
	s.time("lineage_drill_five", func() {
		for _, c := range first {
			hop := admin.Rows(columns + "lineage_cells(" + address(c) + ")")[0]
			s.same("a hop", hop[:2], []string{"1", "public.facts"})
			s.same("a leaf", admin.Rows("SELECT value, status FROM lineage_explain(" + address(hop) + ")")[0], []string{c[value], "source"})
		}
	})
	var group []string
	s.time("lineage_distinct", func() {
		group = admin.Rows("SELECT total, group_key, row_count FROM lineage_groups(" + cell + ", 'customers', take => 5)")[0]
	})
	s.same("the first group", group, []int64{1250, 0, s.files.rows / 5000})
	s.time("lineage_distinct_group", func() {
		s.same("its cells", admin.Rows(columns + "lineage_cells(" + cell + ", 'customers', group_key => '0', take => 5)")[0][0], group[2])
	})
	s.time("lineage_to_sources", func() {
		s.same("the source cells", admin.Rows("SELECT max(total), sum(weight), sum(weight * value::bigint), min(source) FROM lineage_cells(" + cell + ", 'revenue', depth => 0)")[0],
			[]any{want.cells, want.nonnull, want.revenue, "public.facts"})
	})
}

// countAndOffset imitates Duckpad's method: a count and an OFFSET query, for the contributions and again for the context.
func (s *sampler) countAndOffset(db *duck.DB, profiles string) {
	const context = "SELECT DISTINCT rowid AS id, amount FROM joined WHERE region = 'Region 0'"
	const values, paged = context + " AND amount IS NOT NULL", "SELECT * FROM (%s) ORDER BY id LIMIT 5 OFFSET %d"
	total := expectedOf(s.files.rows).nonnull
	db.Rows("SELECT count(amount) FROM joined") // so that it has loaded the catalog, as the gateway had
	for i, skip := range []int64{0, 5, total - 5} {
		s.time("offset_"+[]string{"first", "next", "last"}[i], func() {
			s.same("the count", db.Rows("SELECT count(*) FROM (" + values + ")")[0][0], total)
			s.same("a page's length", len(db.Rows(fmt.Sprintf(paged, values, skip))), 5)
			db.Rows("SELECT count(*) FROM (" + context + ")")
			db.Rows(fmt.Sprintf(paged, context, skip))
		})
	}
	s.save(profiles, "duckdb-last-page", func() [][]string { return db.Rows("EXPLAIN ANALYZE " + fmt.Sprintf(paged, values, total-5)) })
}
