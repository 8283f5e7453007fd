package integration

import (
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

func (c client) pid() string { return strconv.Itoa(int(c.conn.PID())) }

func TestCursorStaysWithItsTenant(t *testing.T) {
	g, _ := startTenancy(t)
	api := asRole(t, g, "api")
	api.exec("BEGIN; SET LOCAL lakegate.tenant = 'acme'; DECLARE held CURSOR WITH HOLD FOR " + orderIDs + "; COMMIT")
	api.exec("SET lakegate.tenant = 'acme'; PREPARE ids AS " + orderIDs)
	for _, other := range []string{"", "globex"} {
		api.exec("SET lakegate.tenant = " + literal(other))
		api.refuses("FETCH held", denied)
		api.refuses("MOVE ALL held", denied)
		api.gives("SELECT count(*) FROM pg_cursors", "0")
		api.gives("SELECT count(*) FROM pg_prepared_statements", "0")
	}
	api.gives("EXECUTE ids", "3")
	api.refuses("BEGIN; DECLARE c CURSOR FOR "+orderIDs+"; SET lakegate.tenant = 'acme'; FETCH c", denied)
	api.exec("ROLLBACK; SET lakegate.tenant = 'acme'")
	api.gives("FETCH ALL held", "1, 2")
	api.gives("EXECUTE ids", "1, 2")
}

func TestSetRoleAdoptsATenant(t *testing.T) {
	g, admin := startTenancy(t)
	admin.exec("GRANT acme_app, globex_app TO api")
	for _, c := range []client{admin, asRole(t, g, "api")} {
		c.gives("SET lakegate.tenant = 'globex'; SET ROLE acme_app; "+orderIDs, "1, 2")
		c.gives("SHOW lakegate.tenant", "acme")
		c.refuses("SET lakegate.tenant = 'globex'", denied)
		c.refuses("SELECT set_config('role', 'globex_app', false) FROM orders", denied)
		c.refuses("SELECT set_config('role', 'none', false) FROM orders", denied)
		c.gives("RESET ROLE; "+orderIDs, "3")
		c.gives("SET ROLE acme_app; RESET ALL; "+orderIDs, "1, 2")
		c.exec("DISCARD ALL")
		c.gives("SHOW lakegate.tenant", "")
	}
	admin.gives("SET SESSION AUTHORIZATION globex_app; "+orderIDs, "3")
	admin.refuses("SET ROLE acme_app", "22023")
	admin.exec("RESET SESSION AUTHORIZATION")

	// No role leads out of a tenant that was fixed at login, and another tenant's is as one that does not exist.
	for _, url := range []string{g.URL("acme_app", password), withTenant(g.URL("api", password), "acme"), withTenant(g.AdminURL(), "acme")} {
		c := client{t, dial(t, url)}
		for _, sql := range []string{"SET ROLE ", "SET SESSION AUTHORIZATION "} {
			c.refuses(sql+"globex_app", "22023")
			c.refuses(sql+"nobody", "22023")
		}
		c.gives("SET ROLE acme_app; RESET ROLE; RESET SESSION AUTHORIZATION; "+orderIDs, "1, 2")
	}

	api := asRole(t, g, "api")
	api.exec("SET ROLE acme_app")
	admin.exec("REVOKE acme_app FROM api")
	api.refuses(orderIDs, denied)
	api.gives("RESET ROLE; SELECT current_user", "api")
}

func TestTenantSeesOnlyItsOwnSessions(t *testing.T) {
	g, admin := startTenancy(t)
	acme, twin, globex, api := asRole(t, g, "acme_app"), asRole(t, g, "acme_app"), asRole(t, g, "globex_app"), asRole(t, g, "api")
	drifter := asRole(t, g, "drifter")
	api.exec("SET lakegate.tenant = 'globex'; SELECT 'about globex'; SET lakegate.tenant = 'acme'")
	twin.exec("BEGIN; SELECT 'twin'")

	const others = "SELECT usename, state, query FROM pg_stat_activity WHERE pid <> pg_backend_pid() ORDER BY 1, 2"
	acme.gives(others, "acme_app|idle in transaction|BEGIN; SELECT 'twin'")
	globex.gives(others, "")
	drifter.gives(others, "admin||<insufficient privilege>, api||<insufficient privilege>")
	admin.gives("SELECT count(*) FROM pg_stat_activity WHERE state IS NOT NULL", "6")
	for _, function := range []string{"pg_cancel_backend", "pg_terminate_backend"} {
		for _, hidden := range []client{admin, globex, api} {
			acme.gives("SELECT "+function+"($1)", "f", hidden.pid())
			hidden.gives("SELECT 1", "1")
		}
		drifter.refuses("SELECT "+function+"("+admin.pid()+")", denied)
		drifter.refuses("SELECT "+function+"("+api.pid()+")", denied)
	}

	acme.gives("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE state = 'idle in transaction'", "t")
	acme.gives(others, "")
	_, err := twin.conn.ReceiveMessage(t.Context())
	twin.failed("a terminated session", err, "57P01")

	globex.exec("ALTER ROLE globex_app PASSWORD 'hunter2'")
	admin.gives("SELECT query FROM pg_stat_activity WHERE pid = $1", "ALTER ROLE globex_app PASSWORD <hidden>", globex.pid())
}

func TestAdvisoryLocksWaitWithinATenant(t *testing.T) {
	g, admin := startTenancy(t)
	first, second := asRole(t, g, "acme_app"), asRole(t, g, "acme_app")
	waitFor := func(sql string, outcome func(error)) (wait func()) {
		wait = inBackground(t, func() {
			_, err := second.try(sql)
			outcome(err)
		})
		eventually(t, "the second session waits", func() bool {
			return admin.exec("SELECT wait_event FROM pg_stat_activity WHERE pid = $1", second.pid()) == "advisory"
		})
		return wait
	}
	first.exec("SELECT pg_advisory_lock(1)")
	second.exec("SELECT pg_advisory_lock(2)")
	asRole(t, g, "globex_app").gives("SELECT pg_try_advisory_lock(1)", "t")

	wait := waitFor("SELECT pg_advisory_lock(1)", func(err error) { second.failed("a cancelled wait", err, "57014") })
	first.refuses("SELECT pg_advisory_lock(2)", "40P01")
	first.gives("SELECT pg_cancel_backend($1)", "t", second.pid())
	wait()

	wait = waitFor("SELECT pg_advisory_lock(1)", func(err error) {
		if err != nil {
			t.Errorf("the lock of a closed session: %v", err)
		}
	})
	must(t, first.conn.Close(t.Context()))
	wait()
}

// This is no transcript, because it crashes PostgreSQL 17.10.
func TestFetchOfAClosedCursorCannotBeDescribed(t *testing.T) {
	_, admin := startTenancy(t)
	admin.exec("DECLARE c CURSOR WITH HOLD FOR SELECT 1")
	_, err := admin.conn.Prepare(t.Context(), "next", "FETCH c", nil)
	must(t, err)
	admin.exec("CLOSE c")
	admin.conn.Frontend().SendDescribe(&pgproto3.Describe{ObjectType: 'S', Name: "next"})
	admin.conn.Frontend().SendSync(&pgproto3.Sync{})
	must(t, admin.conn.Frontend().Flush())
	for {
		message, err := admin.conn.ReceiveMessage(t.Context())
		must(t, err)
		switch message := message.(type) {
		case *pgproto3.ErrorResponse:
			admin.failed("Describe", pgconn.ErrorResponseToPgError(message), "0A000")
			return
		case *pgproto3.ReadyForQuery:
			t.Fatal("the statement was described")
		}
	}
}
