package integration

import (
	"encoding/binary"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/internal/testenv"
)

func TestWrongPassword(t *testing.T) {
	t.Parallel()
	g := testenv.StartGateway(t, testenv.GatewayConfig{Args: []string{"--log-level", "debug"}})
	asAdmin(t, g).exec("CREATE ROLE app LOGIN PASSWORD 'right-secret'; CREATE ROLE passwordless LOGIN; CREATE ROLE locked PASSWORD 'right-secret'")
	for _, login := range []struct{ role, password, code string }{
		{"app", "right-secret", ""},
		{"app", "wrong-secret", "28P01"},
		{"missing", "wrong-secret", "28P01"},
		{"passwordless", "wrong-secret", "28P01"},
		{"locked", "right-secret", "28000"},
	} {
		if _, err := pgconn.Connect(t.Context(), g.URL(login.role, login.password)); sqlState(err) != login.code {
			t.Errorf("%+v: %v", login, err)
		}
	}
	lacks(t, g.Log(), "-secret", testenv.AdminPassword)
}

func TestBadCopyRowIsNamedAndLoadsNothing(t *testing.T) {
	t.Parallel()
	admin := asAdmin(t, testenv.StartGateway(t, testenv.GatewayConfig{}))
	admin.exec("CREATE TABLE t (tenant_id text, id int NOT NULL, code varchar(2))")
	const load, good = "COPY t FROM STDIN (FORMAT csv)", "acme,1,ok\n"
	for _, c := range []struct{ data, code, where string }{
		{good + "acme,x,ok\n", "22P02", "line 2, column id"},
		{good + good + "acme,1,long\n", "22001", "line 3, column code"},
		{good + "acme,1\n", "22P04", "line 2"},
		{good + "acme,,ok\n", "23502", "line 2"},
		{good + "acme,1,\xff\n", "22021", "line 2"},
		{strings.Repeat(good, 300_000) + "acme,x,ok\n" + good, "22P02", "line 300001, column id"},
	} {
		contains(t, admin.failed(c.where, admin.copyIn(load, c.data), c.code).Where, c.where)
	}
	_, err := admin.conn.CopyFrom(t.Context(), io.MultiReader(strings.NewReader(good), iotest.ErrReader(io.ErrClosedPipe)), load)
	admin.failed("a COPY that the client gives up", err, "57014")
	admin.gives("SELECT count(*) FROM t", "0")
}

func TestOversizedMessageIsRefusedUnread(t *testing.T) {
	t.Parallel()
	g := testenv.StartGateway(t, testenv.GatewayConfig{})
	for _, kind := range []byte("QPB") {
		c := asAdmin(t, g)
		// Only the header is sent, so an answer shows that the gateway did not wait for the rest.
		_, err := c.conn.Conn().Write(binary.BigEndian.AppendUint32([]byte{kind}, 1<<30))
		must(t, err)
		_, err = c.conn.ReceiveMessage(t.Context())
		c.failed("a message of 1 GiB", err, "08P01", "54000")
	}
	asAdmin(t, g).gives("SELECT length($1)", "10000000", strings.Repeat("x", 10_000_000))
}

func TestTooDeepAQueryIsRefused(t *testing.T) {
	t.Parallel()
	admin := asAdmin(t, testenv.StartGateway(t, testenv.GatewayConfig{}))
	nest := func(before, core, after string, depth int) string {
		return "SELECT " + strings.Repeat(before, depth) + core + strings.Repeat(after, depth)
	}
	for _, shape := range [][3]string{
		{"", "1", " + 0"}, {"abs(", "1", ")"}, {"(SELECT ", "1", ")"}, {"", "1", "::int"}, {"", "1", " UNION SELECT 1"},
		{"* FROM (SELECT ", "1", ") x"}, {"CASE WHEN true THEN ", "1", " END"},
	} {
		admin.gives(nest(shape[0], shape[1], shape[2], 12), "1")
		// PostgreSQL's parser calls some of these a syntax error.
		admin.refuses(nest(shape[0], shape[1], shape[2], 200_000), "54001", "42601")
	}
	admin.refuses("SELECT "+literal(strings.Repeat("[", 1_000_000))+"::jsonb", "54001")
	admin.gives("SELECT 1", "1")
}

func TestUnenforcedConstraintsAreRefused(t *testing.T) {
	t.Parallel()
	admin := asAdmin(t, testenv.StartGateway(t, testenv.GatewayConfig{}))
	for _, constraint := range []string{"PRIMARY KEY", "UNIQUE", "CHECK (id > 1)", "NOT NULL"} {
		admin.refuses("CREATE TABLE t (id int "+constraint+"); INSERT INTO t VALUES (1), (1), (NULL)", "0A000", "23")
	}
}

func TestCancelEndsOnlyTheStatement(t *testing.T) {
	t.Parallel()
	admin := asAdmin(t, testenv.StartGateway(t, testenv.GatewayConfig{}))
	// Rows arrive although the result is too large ever to be held, so it streams.
	rows := admin.conn.ExecParams(t.Context(), "SELECT n FROM generate_series(1, 1000000000000) n", nil, nil, nil, nil)
	if rows.NextRow() {
		must(t, admin.conn.CancelRequest(t.Context()))
	}
	_, err := rows.Close()
	admin.failed("an endless query", err, "57014")
	admin.gives("SELECT 1", "1")
}

func TestRowsTooLargeForMemoryFailOnlyTheirStatement(t *testing.T) {
	t.Parallel()
	g := testenv.StartGateway(t, testenv.GatewayConfig{Args: []string{"--memory-limit", "100MB"}})
	admin := asAdmin(t, g)
	admin.exec("CREATE TABLE t (v text)")
	if err := admin.copyIn("COPY t FROM STDIN", strings.Repeat("short\n", 11_000)+strings.Repeat(strings.Repeat("x", 4<<20)+"\n", 30)); err != nil {
		admin.failed("a COPY of large rows", err, "53200")
	}
	admin.refuses("SELECT max(upper(repeat(CAST(n AS text), 500000))) FROM generate_series(1, 2000) AS n", "53200")
	admin.gives("SELECT count(*) IN (0, 11030) FROM t", "t")
}
