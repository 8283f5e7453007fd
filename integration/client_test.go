package integration

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/internal/testenv"
)

// password is that of every role that the tests create.
const password = "role-password"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for a condition.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// dial opens a connection that lasts as long as the test.
func dial(t *testing.T, url string) *pgconn.PgConn {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// sqlState is "" unless the error came from a server.
func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// A client is a connection that reports to a test.
type client struct {
	t    *testing.T
	conn *pgconn.PgConn
}

func asAdmin(t *testing.T, g *testenv.Gateway) client {
	t.Helper()
	return client{t, dial(t, g.AdminURL())}
}

func asRole(t *testing.T, g *testenv.Gateway, role string) client {
	t.Helper()
	return client{t, dial(t, g.URL(role, password))}
}

// addTenant creates a role that is the tenant, and may read and add to the tables.
func (c client) addTenant(role, tenant, tables string) {
	c.t.Helper()
	c.exec(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'; ALTER ROLE %[1]s SET lakegate.tenant = %[3]s; GRANT SELECT, INSERT ON %s TO %[1]s",
		role, password, literal(tenant), tables))
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// try returns the last result's rows, in the form "a|b, c|d". With parameters it uses the extended protocol.
func (c client) try(sql string, params ...string) (string, error) {
	s := statement{sql: sql}
	for _, param := range params {
		s.params = append(s.params, []byte(param))
	}
	a, err := ask(c.t.Context(), c.conn, s, simpleMode, nil)
	if err != nil {
		return "", err
	}
	if a.failure != nil {
		return "", a.failure
	}
	var rows []string
	for _, r := range a.results[len(a.results)-1].rows {
		rows = append(rows, strings.TrimSuffix(string(bytes.Join(r, []byte("|"))), "\n"))
	}
	return strings.Join(rows, ", "), nil
}

// exec ends the test if the statements fail.
func (c client) exec(sql string, params ...string) string {
	c.t.Helper()
	rows, err := c.try(sql, params...)
	if err != nil {
		c.t.Fatalf("%.300s\n  %v", sql, err)
	}
	return rows
}

// gives checks a query's rows.
func (c client) gives(sql, want string, params ...string) {
	c.t.Helper()
	if got, err := c.try(sql, params...); err != nil || got != want {
		c.t.Errorf("%.300s\n  want: %.300s\n  got:  %.300s (error: %v)", sql, want, got, err)
	}
}

// refuses checks that a statement fails with a SQLSTATE that starts with one of the codes.
func (c client) refuses(sql string, codes ...string) pgconn.PgError {
	c.t.Helper()
	rows, err := c.try(sql)
	return c.failed(fmt.Sprintf("%.300s\n  rows: %.100s", sql, rows), err, codes...)
}

func (c client) failed(what string, err error, codes ...string) pgconn.PgError {
	c.t.Helper()
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || !slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(failure.Code, code) }) {
		c.t.Errorf("%s\n  want SQLSTATE %v, got: %v", what, codes, err)
		return pgconn.PgError{}
	}
	return *failure
}

func (c client) copyIn(sql, data string) error {
	_, err := c.conn.CopyFrom(c.t.Context(), strings.NewReader(data), sql)
	return err
}

// joinRows puts plain DuckDB's rows in the form that try gives.
func joinRows(rows [][]string) string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = strings.Join(r, "|")
	}
	return strings.Join(lines, ", ")
}

// contains checks that the text has every part.
func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// lacks checks that the text has none of the parts.
func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q shows in:\n%s", part, text)
		}
	}
}

// inBackground starts work that ends with the test's context at the latest, and is waited for before connections close.
func inBackground(t *testing.T, work func()) (wait func()) {
	var running sync.WaitGroup
	running.Go(work)
	t.Cleanup(running.Wait)
	return running.Wait
}
