package integration

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakegate/lakegate/internal/testenv"
)

// Two gateways have no locks in common, so their collision is found only in the committer, amid other transactions.
func TestViolationFailsOnlyItsOwnTransaction(t *testing.T) {
	t.Parallel()
	lake := testenv.RemoteLake(t)
	first := testenv.StartGateway(t, lake.Gateway())
	lake.Dir = t.TempDir()
	rival := asAdmin(t, testenv.StartGateway(t, lake.Gateway()))
	rival.exec("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0)); INSERT INTO t VALUES (0, 1)")

	const clients = 24
	var committing sync.WaitGroup
	start := make(chan struct{})
	for id := 1; id <= clients; id++ {
		c := asAdmin(t, first)
		c.exec(fmt.Sprintf("BEGIN; INSERT INTO t VALUES (%d, 1), (%d, 1)", id, -id))
		committing.Go(func() {
			<-start
			switch id % 4 {
			case 0:
				c.refuses("COMMIT", "23505", "40001")
			case 1:
				c.refuses(fmt.Sprintf("INSERT INTO t VALUES (%d, %d); COMMIT", id%8-1, id%8/2), "23")
			default:
				c.gives("COMMIT", "")
			}
		})
	}
	rival.gives(fmt.Sprintf("INSERT INTO t SELECT generate_series(4, %d, 4), 2", clients), "")
	close(start)
	committing.Wait()
	rival.gives("SELECT abs(id) % 4, count(*), max(n) FROM t WHERE id <> 0 GROUP BY 1 ORDER BY 1", "0|6|2, 2|12|1, 3|12|1")
}

func TestVanishedClientLeavesNoRowsAndNoLocks(t *testing.T) {
	t.Parallel()
	g := testenv.StartGateway(t, testenv.GatewayConfig{})
	admin, holder := asAdmin(t, g), asAdmin(t, g)
	admin.exec("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0)")
	holder.exec("BEGIN; SELECT FROM t WHERE id = 2 FOR UPDATE")
	copyRows := func(count int) []pgproto3.FrontendMessage {
		var data strings.Builder
		for id := range count {
			fmt.Fprintf(&data, "%d\t1\n", id+10)
		}
		return []pgproto3.FrontendMessage{&pgproto3.Query{String: "COPY t FROM STDIN"}, &pgproto3.CopyData{Data: []byte(data.String())}}
	}
	for _, doing := range []struct {
		what     string
		messages []pgproto3.FrontendMessage
		waiters  float64
	}{
		{"nothing", nil, 0},
		{"a small COPY", copyRows(2), 0},
		{"a large COPY", copyRows(200_000), 0},
		{"an endless query", []pgproto3.FrontendMessage{&pgproto3.Query{String: "SELECT sum(n) FROM generate_series(1, 1000000000000) n"}}, 0},
		{"waiting for a lock", []pgproto3.FrontendMessage{&pgproto3.Query{String: "DELETE FROM t WHERE id = 2"}}, 1},
	} {
		c := asAdmin(t, g)
		c.exec("BEGIN; UPDATE t SET n = 1 WHERE id = 1; INSERT INTO t VALUES (3, 1)")
		must(t, (&exchange{conn: c.conn}).send(doing.messages...))
		eventually(t, "the client is "+doing.what, func() bool { return g.Metric("lakegate_lock_waiters") == doing.waiters })
		must(t, c.conn.Conn().Close())

		admin.gives("BEGIN; UPDATE t SET n = n + 2 WHERE id = 1; INSERT INTO t VALUES (3, 0), (10, 0); SELECT count(*), sum(n) FROM t", "4|2")
		admin.exec("ROLLBACK")
	}
}

// A ledger remembers which numbered writes were acknowledged, and which refused for certain.
type ledger struct{ acknowledged, refused []string }

const ledgerSetup = "CREATE TABLE t (tenant_id text, id int PRIMARY KEY, n int); INSERT INTO t VALUES ('acme', 0, 0)"

// write adds a row and counts it in the row 0, so that a commit has an insert and an update.
func (l *ledger) write(c client, id int) error {
	_, err := c.try(fmt.Sprintf("INSERT INTO t VALUES ('acme', %d, 0); UPDATE t SET n = n + 1 WHERE id = 0", id))
	switch code := sqlState(err); {
	case err == nil:
		l.acknowledged = append(l.acknowledged, fmt.Sprint(id))
	case code == "":
		c.t.Fatalf("the connection broke: %v", err)
	case code != "08007":
		l.refused = append(l.refused, fmt.Sprint(id))
	}
	return err
}

func (l *ledger) audit(c client) {
	c.t.Helper()
	const count = "SELECT count(*) FROM t WHERE id = ANY ($1)"
	c.gives(count, fmt.Sprint(len(l.acknowledged)), "{"+strings.Join(l.acknowledged, ",")+"}")
	c.gives(count, "0", "{"+strings.Join(l.refused, ",")+"}")
	c.gives("SELECT count(*) - sum(n) FROM t", "1")
}

func TestLostCatalogIsNeverAFalseAnswer(t *testing.T) {
	t.Parallel()
	lake := testenv.Lake{Dir: t.TempDir(), Catalog: testenv.Postgres(t)}
	catalog, err := url.Parse(lake.Catalog)
	must(t, err)
	link := newRelay(t, catalog.Host)
	catalog.Host = link.address()
	lake.Catalog = catalog.String()
	g := testenv.StartGateway(t, lake.Gateway())
	admin := asAdmin(t, g)
	admin.exec(ledgerSetup)

	var l ledger
	id := 0
	write := func() error { id++; return l.write(admin, id) }
	recovers := func() { eventually(t, "writes work again", func() bool { return write() == nil }) }

	link.setDown(true)
	failure := admin.failed("a write with no catalog", write(), "58", "08")
	lacks(t, fmt.Sprintf("%#v", failure), catalog.Host, catalog.Path[1:])
	link.setDown(false)
	recovers()

	// The catalog's answer is lost at each of these points of a commit. At the last, the snapshot exists.
	for _, point := range [][]string{{"BEGIN"}, {"ducklake_data_file"}, {"ducklake_snapshot VALUES"}, {"ducklake_snapshot VALUES", "COMMIT"}} {
		cut := link.cutAfter(point...)
		if err := write(); err != nil {
			admin.failed(fmt.Sprintf("a write cut after %q", point), err, "58", "08")
		}
		if !cut() {
			t.Errorf("the gateway never sent %q", point)
		}
		recovers()
		l.audit(admin)
	}
	// A commit that only adds rows takes another way, and must learn that it has happened too.
	admin.exec("CREATE TABLE log AS SELECT 1 AS n")
	cut := link.cutAfter("next_row_id = 2 ", "commit\x00")
	if admin.exec("INSERT INTO log VALUES (2)"); !cut() {
		t.Error("the gateway never entered the file itself")
	}
	g.Restart()
	l.audit(asAdmin(t, g))
	asAdmin(t, g).gives("SELECT sum(n) FROM log", "3")
}
