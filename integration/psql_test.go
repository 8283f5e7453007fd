package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

// psql runs commands in the real client, and returns what it prints, unaligned and without headings.
func psql(t *testing.T, url string, commands ...string) string {
	t.Helper()
	args := []string{"-XAtw", "-v", "ON_ERROR_STOP=1", url}
	for _, command := range commands {
		args = append(args, "-c", command)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Psql(t), args...)
	cmd.Env = append(testenv.Environ(), "PGCLIENTENCODING=UTF8")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("psql %q: %v\n%s", commands, err, out)
	}
	return strings.TrimSpace(string(out))
}

var demoLine = regexp.MustCompile(`psql '(\S+_app\S+)' -c '(.+)'`)

func TestDemoShowsEachTenantItsOwnRows(t *testing.T) {
	t.Parallel()
	g := testenv.StartGateway(t, testenv.GatewayConfig{Command: "demo"})
	for range 2 { // The second start finds the sample lake there.
		var lines [][]string
		eventually(t, "the demo prints two logins", func() bool {
			lines = demoLine.FindAllStringSubmatch(g.Log(), -1)
			return len(lines) == 2
		})
		acme, globex := psql(t, lines[0][1], lines[0][2]), psql(t, lines[1][1], lines[0][2])
		contains(t, acme, "acme")
		lacks(t, acme, "globex")
		contains(t, globex, "globex")
		lacks(t, globex, "acme")
		if all := psql(t, g.AdminURL(), lines[0][2]); all != acme+"\n"+globex {
			t.Errorf("the admin sees\n%s\nand the tenants\n%s\n%s", all, acme, globex)
		}
		g.Restart()
	}
}

func TestPsqlDescribesAsPostgresDoes(t *testing.T) {
	t.Parallel()
	ref := newReference(t)
	gateway := withDatabase(t, testenv.StartGateway(t, testenv.GatewayConfig{}).AdminURL(), ref.database)
	file := filepath.Join(t.TempDir(), "rows.csv")
	must(t, os.WriteFile(file, []byte("1,\"a,b\",1.5\n2,,\n"), 0o600))
	for _, command := range []string{
		`CREATE SCHEMA sales`,
		`CREATE TABLE sales.days (day date, at timestamptz, tags text[], doc jsonb, code char(2))`,
		`CREATE TABLE orders (id bigint NOT NULL, note varchar(20), total numeric(12,2) DEFAULT 0)`,
		`CREATE TYPE mood AS ENUM ('sad', 'ok')`,
		`CREATE TABLE people (now mood DEFAULT 'ok', past mood[])`,
		`CREATE VIEW totals AS SELECT sum(total) FROM orders`,
		fmt.Sprintf(`\copy orders FROM '%s' CSV`, file),
		`\copy (SELECT * FROM orders ORDER BY id) TO STDOUT CSV HEADER`,
		`\dt`, `\dt sales.*`, `\dv`, `\d`, `\d orders`, `\d sales.days`, `\d totals`, `\dn sales`, `\d people`, `\dT`, `\dT+`,
	} {
		if want, got := psql(t, ref.url, command), psql(t, gateway, command); got != want {
			t.Errorf("%s\n  postgres: %q\n  gateway:  %q", command, want, got)
		}
	}
	contains(t, psql(t, gateway, `\dn`), "public|", "sales|admin")
	contains(t, psql(t, gateway, `\l`), ref.database+"|", "UTF8")
	contains(t, psql(t, strings.Replace(gateway, "sslmode=disable", "sslmode=require", 1), `\conninfo`), "SSL connection")
}
