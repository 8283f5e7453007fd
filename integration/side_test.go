package integration

import (
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/internal/testenv"
)

// A side is one of the two servers that a script runs on, with the script's connections to it.
type side struct {
	name string
	ref  *reference
	mode mode
	url  string
	// waiters counts the statements that are waiting for a lock.
	waiters func(*testing.T) int
	// beforeWaiting is run on a connection that is about to wait, if it is set.
	beforeWaiting string

	login   string
	conns   map[string]*pgconn.PgConn
	pending map[string]chan reply
}

type reply struct {
	answer
	err error
}

func postgresSide(t *testing.T, ref *reference, m mode) *side {
	// A backend looks for a deadlock once, when its timeout ends, and is the victim if it finds one.
	client{t, ref.conn}.exec("ALTER DATABASE " + ref.database + " SET deadlock_timeout = '5ms'")
	const blocked = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pg_blocking_pids(pid) <> '{}'"
	return &side{name: "PostgreSQL", ref: ref, mode: m, url: ref.url, login: "admin", beforeWaiting: "SET deadlock_timeout = '1h'",
		waiters: func(t *testing.T) int {
			n, err := strconv.Atoi(client{t, ref.conn}.exec(blocked))
			must(t, err)
			return n
		}}
}

func gatewaySide(t *testing.T, ref *reference, m mode) *side {
	g := testenv.StartGateway(t, testenv.GatewayConfig{})
	return &side{name: "the gateway", ref: ref, mode: m, url: withDatabase(t, g.AdminURL(), ref.database), login: "admin",
		waiters: func(*testing.T) int { return int(g.Metric("lakegate_lock_waiters")) }}
}

// disconnect makes later statements use new connections.
func (x *side) disconnect() {
	x.conns, x.pending = map[string]*pgconn.PgConn{}, map[string]chan reply{}
}

func (x *side) connection(t *testing.T, s statement) *pgconn.PgConn {
	if s.login != "" {
		x.login = s.login
		x.disconnect()
	}
	if x.conns[s.connection] == nil {
		role, tenant, _ := strings.Cut(x.login, " ")
		address := loginAs(t, x.url, role)
		if tenant != "" {
			address = withTenant(address, tenant)
		}
		x.conns[s.connection] = dial(t, address)
	}
	return x.conns[s.connection]
}

// step takes one statement of a script. One that waits has no answer yet.
func (x *side) step(t *testing.T, s statement) answer {
	conn, replies := x.connection(t, s), x.pending[s.connection]
	if (replies != nil) != (s.sql == awaitAnswer) {
		t.Fatalf("%s: %s must follow a statement that waits, and nothing else may", s.where, awaitAnswer)
	}
	var r reply
	switch {
	case s.waits:
		x.leaveWaiting(t, conn, s)
	case replies != nil:
		r = <-replies
		delete(x.pending, s.connection)
	default:
		r.answer, r.err = ask(t.Context(), conn, s, x.mode, x.ref.encode)
	}
	if r.err != nil {
		t.Fatalf("%s: %.400s\n  %s: %v", s.where, s.sql, x.name, r.err)
	}
	return r.answer
}

func (x *side) leaveWaiting(t *testing.T, conn *pgconn.PgConn, s statement) {
	if x.beforeWaiting != "" {
		client{t, conn}.exec(x.beforeWaiting)
	}
	replies := make(chan reply, 1)
	x.pending[s.connection] = replies
	inBackground(t, func() {
		a, err := ask(t.Context(), conn, s, x.mode, x.ref.encode)
		replies <- reply{a, err}
	})
	eventually(t, s.where+" waits on "+x.name, func() bool {
		if len(replies) > 0 {
			r := <-replies
			t.Fatalf("%s: %.400s\n  %s does not wait: %v (%v)", s.where, s.sql, x.name, r.answer, r.err)
		}
		return x.waiters(t) == len(x.pending)
	})
}
