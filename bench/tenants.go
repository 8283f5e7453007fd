package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lakegate/lakegate/internal/testenv/duck"
	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

const (
	tenantClients            = 16
	tenantMemory, tenantDisk = 2e9, 500e6
)

// A crowd is tenants in one table. The nth has 1/n of the first's rows, and of its traffic.
type crowd struct {
	tenants, largest int64
	// writes counts each tenant's, each of which adds 1 to the sum of its totals.
	writes []atomic.Int64
	lastID atomic.Int64
}

func (c *crowd) rows(tenant int64) int64 { return c.largest / tenant }

func (c *crowd) pick() int64 {
	for {
		if tenant := rand.Int64N(c.tenants) + 1; rand.Int64N(tenant) == 0 {
			return tenant
		}
	}
}

// A session runs a statement as a tenant. The statement names the tenant too, for a system that has no scopes.
type session func(tenant, sql string) ([][]string, error)

// act does one thing for some tenant: 45% reads by key, 45% summaries, 8% inserts and 2% updates.
func (c *crowd) act(run session) error {
	n := c.pick()
	tenant, id := fmt.Sprint("t", n), rand.Int64N(c.rows(n))+1
	var write string
	switch dice := rand.IntN(100); {
	case dice < 45:
		return expectValue(fmt.Sprint(tenant, " order ", id))(run(tenant, fmt.Sprintf("SELECT note, total FROM orders WHERE tenant_id = '%s' AND id = %d", tenant, id)))
	case dice < 90:
		return expectValue(fmt.Sprint(id))(run(tenant, fmt.Sprintf(
			"SELECT count(*), sum(total), max(placed) FROM orders WHERE tenant_id = '%s' AND id <= %d", tenant, id)))
	case dice < 98:
		write = fmt.Sprintf("INSERT INTO orders VALUES ('%s', %d, date '2027-01-01', 1, 'new')", tenant, c.largest+c.lastID.Add(1))
	default:
		write = fmt.Sprintf("UPDATE orders SET total = total + 1 WHERE tenant_id = '%s' AND id = %d", tenant, id)
	}
	_, err := run(tenant, write)
	c.writes[n].Add(1)
	return err
}

func measureTenants(r *run) {
	r.dir = r.TempDir()
	c := &crowd{tenants: max(int64(2000*r.Scale), 1), largest: max(int64(500_000*r.Scale), 1)}
	c.writes = make([]atomic.Int64, c.tenants+1)
	data := dataset{
		tables: []tpch.Table{{Name: "orders", Columns: "tenant_id text, id bigint PRIMARY KEY, placed date, total bigint, note text"}},
		fill: func(admin wireClient) {
			admin.exec(`INSERT INTO orders SELECT 't' || t, n, date '2026-01-01' + CAST(n %% 365 AS integer), 0, 't' || t || ' order ' || n
				FROM generate_series(1, %d) AS a (t), generate_series(1, %d / t) AS b (n) ORDER BY t, n`, c.tenants, c.largest)
			admin.exec("CREATE ROLE service LOGIN PASSWORD '%s'; ALTER ROLE service SET lakegate.tenants = '*'; GRANT ALL ON orders TO service", tenantPassword)
		},
	}
	lake := r.loadedLake(data)
	rate := func(sessions []session) float64 {
		_, perSecond := r.throughput(len(sessions), func(i int, _ int64) error { return c.act(sessions[i]) })
		return perSecond
	}

	// DuckDB comes first, so it is the gateway that reads the other's small files.
	db := duck.Attach(r, lake)
	theirs := rate(duckSessions(db))
	db.Close()

	gateway := r.startGateway(lake, "--memory-limit", fmt.Sprint(int64(tenantMemory)), "--cache-size", fmt.Sprint(int64(tenantDisk)))
	peak, sessions := r.watchMemory(gateway), make([]session, tenantClients)
	for i := range sessions {
		service := r.connect(gateway.URL("service", tenantPassword))
		service.exec("SET lakegate.result_cache = off")
		sessions[i] = func(tenant, sql string) ([][]string, error) {
			return service.Query("SET lakegate.tenant = '" + tenant + "'; " + sql)
		}
	}
	work := fmt.Sprint(c.tenants, " tenants")
	r.scoreRate(work+", just started", rate(sessions), "DuckDB", theirs, 0)
	r.checkTotals(c, sessions[0])
	r.scoreRate(work, rate(sessions), "DuckDB", theirs, 5)
	r.checkTotals(c, sessions[0])
	_, memory := peak()
	r.reportSize("peak memory", memory, tenantMemory)
	r.reportSize("disk space for copies", int64(gateway.Metric("lakegate_copy_bytes")), tenantDisk)
}

// checkTotals reads every tenant, which also ends the time in which some are new to the gateway.
func (r *run) checkTotals(c *crowd, run session) {
	for n := int64(1); n <= c.tenants; n++ {
		r.check(expectValue(fmt.Sprint(c.writes[n].Load()))(run(fmt.Sprint("t", n), "SELECT sum(total) FROM orders")))
	}
}

// duckSessions read side by side. They write in turn, since DuckLake would abort most of their updates, and can lose one.
func duckSessions(db *duck.DB) []session {
	var writing sync.Mutex
	sessions := make([]session, tenantClients)
	for i := range sessions {
		conn := db.Connect()
		conn.Exec("USE lake")
		sessions[i] = func(_, sql string) ([][]string, error) {
			if !strings.HasPrefix(sql, "SELECT") {
				writing.Lock()
				defer writing.Unlock()
			}
			return conn.Query(sql)
		}
	}
	return sessions
}
