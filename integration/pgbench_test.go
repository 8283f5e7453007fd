package integration

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

func pgbench(t *testing.T, url string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(testenv.Psql(t)), "pgbench"), append(args, url)...)
	cmd.Env = testenv.Environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("pgbench %q: %v\n%s", args, err, out)
	}
	lacks(t, string(out), "ERROR", "error")
	return string(out)
}

func TestPgbench(t *testing.T) {
	t.Parallel()
	g := testenv.StartGateway(t, testenv.GatewayConfig{})
	admin := asAdmin(t, g)
	pgbench(t, g.AdminURL(), "--initialize", "--init-steps", "dtGvpf")
	pgbench(t, g.AdminURL(), "--initialize")
	admin.gives("SELECT count(*), count(DISTINCT aid), sum(abalance) FROM pgbench_accounts", "100000|100000|0")

	run := func(script, protocol string, args ...string) {
		out := pgbench(t, g.AdminURL(), append(args, "--builtin", script, "--protocol", protocol, "--client", "32", "--transactions", "3")...)
		contains(t, out, "actually processed: 96/96", "failed transactions: 0 ")
	}
	protocols := []string{"simple", "extended", "prepared"}
	run("select-only", "simple") // With no --no-vacuum, pgbench vacuums and empties the history first.
	for _, protocol := range protocols {
		run("tpcb-like", protocol, "--no-vacuum")
	}
	moved := admin.exec("SELECT sum(delta) FROM pgbench_history")
	admin.gives("SELECT sum(tbalance) FROM pgbench_tellers", moved)
	admin.gives("SELECT sum(bbalance) FROM pgbench_branches", moved)
	for _, protocol := range protocols {
		run("simple-update", protocol, "--no-vacuum")
		run("select-only", protocol, "--no-vacuum")
	}

	g.Restart()
	admin = asAdmin(t, g)
	admin.gives("SELECT count(*) FROM pgbench_history", "576")
	admin.gives(`SELECT count(*) FROM pgbench_accounts LEFT JOIN (SELECT aid, sum(delta) FROM pgbench_history GROUP BY 1) h USING (aid)
		WHERE abalance <> coalesce(sum, 0)`, "0")
}
