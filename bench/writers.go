package main

import (
	"fmt"

	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/testenv/duck"
	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

// A keyedTable is written to. It also has the column tenant_id, which each system fills in by itself.
type keyedTable struct{ name, columns, key string }

// A server has new, empty tables, and a role named after each tenant.
type server struct {
	name    string
	admin   string           // a URL
	gateway *testenv.Gateway // nil for PostgreSQL
}

// eachServer passes on the gateway and PostgreSQL in turn, each with a run that ends when measure does.
func (r *run) eachServer(tables []keyedTable, gatewayArgs []string, measure func(*run, server)) {
	r.apart(func(r *run) {
		gateway := r.startGateway(r.openLake(), gatewayArgs...)
		createKeyed(r.connect(gateway.AdminURL()), tables, "tenant_id text", "lakegate.tenant")
		measure(r, server{"gateway", gateway.AdminURL(), gateway})
	})
	if !r.Postgres {
		return
	}
	r.apart(func(r *run) {
		address := testenv.StartPostgres(r, postgresVersion, r.dir, postgresSettings...).URL("postgres")
		admin := r.connect(address)
		createKeyed(admin, tables, "tenant_id text DEFAULT current_setting('app.tenant')", "app.tenant")
		for _, table := range tables {
			secureRows(admin, table.name)
		}
		measure(r, server{name: postgresName, admin: address})
	})
}

func createKeyed(admin wireClient, tables []keyedTable, tenantColumn, setting string) {
	for _, table := range tables {
		key := ""
		if table.key != "" {
			key = ", PRIMARY KEY (tenant_id, " + table.key + ")"
		}
		admin.exec("CREATE TABLE %s (%s, %s%s)", table.name, table.columns, tenantColumn, key)
	}
	for _, tenant := range []string{tpch.Tenant, tpch.OtherTenant} {
		admin.exec("CREATE ROLE %s LOGIN PASSWORD '%s'; ALTER ROLE %[1]s SET %[3]s = '%[1]s'", tenant, tenantPassword, setting)
		admin.exec("GRANT ALL ON ALL TABLES IN SCHEMA public TO %s", tenant)
	}
}

// withDuckDB passes on plain DuckDB, with a new lake of the same kind. It has one tenant, no keys and no fsync of data files.
func (r *run) withDuckDB(tables []keyedTable, settings []string, measure func(*run, client)) {
	r.apart(func(r *run) {
		lake := r.openLake()
		lake.Dir = r.dir
		db := duck.Attach(r, lake)
		db.Exec("CREATE TABLE warm AS FROM range(100)") // A new bucket takes seconds over its first file.
		db.Exec(settings...)
		for _, table := range tables {
			db.Exec(fmt.Sprintf("CREATE TABLE %s (%s, tenant_id text DEFAULT '%s')", table.name, table.columns, tpch.Tenant))
		}
		measure(r, db)
	})
}

// apart runs body with a folder and services of its own.
func (r *run) apart(body func(*run)) {
	if !inScope(func(s *scope) { body(&run{scope: s, options: r.options, scores: r.scores, dir: s.TempDir()}) }) {
		r.Fatalf("the measurement failed")
	}
}

// expect checks a query's one value.
func (r *run) expect(system string, c client, query string, want int64) {
	if got := c.Rows(query)[0][0]; got != fmt.Sprint(want) {
		r.Errorf("WRONG ANSWER from %s: %s gives %s, not %d", system, query, got, want)
	}
}
