package clients

import (
	"os"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

// TestDbtLineage has a tenant trace a mart's cell through two runs of an incremental model, and a view, to its seed.
func TestDbtLineage(t *testing.T) {
	t.Parallel()
	gateway := testenv.StartGateway(t, testenv.GatewayConfig{})
	execute(t, gateway.AdminURL(), createRoles, "ALTER ROLE acme SET lakegate.tenant = 'acme'", "CREATE SCHEMA acme AUTHORIZATION acme")
	l, project := login{gateway.Addr, "lake", "acme"}, t.TempDir()
	must(t, os.CopyFS(project, os.DirFS("testdata/dbt_lineage")))
	dbt := testenv.Python(t, dbtPackages, programs+"use_dbt_lineage.py", project)
	dbt.Env = append(dbt.Env, "DO_NOT_TRACK=1")
	l.run(t, dbt)

	psql := func(sql string) string { return l.run(t, postgresProgram(t, "psql", "-XAtw", "-c", sql)) }
	expect := func(client, got, want string) {
		if got = strings.Join(strings.Fields(got), " "); got != want {
			t.Errorf("%s\n  want: %s\n  got:  %s", client, want, got)
		}
	}
	const cells = "acme.payments|amount|10|3 acme.payments|amount|30|3 acme.payments|amount|5|3"
	expect("psql", psql("SELECT source, column_name, value, total FROM lineage_cells('mart', (SELECT rowid FROM mart WHERE region = 'north'), 'cents', depth => 0)"), cells)
	expect("JDBC", l.run(t, testenv.Java(t, programs+"Lineage.java")), cells)
	expect("columns", psql("SELECT source, target FROM lineage_columns('mart', 'cents') WHERE type = 'DIRECT' AND target_column = 'cents'"),
		"acme.ledger|acme.mart acme.staged|acme.ledger acme.payments|acme.staged")
	expect("tables", psql("SELECT target FROM lineage_tables('payments', 'downstream')"), "acme.staged acme.ledger acme.mart")
}
