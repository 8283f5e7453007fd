package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/testenv"
)

// Each tenant has one client, so every commit writes files of its own, even when several share a snapshot.
const (
	upkeepTenants = 16
	upkeepRows    = 20_000 // of each tenant, at the start
	upkeepCommits = 10_000
	// restTime is a little longer than a gateway waits before it takes a table to have come to rest.
	restTime = 14 * time.Second
	scanRuns = 7 // for each of --runs, since a scan is short
)

// wornLake is a gateway, and what has become of its lake.
type wornLake struct {
	name      string
	gateway   *testenv.Gateway
	admin     wireClient
	writing   time.Duration
	mostFiles int
	scans     []time.Duration
}

const ordersTable = "(tenant_id text, id bigint PRIMARY KEY, total bigint, note text)"

// openWorn starts the gateway on a folder of its own.
func (r *run) openWorn(name string, args ...string) *wornLake {
	own := *r
	own.dir = r.TempDir()
	l := &wornLake{name: name, gateway: r.startGateway(own.openLake(), append(args, "--cleanup-delay=0s")...)}
	l.admin = r.connect(l.gateway.AdminURL())
	l.admin.exec("CREATE TABLE orders " + ordersTable)
	return l
}

// chill restarts the gateway without its caches, so that every scan reads the lake.
func (r *run) chill(l *wornLake) {
	r.check(l.gateway.Stop())
	l.gateway.Config.Args = append(l.gateway.Config.Args, "--cache-size=0")
	l.gateway.Restart()
	l.admin = r.connect(l.gateway.AdminURL())
	l.admin.exec("SET lakegate.result_cache = off")
}

func (l *wornLake) files() (present, all int) {
	row := l.admin.Rows("SELECT sum(files), sum(files + history_files) FROM lake_storage()")[0]
	_, err := fmt.Sscan(row[0]+" "+row[1], &present, &all)
	l.admin.check(err)
	return present, all
}

// upkeepCommit is a tenant's nth commit, of which every other is an update. A tenth of those go to one hot row.
func upkeepCommit(tenant, n int) string {
	if n%2 == 0 {
		return fmt.Sprintf("INSERT INTO orders VALUES ('t%d', %d, 1, 'new')", tenant, upkeepRows+1+n)
	}
	id := 1
	if random := rand.New(rand.NewPCG(uint64(tenant), uint64(n))); random.IntN(10) > 0 {
		id += random.IntN(upkeepRows)
	}
	return fmt.Sprintf("UPDATE orders SET total = total + 1 WHERE id = %d", id)
}

func (r *run) wear(l *wornLake, each int) {
	r.Logf("committing to the lake %s", l.name)
	l.admin.exec("INSERT INTO orders SELECT 't' || t, id, 0, md5(id::text) FROM generate_series(0, %d) t, generate_series(1, %d) id", upkeepTenants-1, upkeepRows)
	var clients errgroup.Group
	start := time.Now()
	for tenant := range upkeepTenants {
		c := r.connect(l.gateway.AdminURL())
		c.exec("SET lakegate.tenant = 't%d'", tenant)
		clients.Go(func() (err error) {
			for n := 0; n < each && err == nil; n++ {
				err = c.Try(upkeepCommit(tenant, n))
			}
			return err
		})
	}
	done := make(chan error)
	go func() { done <- clients.Wait() }()
	for l.writing == 0 {
		select {
		case err := <-done:
			r.check(err)
			l.writing = time.Since(start)
		case <-time.After(2 * time.Second):
		}
		_, all := l.files()
		l.mostFiles = max(l.mostFiles, all)
	}
	r.Logf("that took %.0f s, and left at most %d files", l.writing.Seconds(), l.mostFiles)
}

func measureUpkeep(r *run) {
	each := max(int(upkeepCommits*r.Scale)/upkeepTenants, 1)
	kept, left := r.openWorn("with upkeep"), r.openWorn("uncompacted", "--no-upkeep")
	r.wear(kept, each)
	rested := time.After(restTime)
	r.wear(left, each)
	<-rested
	const turns = "lakegate_upkeep_turn_seconds"
	fmt.Printf("With upkeep, the commits made %.0f snapshots. Compaction made them wait %.0f times, for %.0f ms on average.\n\n",
		kept.gateway.Metric("lakegate_commit_snapshots_total"), kept.gateway.Metric(turns+"_count"), 1000*kept.gateway.Metric(turns+"_sum")/kept.gateway.Metric(turns+"_count"))

	// The same rows, in one load.
	fresh := r.openWorn("freshly loaded")
	r.check(pipeRows(kept.admin, fresh.admin))
	lakes := []*wornLake{fresh, kept, left}
	for _, l := range lakes {
		r.chill(l)
	}
	const scan = "SELECT sum(total) FROM orders WHERE note <> ''"
	for range r.Runs * scanRuns {
		for _, l := range lakes {
			l.scans = append(l.scans, timed(func() { r.check(expectValue(fmt.Sprint(each * upkeepTenants))(l.admin.Query(scan))) }))
		}
	}

	table := [][]string{{fmt.Sprint(each*upkeepTenants, " commits"), "writing, s", "files read", "with history", "most at any time", "cold scan, ms", "over fresh"}}
	for _, l := range lakes {
		present, all := l.files()
		table = append(table, []string{l.name, fmt.Sprintf("%.1f", l.writing.Seconds()), fmt.Sprint(present), fmt.Sprint(all), fmt.Sprint(max(l.mostFiles, all)),
			milliseconds(median(l.scans)), fmt.Sprintf("%.2fx", median(l.scans).Seconds()/median(fresh.scans).Seconds())})
	}
	r.check(printTable(table))
	r.scoreTime("Cold scan after small commits", median(kept.scans), "a fresh load", median(fresh.scans), 1/1.5)
}

// pipeRows copies the table orders from one gateway to another.
func pipeRows(from, to wireClient) error {
	var rows bytes.Buffer
	if _, err := from.conn.CopyTo(context.Background(), &rows, "COPY orders TO STDOUT"); err != nil {
		return err
	}
	_, err := to.conn.CopyFrom(context.Background(), &rows, "COPY orders FROM STDIN")
	return err
}
