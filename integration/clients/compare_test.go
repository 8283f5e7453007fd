package clients

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/internal/testenv"
)

var referenceOnly = flag.Bool("reference", false, "run on PostgreSQL alone, and log what each client printed")

const (
	// password is that of every role.
	password = testenv.AdminPassword
	// patience ends a client that hangs.
	patience = 5 * time.Minute
)

// A login is a role's way into a server that holds the shop.
type login struct{ address, database, role string }

func (l login) url() string {
	return (&url.URL{Scheme: "postgres", User: url.UserPassword(l.role, password), Host: l.address, Path: l.database}).String()
}

func (l login) as(role string) login {
	l.role = role
	return l
}

func (l login) hostPort() (host, port string) {
	host, port, _ = net.SplitHostPort(l.address)
	return host, port
}

// A client does its work and returns what it saw.
type client func(t *testing.T, l login) string

// A pair is the two servers under comparison.
type pair struct{ postgres, gateway login }

// asEachRole gives an admin and a tenant each a new pair of servers.
func asEachRole(t *testing.T, test func(*testing.T, pair)) {
	t.Parallel()
	for name, role := range map[string]string{"admin": "admin", "tenant": "acme"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := pair{postgres: startPostgres(t, role)}
			if !*referenceOnly {
				p.gateway = startGateway(t, p.postgres)
			}
			test(t, p)
		})
	}
}

// compare checks that a client sees the same on both servers, in either role.
func compare(t *testing.T, c client) {
	asEachRole(t, func(t *testing.T, p pair) { p.compare(t, c) })
}

func (p pair) compare(t *testing.T, c client) {
	want := c(t, p.postgres)
	if t.Failed() || want == "" {
		t.Fatalf("the client does not work on PostgreSQL:\n%s", want)
	}
	if *referenceOnly {
		t.Log(want)
		return
	}
	if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(c(t, p.gateway), "\n")); diff != "" {
		t.Errorf("-PostgreSQL +gateway:\n%s", diff)
	}
}

const createRoles = `CREATE ROLE acme LOGIN PASSWORD '` + password + `'; CREATE ROLE globex`

// postgresRoles guards what all databases of the shared PostgreSQL have in common.
var postgresRoles sync.Once

func startPostgres(t *testing.T, role string) login {
	superuser := testenv.Postgres(t)
	postgresRoles.Do(func() {
		execute(t, superuser, createRoles, `CREATE ROLE admin SUPERUSER LOGIN PASSWORD '`+password+`'`)
	})
	parsed, err := url.Parse(superuser)
	must(t, err)
	admin := login{parsed.Host, strings.TrimPrefix(parsed.Path, "/"), "admin"}
	execute(t, admin.url(), read(t, "testdata/shop.sql"))
	if role == "admin" {
		execute(t, admin.url(), read(t, "testdata/other_tenant.sql"))
	}
	return admin.as(role)
}

// startGateway returns a login like the one to PostgreSQL.
func startGateway(t *testing.T, like login) login {
	like.address = testenv.StartGateway(t, testenv.GatewayConfig{}).Addr
	execute(t, like.as("admin").url(), createRoles,
		`ALTER ROLE acme SET lakegate.tenant = 'acme'; ALTER ROLE globex SET lakegate.tenant = 'globex'`,
		strings.Replace(read(t, "testdata/shop.sql"), "name text NOT NULL)", "name text NOT NULL) WITH (shared = true)", 1),
		read(t, "testdata/other_tenant.sql"))
	return like
}

func execute(t *testing.T, url string, scripts ...string) {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	defer func() { _ = conn.Close(context.Background()) }()
	for _, script := range scripts {
		if err := conn.Exec(t.Context(), script).Close(); err != nil {
			t.Fatalf("%.200s\n  %v", script, err)
		}
	}
}

// run gives a program the login, and returns its standard output.
func (l login) run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	host, port := l.hostPort()
	cmd.Env = append(cmd.Env, "PGHOST="+host, "PGPORT="+port, "PGDATABASE="+l.database, "PGUSER="+l.role, "PGPASSWORD="+password,
		"TZ=UTC", "LC_ALL=C.UTF-8")
	var out, errs bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errs
	must(t, cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); err != nil {
		t.Errorf("%s: %v\n%s", cmd, err, &errs)
	}
	return out.String()
}

// A transcript collects what a client written in Go saw.
type transcript struct{ strings.Builder }

func (s *transcript) show(values ...any) { _, _ = fmt.Fprintln(s, values...) }

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
