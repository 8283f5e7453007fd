package main

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

const (
	// The first value of the dashboard counts the commits that it shows.
	dashboardQuery = `SELECT count(*) FILTER (WHERE id < 0), kind, count(*), sum(amount), max(happened)
		FROM events WHERE happened >= timestamp '2026-01-02' GROUP BY kind ORDER BY kind LIMIT 20`
	dashboardInsert = "INSERT INTO %s VALUES ('" + tpch.Tenant + "', -1, timestamp '2026-01-02', 0, 1.00, 'late')"
	commitInterval  = 100 * time.Millisecond
)

func measureDashboard(r *run) {
	r.dir = r.TempDir()
	data := events(int64(3_000_000 * r.Scale))
	lake := r.loadedLake(data)
	repeated := func(c client) time.Duration {
		want := c.Rows(dashboardQuery)
		return r.latencyOf(func() error {
			rows, err := c.Query(dashboardQuery)
			if err != nil {
				return err
			}
			return tpch.Check(want, rows)
		})
	}

	// DuckDB comes first, so it is the gateway that reads the other's small files.
	var commits atomic.Int64
	clients, closeAll := r.duckDB(lake, data, 2)
	theirs := r.besideCommits(clients[0], clients[1], "lake.main.events", &commits)
	closeAll()

	gateway := r.startGateway(lake)
	uncached, cached := r.uncached(gateway), r.connect(gateway.URL(tenantRole, tenantPassword))
	r.warm(gateway, func() { uncached.Rows(dashboardQuery) })
	r.scoreTime("Dashboard, cached", repeated(cached), "own uncached", repeated(uncached), 20)
	const changing = "Dashboard, 10 commits a second"
	r.scoreTime(changing+", cached", r.besideCommits(cached, uncached, "events", &commits), "DuckDB", theirs, 2)
	r.scoreTime(changing+", uncached", r.besideCommits(uncached, cached, "events", &commits), "DuckDB", theirs, 2)
}

// latencyOf is the mean time of work that one client repeats.
func (r *run) latencyOf(work func() error) time.Duration {
	_, perSecond := r.throughput(1, func(int, int64) error { return work() })
	return time.Duration(float64(time.Second) / perSecond)
}

// besideCommits times the dashboard while another client commits. Each answer must show every commit that came before it.
func (r *run) besideCommits(reader, writer client, table string, commits *atomic.Int64) time.Duration {
	first, _ := withoutCommits(reader.Rows(dashboardQuery))
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var writing errgroup.Group
	writing.Go(func() error {
		for ticks := time.Tick(commitInterval); ctx.Err() == nil; <-ticks {
			if err := writer.Try(fmt.Sprintf(dashboardInsert, table)); err != nil {
				return err
			}
			commits.Add(1)
		}
		return nil
	})
	took := r.latencyOf(func() error {
		acknowledged := commits.Load()
		rows, err := reader.Query(dashboardQuery)
		if err != nil {
			return err
		}
		rest, shown := withoutCommits(rows)
		if shown < acknowledged || shown > commits.Load()+1 {
			return fmt.Errorf("WRONG ANSWER: it shows %d commits after %d", shown, acknowledged)
		}
		return tpch.Check(first, rest)
	})
	stop()
	r.check(writing.Wait())
	return took
}

// withoutCommits takes out of an answer the commits that it says it shows. Each has added 1 to the first row's count and sum.
func withoutCommits(rows [][]string) (rest [][]string, commits int64) {
	commits, _ = strconv.ParseInt(rows[0][0], 10, 64)
	for _, column := range []int{0, 2, 3} {
		value, _ := strconv.ParseFloat(rows[0][column], 64)
		rows[0][column] = strconv.FormatFloat(value-float64(commits), 'f', 2, 64)
	}
	return rows, commits
}
