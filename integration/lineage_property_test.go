package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

var pipelines = flag.Int("pipelines", 12, "how many random pipelines the test of lineage builds")

// Every table of a pipeline has an identifier k, a group g and a value v. A stage reads %[1]s, and perhaps %[2]s.
// additive says that its v is a plain sum of its inputs' v.
var stages = []struct {
	sql      string
	additive bool
}{
	{"SELECT k, g, v FROM %[1]s WHERE k %% 3 > 0", true},
	{"SELECT k, g, v + v AS v FROM %[1]s", true},
	{"SELECT k, g, v * g AS v FROM %[1]s", false},
	{"SELECT a.k * 10 + b.k AS k, a.g, a.v + b.v AS v FROM %[1]s a JOIN %[2]s b USING (g)", true},
	{"SELECT coalesce(a.k, -b.k) AS k, coalesce(a.g, b.g) AS g, coalesce(a.v, 0) + coalesce(b.v, 0) AS v FROM %[1]s a FULL JOIN %[2]s b ON a.k = b.k + 1", true},
	{"SELECT g AS k, g %% 2 AS g, sum(v) AS v FROM %[1]s GROUP BY %[1]s.g", true},
	{"SELECT coalesce(g, 9) AS k, 1 AS g, sum(v) FILTER (WHERE k %% 2 = 0) AS v FROM %[1]s GROUP BY ROLLUP (%[1]s.g)", true},
	{"SELECT k * 2 AS k, g, v FROM %[1]s UNION ALL SELECT k * 2 + 1, g, v FROM %[2]s", true},
	{"SELECT k, g, sum(v) OVER (PARTITION BY g ORDER BY k) AS v FROM %[1]s", true},
	{"SELECT k, g, v FROM %[1]s WHERE g IN (SELECT g FROM %[2]s WHERE k > 1)", true},
	{"SELECT k, g, (SELECT sum(b.v) FROM %[2]s b WHERE b.g = a.g) AS v FROM %[1]s a", true},
	{"WITH c AS (SELECT g, sum(v) AS v FROM %[2]s GROUP BY g) SELECT k, g, c.v FROM %[1]s JOIN c USING (g)", true},
	{"SELECT k, g, v FROM %[1]s WHERE random() < 2", true},
	{"SELECT g AS k, 1 AS g, max(v) AS v FROM %[1]s GROUP BY %[1]s.g", false},
	{"SELECT k, g, CASE WHEN v > 40 THEN v ELSE g END AS v FROM %[1]s", false},
	{"SELECT k, g, lag(v) OVER (ORDER BY k, g, v) AS v FROM %[1]s", false},
	{"SELECT DISTINCT g AS k, g, g * 7 AS v FROM %[1]s", false},
}

// A pipeline is the queries of tables t2, t3, …, after the sources t0 and t1, which have these values of v.
type pipeline struct {
	values   [2][]int
	queries  []string
	additive bool
}

func newPipeline(random *rand.Rand) pipeline {
	p := pipeline{additive: true}
	for source := range p.values {
		for range 5 {
			p.values[source] = append(p.values[source], 1+random.IntN(99))
		}
	}
	for n := 2; n < 5; n++ {
		stage := stages[random.IntN(len(stages))]
		p.queries = append(p.queries, fmt.Sprintf(stage.sql, fmt.Sprint("t", n-1), fmt.Sprint("t", random.IntN(n))))
		p.additive = p.additive && stage.additive
	}
	return p
}

// sourceRows has the rows of a source, with 1000 added to the v of those that are changed. Two rows of t0 are alike but for v.
func (p pipeline) sourceRows(source int, changed func(source, row int) bool) string {
	var rows []string
	for row, v := range p.values[source] {
		if changed(source, row) {
			v += 1000
		}
		rows = append(rows, fmt.Sprintf("(%d, %d, %d)", max(row, 1-source), (row+source)/2, v))
	}
	return "SELECT * FROM (VALUES " + strings.Join(rows, ", ") + ") AS given (k, g, v)"
}

// result computes the last table with no lineage involved.
func (p pipeline) result(changed func(source, row int) bool) string {
	parts := []string{"t0 AS (" + p.sourceRows(0, changed) + ")", "t1 AS (" + p.sourceRows(1, changed) + ")"}
	for i, query := range p.queries {
		parts = append(parts, fmt.Sprintf("t%d AS (%s)", i+2, query))
	}
	return "WITH " + strings.Join(parts, ", ") + " SELECT k, v FROM t4"
}

// TestLineageMeansWhatItSays traces cells of random pipelines to their sources. PostgreSQL then computes the pipeline
// with every v changed that was not reported, which leaves the rows that qualify as they were, and must give the same cell.
func TestLineageMeansWhatItSays(t *testing.T) {
	t.Parallel()
	admin, postgres := asAdmin(t, testenv.StartGateway(t, testenv.GatewayConfig{})), client{t, dial(t, testenv.Postgres(t))}
	traced := 0
	for seed := range *pipelines {
		random, none := rand.New(rand.NewPCG(uint64(seed), 7)), func(int, int) bool { return false }
		p := newPipeline(random)
		// Steps read rows that are committed, staged or temporary.
		admin.exec(fmt.Sprintf("CREATE SCHEMA s%d; SET search_path = s%[1]d; DISCARD TEMP; CREATE TABLE t0 AS %s; CREATE TABLE t1 AS %s", seed, p.sourceRows(0, none), p.sourceRows(1, none)))
		admin.exec("BEGIN")
		for i, query := range p.queries {
			admin.exec(fmt.Sprintf("CREATE %s TABLE t%d AS %s", []string{"", "", "TEMP"}[random.IntN(3-i/2)], i+2, query))
			if random.IntN(2) == 0 {
				admin.exec("COMMIT; BEGIN")
			}
		}
		admin.exec("COMMIT")
		row := admin.exec(fmt.Sprintf("SELECT rowid, k, v FROM t4 WHERE v IS NOT NULL ORDER BY md5(k || '%d'), v LIMIT 1", seed))
		id, cell, found := strings.Cut(row, "|")
		if !found {
			continue
		}
		traced++
		const cells = "SELECT split_part(source, '.', 2) || '.' || row_id FROM lineage_cells('t4', $1, 'v', depth => 0, kind => $2) WHERE column_name = 'v'"
		reported := strings.Split(admin.exec(cells, id, "value")+", "+admin.exec(cells, id, "context"), ", ")
		after := postgres.exec(p.result(func(source, row int) bool { return !slices.Contains(reported, fmt.Sprintf("t%d.%d", source, row)) }))
		if !slices.Contains(strings.Split(after, ", "), cell) {
			t.Errorf("seed %d: the cell %s depends on more than %v in\n%s\nwhich then gives %s", seed, cell, reported, p.result(none), after)
		}
		if _, v, _ := strings.Cut(cell, "|"); p.additive {
			admin.gives("SELECT coalesce(sum(weight * value::numeric), 0)::bigint FROM lineage_cells('t4', $1, 'v', depth => 0) -- "+p.result(none), v, id)
		}
	}
	if traced < *pipelines/2 {
		t.Errorf("only %d of %d pipelines had a cell to trace", traced, *pipelines)
	}
}
