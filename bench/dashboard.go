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
	dashboardInsert = "INSERT INTO %s VALUES ('" + tpch.Tenant + "', -1, timestamp '2026-06-01', 0, 1.00, 'late')"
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
		if shown, _ := strconv.ParseInt(rows[0][0], 10, 64); shown < acknowledged {
			return fmt.Errorf("WRONG ANSWER: it shows %d commits after %d", shown, acknowledged)
		}
		return nil
	})
	stop()
	r.check(writing.Wait())
	return took
}
