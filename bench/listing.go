package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/testenv"
)

const listedColumns = `tenant_id text NOT NULL, id bigint PRIMARY KEY, name varchar(40), price numeric(12,2) DEFAULT 0, quantity integer,
	placed timestamptz DEFAULT now(), due date, paid boolean, tags text[], doc jsonb`

// measureListing has pgJDBC list tables with their columns: all in one call, and then in a call for each table.
func measureListing(r *run) {
	count := max(int(2000*r.Scale), 1)
	table := [][]string{{fmt.Sprint(count, " tables of 10 columns"), "first time, ms", "again, ms", "table by table, ms"}}
	var expected string
	measure := func(system, address, setting string) {
		admin := r.connect(address)
		createListed(admin, count, setting)
		if system != "gateway" {
			admin.exec("ANALYZE")
		}
		together, answer := r.list(r.loginAs(address, tenantRole), 1+r.Runs, "together")
		apart, _ := r.list(r.loginAs(address, tenantRole), 1, "apart")
		if expected != "" && answer != expected {
			r.Errorf("WRONG ANSWER: rows and digest are %s from the gateway, and %s from %s", expected, answer, system)
		}
		expected = answer
		table = append(table, []string{system, milliseconds(together[0]), milliseconds(median(together[1:])), milliseconds(apart[0])})
	}

	r.dir = r.TempDir()
	gateway := r.startGateway(r.openLake())
	measure("gateway", gateway.AdminURL(), "lakegate.tenant")
	r.check(gateway.Stop())
	if r.Postgres {
		server := testenv.StartPostgres(r, postgresVersion, filepath.Join(r.dir, "postgres"), postgresSettings...)
		measure(postgresName, server.URL("postgres"), "app.tenant")
	}
	r.check(printTable(table))
}

func createListed(admin wireClient, count int, setting string) {
	const perCommit = 250
	addTenant(admin, dataset{}, setting)
	admin.exec("CREATE SCHEMA listed; GRANT USAGE ON SCHEMA listed TO %s", tenantRole)
	admin.exec("ALTER DEFAULT PRIVILEGES IN SCHEMA listed GRANT SELECT ON TABLES TO %s", tenantRole)
	for first := 0; first < count; first += perCommit {
		var script strings.Builder
		for i := first; i < min(first+perCommit, count); i++ {
			fmt.Fprintf(&script, "CREATE TABLE listed.t%05d (%s);", i, listedColumns)
		}
		admin.exec("%s", &script)
	}
}

// list returns the time of each run, and the last one's count and digest of rows.
func (r *run) list(address string, runs int, how string) (times []time.Duration, answer string) {
	return r.timesFrom(testenv.Java(r, r.program("Listing.java"), r.jdbcURL(address), strconv.Itoa(runs), how))
}
