package main

import (
	"context"
	"fmt"
	"time"

	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

// A series is one system's time for each query.
type series struct {
	system string
	times  []time.Duration
}

func measureTPCH(r *run) {
	b := tpch.New(r, r.Scale)
	data := dataset{name: "tpch", tables: b.Tables, prepare: b.Generate, fill: func(admin wireClient) {
		r.check(b.Fill(context.Background(), admin.conn))
	}}
	if b.Answers == nil {
		r.Logf("there are no published answers at this scale, so every system must give the gateway's first")
	}
	pass := func(system string, c client, runs int) series {
		r.Logf("querying %s", system)
		s := series{system: system}
		for i, query := range b.Queries {
			times := make([]time.Duration, runs)
			for run := range times {
				start := time.Now()
				rows := c.Rows(query)
				times[run] = time.Since(start)
				if len(b.Answers) == i {
					b.Answers = append(b.Answers, rows)
				}
				if err := tpch.Check(b.Answers[i], rows); err != nil {
					r.Errorf("WRONG ANSWER from %s to Q%d: %v", system, i+1, err)
				}
			}
			s.times = append(s.times, median(times))
		}
		return s
	}

	lake := r.openLake()
	gateway, tenant := r.startGateway(lake, data)
	cold := pass("gateway, cold", tenant, 1)
	r.warm(gateway, func() { pass("gateway, to warm it", tenant, 1) })
	results := []series{pass("gateway", tenant, r.Runs), cold}
	r.check(gateway.Stop())
	r.eachBaseline(lake, data, func(system string, c client) {
		pass(system+", to warm it", c, 1)
		results = append(results, pass(system, c, r.Runs))
	})
	r.check(printTable(tpchTable(results)))
}

// tpchTable compares each series with the first.
func tpchTable(results []series) [][]string {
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
		row("geometric mean", func(s series) string { return milliseconds(geometricMean(s.times)) }),
		row("over the gateway's", func(s series) string {
			return fmt.Sprintf("%.2fx", float64(geometricMean(s.times))/float64(geometricMean(results[0].times)))
		}))
}
