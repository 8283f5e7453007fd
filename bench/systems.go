package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/testenv/duck"
	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

const (
	postgresVersion = 18
	postgresName    = "PostgreSQL"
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
	scores *scorecard
	dir    string // holds the loaded data
	// latency is added to each request to the bucket, once the lake is loaded.
	latency time.Duration
}

// A dataset is tables with two tenants' rows.
type dataset struct {
	name   string
	tables []tpch.Table
	fill   func(wireClient)
}

// load creates and fills the tables and calls finish, unless an earlier run got that far.
func (r *run) load(system string, admin wireClient, data dataset, finish func()) {
	if admin.Try("SELECT * FROM loaded") == nil {
		return
	}
	for _, table := range data.tables {
		admin.exec("DROP TABLE IF EXISTS %s CASCADE", table.Name)
		admin.exec("CREATE TABLE %s (%s)", table.Name, table.Columns)
	}
	r.Logf("loading %s", system)
	data.fill(admin)
	finish()
	admin.exec("CREATE TABLE loaded (done boolean)")
}

// addTenant makes the tenant's role, whose setting names the tenant.
func addTenant(admin wireClient, data dataset, setting string) {
	admin.exec("DROP ROLE IF EXISTS %s", tenantRole)
	admin.exec("CREATE ROLE %s LOGIN PASSWORD '%s'", tenantRole, tenantPassword)
	admin.exec("ALTER ROLE %s SET %s = '%s'", tenantRole, setting, tpch.Tenant)
	for _, table := range data.tables {
		admin.exec("GRANT ALL ON %s TO %s", table.Name, tenantRole)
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

// loadedLake opens a lake, and loads it through a gateway that it stops again.
func (r *run) loadedLake(data dataset) testenv.Lake {
	lake := r.openLake()
	gateway := testenv.StartGateway(r, lake.Gateway())
	admin := r.connect(gateway.AdminURL())
	r.load("the gateway", admin, data, func() { addTenant(admin, data, "lakegate.tenant") })
	r.check(gateway.Stop())
	if r.latency > 0 {
		lake.Bucket.Endpoint = r.delayed(lake.Bucket.Endpoint)
	}
	return lake
}

// delayed returns the address of a proxy that holds each request back.
func (r *run) delayed(endpoint string) string {
	target, err := url.Parse(endpoint)
	r.check(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		time.Sleep(r.latency)
		proxy.ServeHTTP(w, request)
	}))
	r.Cleanup(server.Close)
	return server.URL
}

func (r *run) startGateway(lake testenv.Lake, args ...string) *testenv.Gateway {
	return testenv.StartGateway(r, lake.Gateway(slices.Concat(args, r.GatewayArg)...))
}

// uncached logs in to a gateway as the tenant, with the result cache off.
func (r *run) uncached(gateway *testenv.Gateway) wireClient {
	tenant := r.connect(gateway.URL(tenantRole, tenantPassword))
	tenant.exec("SET lakegate.result_cache = off")
	return tenant
}

// warm repeats read until the gateway has made what local copies it is going to.
func (r *run) warm(gateway *testenv.Gateway, read func()) {
	if !gateway.Warm(read) {
		r.Logf("the gateway does not read everything from local copies")
	}
}

// duckDB returns connections of a new instance that see the tenant's rows of a lake. No gateway may be running.
func (r *run) duckDB(lake testenv.Lake, data dataset, connections int) (clients []client, closeAll func()) {
	db := duck.Attach(r, lake)
	for _, table := range data.tables {
		db.Exec("USE memory", tenantView(table.Name, "lake.main"))
	}
	for range connections {
		clients = append(clients, db.Connect())
	}
	return clients, db.Close
}

// eachOtherServer passes on PostgreSQL and the peers in turn, as the tenant.
func (r *run) eachOtherServer(data dataset, measure func(system string, c wireClient)) {
	if r.Postgres {
		measure(postgresName, r.connect(r.loadedPostgres(data)))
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

// loadedPostgres returns the tenant's URL.
func (r *run) loadedPostgres(data dataset) string {
	server := testenv.StartPostgres(r, postgresVersion, filepath.Join(r.dir, "postgres"), postgresSettings...)
	admin := r.connect(server.URL("postgres"))
	r.load("PostgreSQL", admin, data, func() {
		addTenant(admin, data, "app.tenant")
		for _, table := range data.tables {
			secureRows(admin, table.Name)
			for i, columns := range table.Indexes {
				if i == 0 {
					admin.exec("ALTER TABLE %s ADD PRIMARY KEY (tenant_id, %s)", table.Name, columns)
				} else {
					admin.exec("CREATE INDEX ON %s (tenant_id, %s)", table.Name, columns)
				}
			}
		}
		admin.exec("VACUUM ANALYZE")
		admin.exec("CHECKPOINT")
	})
	return r.loginAs(server.URL("postgres"), tenantRole)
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
func (r *run) loadPeer(name, address string, data dataset) wireClient {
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
