package main

import (
	"fmt"
	"time"

	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

const (
	eventColumns = "tenant_id text, id bigint, happened timestamp, kind integer, amount numeric(12,2), label text"
	fillEvents   = `INSERT INTO events
		SELECT '%s', n, timestamp '2026-01-01' + n * interval '1 second', n %% 100, n %% 99991 * 0.01, 'event ' || n
		FROM generate_series(1, %d) AS g (n)`
	streamQuery = "SELECT id, happened, kind, amount, label FROM events"
)

func measureStream(r *run) {
	count := int64(10_000_000 * r.Scale)
	data := dataset{
		name:   "stream",
		tables: []tpch.Table{{Name: "events", Columns: eventColumns, Indexes: []string{"id"}}},
		fill: func(admin wireClient) {
			admin.exec(fillEvents, tpch.Tenant, count)
			admin.exec(fillEvents, tpch.OtherTenant, count/10)
		},
	}
	measure := func(system string, c client, runs int) []string {
		firsts, totals := make([]time.Duration, runs), make([]time.Duration, runs)
		for run := range runs {
			var rows, sum int64
			start := time.Now()
			c.Stream(streamQuery, func(id int64) {
				if rows == 0 {
					firsts[run] = time.Since(start)
				}
				rows, sum = rows+1, sum+id
			})
			totals[run] = time.Since(start)
			if rows != count || sum != count*(count+1)/2 {
				r.Errorf("WRONG ANSWER from %s: %d rows, whose ids add up to %d", system, rows, sum)
			}
		}
		return []string{system, milliseconds(median(firsts)), milliseconds(median(totals))}
	}

	lake := r.openLake()
	gateway, tenant := r.startGateway(lake, data)
	table := [][]string{{fmt.Sprint(count, " rows"), "first row, ms", "all rows, ms", "extra memory, MB"}}
	measureGateway := func(system string, runs int) {
		peak := r.watchMemory(gateway)
		row := measure(system, tenant, runs)
		before, most := peak()
		table = append(table, append(row, megabytes(most-before)))
	}
	measureGateway("gateway, cold", 1)
	r.warm(gateway, func() { measure("gateway", tenant, 1) })
	measureGateway("gateway", r.Runs)
	r.check(gateway.Stop())
	r.eachBaseline(lake, data, func(system string, c client) {
		measure(system, c, 1)
		table = append(table, append(measure(system, c, r.Runs), "-"))
	})
	r.check(printTable(table))
	fmt.Println("\nDuckDB runs in this process, so it neither encodes nor sends its rows.")
}
