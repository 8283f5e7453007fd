package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/testenv/duck"
	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

const (
	bulkMemory = "2GB"
	bulkCopy   = "COPY orders (id, placed, total, note) FROM %s (FORMAT csv, HEADER false)"
	bulkUpdate = "UPDATE orders SET total = total + 1 WHERE id % 2 = 0"
)

var bulkTables = []keyedTable{{"orders", "id bigint, placed date, total bigint, note text", "id"}}

// measureBulk loads a table with a primary key and updates half of it, while another tenant writes to the same table.
func measureBulk(r *run) {
	count := int64(10_000_000 * r.Scale)
	file := filepath.Join(r.TempDir(), "orders.csv")
	db := duck.Open(r)
	db.Exec(fmt.Sprintf("COPY (SELECT n, DATE '2026-01-01' + CAST(n %% 365 AS int), n, 'order ' || n FROM generate_series(1, %d) g (n)) TO %s (HEADER false)",
		count, ducksql.String(file)))
	db.Close()
	check := func(r *run, system string, c client) {
		r.expect(system, c, "SELECT count(*) FROM orders", count)
		r.expect(system, c, "SELECT CAST(sum(total - id) AS bigint) FROM orders", count/2)
	}

	table := [][]string{{fmt.Sprint(count, " rows"), "", "seconds", "peak memory, MB", "neighbour's commits", "their longest, ms"}}
	r.eachServer(bulkTables, []string{"--memory-limit", bulkMemory}, func(r *run, s server) {
		tenant, loader := r.connect(r.loginAs(s.admin, tpch.Tenant)), r.loader(s)
		n := &neighbour{wireClient: r.connect(r.loginAs(s.admin, tpch.OtherTenant))}
		table = append(table,
			r.beside(n, s, "load", func() { loader.copyFrom(file, fmt.Sprintf(bulkCopy, "STDIN")) }),
			r.beside(n, s, "update half", func() { tenant.Rows(bulkUpdate) }))
		check(r, s.name, tenant)
		r.expect(s.name, n, "SELECT count(*) + max(total) FROM orders", 2*n.commits)
	})
	r.withDuckDB(bulkTables, []string{"SET memory_limit = '" + bulkMemory + "'"}, func(r *run, c client) {
		for _, step := range [][2]string{{"load", fmt.Sprintf(bulkCopy, ducksql.String(file))}, {"update half", bulkUpdate}} {
			table = append(table, []string{"DuckDB", step[0], seconds(func() { c.Rows(step[1]) }), "-", "-", "-"})
		}
		check(r, "DuckDB", c)
	})
	r.check(printTable(table))
	fmt.Printf("\nThe gateway and DuckDB have a memory limit of %s. DuckDB checks no key, and has no neighbour, whom it would abort.\n", bulkMemory)
}

func seconds(work func()) string {
	return fmt.Sprintf("%.1f", timed(work).Seconds())
}

// A neighbour is another tenant, which commits an insert and an update at a time.
type neighbour struct {
	wireClient
	commits int64
}

const neighbourPause = 20 * time.Millisecond

// beside times work while the neighbour writes, and returns a row of the report.
func (r *run) beside(n *neighbour, s server, step string, work func()) []string {
	r.Logf("%s: %s", s.name, step)
	peak := func() (before, most int64) { return 0, 0 }
	if s.gateway != nil {
		peak = r.watchMemory(s.gateway)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var writing errgroup.Group
	var longest time.Duration
	earlier := n.commits
	writing.Go(func() error {
		for ; ctx.Err() == nil; time.Sleep(neighbourPause) {
			start := time.Now()
			err := n.Try(fmt.Sprintf("INSERT INTO orders (id, total) VALUES (%d, 0); UPDATE orders SET total = total + 1 WHERE id = 0", n.commits))
			if err != nil {
				return err
			}
			n.commits, longest = n.commits+1, max(longest, time.Since(start))
		}
		return nil
	})
	took := seconds(work)
	stop()
	r.check(writing.Wait())
	_, most := peak()
	return []string{s.name, step, took, megabytes(most), fmt.Sprint(n.commits - earlier), milliseconds(longest)}
}
