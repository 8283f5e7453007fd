package main

import (
	"context"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

const (
	eventColumns = "id bigint, happened timestamp, kind integer, amount numeric(12,2), label text"
	eventNames   = "id, happened, kind, amount, label"
	eventValues  = `CAST(n AS bigint), timestamp '2026-01-01' + n * interval '1 second', CAST(n % 100 AS integer), CAST(n % 99991 * 0.01 AS numeric(12,2)), 'event ' || n`
)

// events has count rows for the tenant, and a tenth of that for the other.
func events(count int64) dataset {
	return dataset{
		name:   "events",
		tables: []tpch.Table{{Name: "events", Columns: "tenant_id text, " + eventColumns, Indexes: []string{"id"}}},
		fill: func(admin wireClient) {
			const fill = "INSERT INTO events SELECT '%s', %s FROM generate_series(1, %d) AS g (n)"
			admin.exec(fill, tpch.Tenant, eventValues, count)
			admin.exec(fill, tpch.OtherTenant, eventValues, count/10)
		},
	}
}

// A digest sums up rows, whatever their order. As a writer it takes one row at a time.
type digest struct {
	rows, sum uint64
	first     time.Time
}

func (d *digest) Write(row []byte) (int, error) {
	if d.rows++; d.rows == 1 {
		d.first = time.Now()
	}
	d.sum += uint64(crc32.Checksum(row, castagnoli))
	return len(row), nil
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// An export is one way to fetch all of the tenant's events.
type export struct {
	name  string
	fetch func(wireClient, *digest)
}

var exports = []export{
	{"SELECT, text", selectEvents(0)},
	{"SELECT, binary", selectEvents(1)},
	{"COPY out, text", copyEvents("text")},
	{"COPY out, binary", copyEvents("binary")},
}

func selectEvents(format int16) func(wireClient, *digest) {
	return func(c wireClient, d *digest) {
		result := c.conn.ExecParams(context.Background(), "SELECT "+eventNames+" FROM events", nil, nil, nil, []int16{format})
		for row := []byte(nil); result.NextRow(); {
			row = row[:0]
			for _, value := range result.Values() {
				row = append(append(row, value...), byte(len(value)))
			}
			_, _ = d.Write(row)
		}
		_, err := result.Close()
		c.check(err)
	}
}

func copyEvents(format string) func(wireClient, *digest) {
	return func(c wireClient, d *digest) {
		_, err := c.conn.CopyTo(context.Background(), d, fmt.Sprintf("COPY events (%s) TO STDOUT (FORMAT %s)", eventNames, format))
		c.check(err)
	}
}

func measureExport(r *run) {
	const memoryBudget = 500e6
	count := int64(6_000_000 * r.Scale)
	data, sums := events(count), map[string]uint64{}
	table := [][]string{{fmt.Sprint(count, " rows"), "", "first row, ms", "all rows, ms"}}
	fetch := func(system string, c wireClient, e export) (firstRow time.Duration) {
		d, start := &digest{}, time.Now()
		e.fetch(c, d)
		if want, known := sums[e.name]; known && d.sum != want || d.rows < uint64(count) {
			r.Errorf("WRONG ANSWER from %s to %s: %d rows, whose digest is %d and not %d", system, e.name, d.rows, d.sum, want)
		}
		sums[e.name] = d.sum
		return d.first.Sub(start)
	}
	measure := func(system string, c wireClient, e export) time.Duration {
		var firstRow time.Duration
		took := r.medianTime(func() { firstRow = fetch(system, c, e) })
		table = append(table, []string{system, e.name, milliseconds(firstRow), milliseconds(took)})
		return took
	}

	gateway := r.startGateway(r.loadedLake(data))
	tenant, peak := r.uncached(gateway), r.watchMemory(gateway)
	var firstRow time.Duration
	took := timed(func() { firstRow = fetch("gateway", tenant, exports[0]) })
	table = append(table, []string{"gateway, first run", exports[0].name, milliseconds(firstRow), milliseconds(took)})
	r.warm(gateway, func() { fetch("gateway", tenant, exports[0]) })
	ours := make([]time.Duration, len(exports))
	for i, e := range exports {
		ours[i] = measure("gateway", tenant, e)
	}
	_, memory := peak()
	r.check(gateway.Stop())
	r.eachOtherServer(data, func(system string, c wireClient) {
		fetch(system, c, exports[0])
		for i, e := range exports {
			r.scoreTime(e.name, ours[i], system, measure(system, c, e), map[string]float64{postgresName: 2}[system])
		}
	})
	r.check(printTable(table))
	r.reportSize("peak memory", memory, memoryBudget)
}
