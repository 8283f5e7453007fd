package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/testenv/duck"
	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

var (
	//go:embed clicks_rows.sql
	clickRows string
	//go:embed clicks_queries.sql
	clickQueries string
)

// measureClicks queries one wide table of page views, with many strings, large groups and top-N results.
func measureClicks(r *run) {
	count := int64(2_000_000 * r.Scale)
	rows := func(first, last int64) string {
		return fmt.Sprintf("WITH numbers (n) AS (FROM generate_series(%d, %d)) %s", first, last, clickRows)
	}
	db := duck.Open(r)
	columns := db.Rows("SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE " + rows(1, 1) + ")")[0][0]
	s := &suite{run: r, answers: map[string][][]string{}, queries: func(n int) []string {
		return strings.Split(strings.TrimSuffix(strings.ReplaceAll(clickQueries, "$n", fmt.Sprint(n)), ";\n"), ";\n")
	}}
	s.data = dataset{
		name:   "clicks",
		tables: []tpch.Table{{Name: "views", Columns: "tenant_id text, " + columns, Indexes: []string{"view_id", "site_id, day", "visitor_id"}}},
		fill: func(admin wireClient) {
			file := filepath.Join(r.TempDir(), "views")
			db.Exec(fmt.Sprintf("COPY (SELECT '%s', * FROM (%s) UNION ALL SELECT '%s', * FROM (%s)) TO %s (FORMAT csv, HEADER false)",
				tpch.Tenant, rows(1, count), tpch.OtherTenant, rows(count+1, count+count/10), ducksql.String(file)))
			admin.copyFrom(file, "COPY views FROM STDIN (FORMAT csv)")
		},
	}
	const work = "Page views"
	lake := r.loadedLake(s.data)
	ours, _ := s.gateway(lake)
	theirs := s.plainDuckDB(lake)
	r.scoreTime(work, ours.warm, "DuckDB", theirs.warm, 0)
	s.otherServers(work, ours.warm, 0)
	r.scoreTime(work+", first run", ours.first, "DuckDB's first", theirs.first, 0)
	s.report()
}
