package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

// measureBatch inserts rows into a table with a primary key, by COPY and by each driver's batch of one-row INSERTs.
func measureBatch(r *run) {
	const warmUp = 2
	count, batches := int64(10_000*r.Scale), int64(warmUp+r.Runs)
	table := [][]string{{fmt.Sprint(count, " rows, ms"), "COPY", "JDBC", "psycopg"}}
	r.eachServer([]keyedTable{{"events", eventColumns, "id"}}, nil, func(r *run, s server) {
		loader, file := r.loader(s), filepath.Join(r.TempDir(), "rows")
		var copies []time.Duration
		for batch := range batches {
			loader.copyTo(file, fmt.Sprintf("COPY (SELECT %s FROM generate_series(%d, %d) AS g (n)) TO STDOUT", eventValues, batch*count+1, (batch+1)*count))
			copies = append(copies, timed(func() { loader.copyFrom(file, "COPY events ("+eventNames+") FROM STDIN") }))
		}
		copying, address := median(copies[warmUp:]), r.loginAs(s.admin, tpch.Tenant)
		row, done := []string{s.name, milliseconds(copying)}, count*batches
		insert := func(driver string, program *exec.Cmd) {
			program.Args = append(program.Args, fmt.Sprint(done+1), fmt.Sprint(count), fmt.Sprint(batches))
			times, _ := r.timesFrom(program)
			took := median(times[warmUp:])
			if row, done = append(row, milliseconds(took)), done+count*batches; s.gateway != nil {
				r.scoreTime("Batch of INSERTs, "+driver, took, "own COPY", copying, 0.1)
			}
		}
		insert("JDBC", testenv.Java(r, r.program("Batch.java"), r.jdbcURL(address)))
		insert("psycopg", testenv.Python(r, []string{"psycopg[binary]==3.3.11"}, r.program("batch.py"), address))
		r.expect(s.name, loader, "SELECT sum(id) FROM events WHERE label = 'event ' || id AND amount = id % 99991 * 0.01", done*(done+1)/2)
		table = append(table, row)
	})
	r.check(printTable(table))
}
