package main

import (
	"fmt"
	"time"

	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

// A suite is analytic queries that are timed one at a time.
type suite struct {
	*run
	data dataset
	// queries gives them with their nth set of parameters.
	queries func(n int) []string
	// answers has those that are known, by the query's text. For another, the first that is given counts.
	answers map[string][][]string
	results []series
}

// A series is one system's time for each query.
type series struct {
	system string
	times  []time.Duration
}

// pass runs the queries with each of some sets of parameters, and checks the answers.
func (s *suite) pass(system string, c client, firstSet, sets int) series {
	s.Logf("querying %s", system)
	times := make([][]time.Duration, len(s.queries(0)))
	for set := range sets {
		for i, query := range s.queries(firstSet + set) {
			var rows [][]string
			times[i] = append(times[i], timed(func() { rows = c.Rows(query) }))
			if want, known := s.answers[query]; !known {
				s.answers[query] = rows
			} else if err := tpch.Check(want, rows); err != nil {
				s.Errorf("WRONG ANSWER from %s to Q%d with parameter set %d: %v", system, i+1, firstSet+set, err)
			}
		}
	}
	result := series{system: system}
	for _, runs := range times {
		result.times = append(result.times, median(runs))
	}
	return result
}

// record adds a pass to the report, and returns its geometric mean.
func (s *suite) record(result series) time.Duration {
	s.results = append(s.results, result)
	return geometricMean(result.times)
}

// timings are the geometric means of a system's first pass, and of warm passes with parameters that it has not seen.
type timings struct{ first, warm time.Duration }

func (s *suite) gateway(lake testenv.Lake, args ...string) (t timings, peakMemory int64) {
	gateway := s.startGateway(lake, args...)
	tenant, peak := s.uncached(gateway), s.watchMemory(gateway)
	first := s.pass("gateway, first", tenant, 0, 1)
	s.warm(gateway, func() { s.pass("gateway, to warm it", tenant, 0, 1) })
	t.warm, t.first = s.record(s.pass("gateway", tenant, 1, s.Runs)), s.record(first)
	_, peakMemory = peak()
	s.check(gateway.Stop())
	return t, peakMemory
}

func (s *suite) plainDuckDB(lake testenv.Lake) (t timings) {
	clients, closeAll := s.duckDB(lake, s.data, 1)
	defer closeAll()
	first := s.pass("DuckDB, first", clients[0], 0, 1)
	t.warm, t.first = s.record(s.pass("DuckDB", clients[0], 1, s.Runs)), s.record(first)
	return t
}

// otherServers scores the gateway against PostgreSQL and the peers.
func (s *suite) otherServers(work string, ours time.Duration, overPostgres float64) {
	s.eachOtherServer(s.data, func(system string, c wireClient) {
		s.pass(system+", to warm it", c, 0, 1)
		s.scoreTime(work, ours, system, s.record(s.pass(system, c, 1, s.Runs)), map[string]float64{postgresName: overPostgres}[system])
	})
}

func (s *suite) report() { s.check(printTable(seriesTable(s.results))) }

// seriesTable compares each series with the first.
func seriesTable(results []series) [][]string {
	row := func(label string, cell func(series) string) []string {
		cells := []string{label}
		for _, s := range results {
			cells = append(cells, cell(s))
		}
		return cells
	}
	rows := [][]string{row("ms", func(s series) string { return s.system })}
	for i := range results[0].times {
		rows = append(rows, row(fmt.Sprint("Q", i+1), func(s series) string { return milliseconds(s.times[i]) }))
	}
	return append(rows,
		row("total", func(s series) string { return milliseconds(sum(s.times)) }),
		row("geometric mean", func(s series) string { return milliseconds(geometricMean(s.times)) }),
		row("over the gateway's", func(s series) string {
			return fmt.Sprintf("%.2fx", float64(geometricMean(s.times))/float64(geometricMean(results[0].times)))
		}))
}
