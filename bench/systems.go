package main

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/testenv/duck"
	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

const (
	postgresVersion = 18
	// The role that every timed query runs as.
	tenantRole, tenantPassword = "tenant", "bench"
)

var postgresSettings = []string{
	"shared_buffers=2GB", "effective_cache_size=8GB", "work_mem=256MB", "maintenance_work_mem=1GB",
	"random_page_cost=1.1", "max_wal_size=8GB",
}

// A run is one workload's measurement.
type run struct {
	*scope
	options
	dir string // holds the loaded data
}

// A dataset is tables with two tenants' rows.
type dataset struct {
	name   string
	tables []tpch.Table
	// prepare does the work that loading times should not include. It may be nil.
	prepare func()
	fill    func(wireClient)
}

// load creates and fills the tables and calls finish, unless an earlier run got that far.
func (r *run) load(system string, admin wireClient, data dataset, finish func()) {
	if admin.Try("SELECT * FROM loaded") == nil {
		return
	}
	if data.prepare != nil {
		data.prepare()
	}
	for _, table := range data.tables {
		admin.exec("DROP TABLE IF EXISTS %s CASCADE", table.Name)
		admin.exec("CREATE TABLE %s (%s)", table.Name, table.Columns)
	}
	start := time.Now()
	data.fill(admin)
	finish()
	r.Logf("loaded %s in %.1f s", system, time.Since(start).Seconds())
	admin.exec("CREATE TABLE loaded (done boolean)")
}

// addTenant makes the tenant's role, whose setting names the tenant.
func addTenant(admin wireClient, data dataset, setting string) {
	admin.exec("DROP ROLE IF EXISTS %s", tenantRole)
	admin.exec("CREATE ROLE %s LOGIN PASSWORD '%s'", tenantRole, tenantPassword)
	admin.exec("ALTER ROLE %s SET %s = '%s'", tenantRole, setting, tpch.Tenant)
	for _, table := range data.tables {
		admin.exec("GRANT SELECT ON %s TO %s", table.Name, tenantRole)
	}
}

// openLake starts the services that the lake needs.
func (r *run) openLake() testenv.Lake {
	lake := testenv.Lake{Dir: filepath.Join(r.dir, r.Lake)}
	if r.Lake == "postgres-s3" {
		lake.Catalog = testenv.StartPostgres(r, postgresVersion, filepath.Join(r.dir, "catalog")).URL("postgres")
		lake.Bucket = testenv.StartS3(r, filepath.Join(r.dir, "s3")).Bucket(r, "lake")
	}
	return lake
}

// startGateway loads the lake through a gateway, and returns a new one that has read nothing.
func (r *run) startGateway(lake testenv.Lake, data dataset) (*testenv.Gateway, client) {
	gateway := testenv.StartGateway(r, lake.Gateway(r.GatewayArg...))
	admin := r.connect(gateway.AdminURL())
	r.load("the gateway", admin, data, func() { addTenant(admin, data, "lakegate.tenant") })
	r.check(gateway.Stop())
	gateway.Restart()
	tenant := r.connect(gateway.URL(tenantRole, tenantPassword))
	tenant.exec("SET lakegate.result_cache = off")
	return gateway, tenant
}

// warm repeats read until the gateway has made what local copies it is going to.
func (r *run) warm(gateway *testenv.Gateway, read func()) {
	if !gateway.Warm(read) {
		r.Logf("the gateway does not read everything from local copies")
	}
}

// eachBaseline passes on the other systems in turn. No gateway may be running.
func (r *run) eachBaseline(lake testenv.Lake, data dataset, measure func(system string, c client)) {
	db := duck.Attach(r, lake)
	db.Exec("USE memory")
	for _, table := range data.tables {
		db.Exec(tenantView(table.Name, "lake.main"))
	}
	measure("DuckDB", duckClient{db})
	db.Close()

	if r.Postgres {
		measure(fmt.Sprint("PostgreSQL ", postgresVersion), r.startPostgres(data))
	}
	for i, address := range r.Peer {
		name := fmt.Sprint("peer ", i+1)
		measure(name, r.loadPeer(name, address, data))
	}
}

// tenantView stands in for tenancy where a system has none.
func tenantView(table, schema string) string {
	return fmt.Sprintf("CREATE OR REPLACE VIEW %s AS SELECT * FROM %s.%[1]s WHERE tenant_id = '%[3]s'", table, schema, tpch.Tenant)
}

func (r *run) startPostgres(data dataset) client {
	server := testenv.StartPostgres(r, postgresVersion, filepath.Join(r.dir, "postgres"), postgresSettings...)
	admin := r.connect(server.URL("postgres"))
	r.load("PostgreSQL", admin, data, func() {
		addTenant(admin, data, "app.tenant")
		for _, table := range data.tables {
			secureRows(admin, table.Name)
			admin.exec("ALTER TABLE %s ADD PRIMARY KEY (tenant_id, %s)", table.Name, table.Indexes[0])
			for _, columns := range table.Indexes[1:] {
				admin.exec("CREATE INDEX ON %s (tenant_id, %s)", table.Name, columns)
			}
		}
		admin.exec("VACUUM ANALYZE")
		admin.exec("CHECKPOINT")
	})
	return r.connect(r.loginAs(server.URL("postgres"), tenantRole))
}

func secureRows(admin wireClient, table string) {
	admin.exec("ALTER TABLE %s ENABLE ROW LEVEL SECURITY", table)
	admin.exec("CREATE POLICY own_rows ON %s USING (tenant_id = current_setting('app.tenant'))", table)
}

func (r *run) loginAs(address, role string) string {
	parsed, err := url.Parse(address)
	r.check(err)
	parsed.User = url.UserPassword(role, tenantPassword)
	return parsed.String()
}

// loadPeer puts the tables in one schema, and views of the tenant's rows in another.
func (r *run) loadPeer(name, address string, data dataset) client {
	peer := r.connect(address)
	schema := strings.ReplaceAll(fmt.Sprintf("lakegate_bench_%s_%.4f", data.name, r.Scale), ".", "_")
	use := func(schema string) {
		peer.exec("CREATE SCHEMA IF NOT EXISTS %s", schema)
		peer.exec("SET search_path = '%s'", schema)
	}
	use(schema)
	r.load(name, peer, data, func() {
		if err := peer.Try("ANALYZE"); err != nil {
			r.Logf("%s goes without statistics: %v", name, err)
		}
	})
	use(schema + "_tenant")
	for _, table := range data.tables {
		peer.exec("%s", tenantView(table.Name, schema))
	}
	return peer
}
