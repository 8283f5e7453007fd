package server

import (
	"fmt"
	"testing"
)

// withRow makes a table that holds the row (1, 0), and returns an admin's connection.
func withRow(t *testing.T, table string) (testServer, func(sql, want string)) {
	s := serve(t, Config{})
	conn := connect(t, s.url(admin))
	expect(t, conn, fmt.Sprintf("create table %s (id int primary key, n int); insert into %[1]s values (1, 0)", table), "")
	return s, func(sql, want string) {
		t.Helper()
		expect(t, conn, sql, want)
	}
}

func TestVanishedClientLeavesNoLocks(t *testing.T) {
	s, other := withRow(t, "deserted")
	const hold = "Query | begin; update deserted set n = 9; insert into deserted values (2, 9)"
	for _, lines := range [][]string{
		{},
		{"Query | savepoint a; select 1/0"},
		{"Query | " + endless},
		{"Query | copy deserted from stdin", `CopyData | 3\t9\n`},
		{"Parse | | select * from deserted, generate_series(1, 100000) for update of deserted", "Bind", "Execute | | 1", "Flush"},
	} {
		w := hijack(t, connect(t, s.url(admin)))
		w.send(hold)
		w.skipTo("Ready T")
		w.send(lines...)
		check(t, w.socket.Close())
		other("insert into deserted values (2, 0), (3, 0); delete from deserted where id > 1; update deserted set id = id returning *", "1 0")
		s.awaitConnections(t, 1)
	}
}

func TestWaitsForLocksEnd(t *testing.T) {
	s, holder := withRow(t, "held")
	holder("begin; update held set n = 1; insert into held values (2, 1)", "")
	waiter := connect(t, s.url(admin))
	expect(t, waiter, "set local lock_timeout = 10; update held set n = 2", "55P03")
	expect(t, waiter, "set local lock_timeout = 10; insert into held values (2, 2)", "55P03")
	expect(t, waiter, "set local statement_timeout = 200; delete from held", "57014")
	w := hijack(t, waiter)
	w.send("Query | update held set n = 2")
	check(t, w.socket.Close())
	s.awaitConnections(t, 1)
	holder("commit; select n from held", "1 1")
}

func TestLocksEndWithoutTheClientsHelp(t *testing.T) {
	s, other := withRow(t, "freed")
	for i, sql := range []string{
		"begin; update freed set n = -1; set idle_in_transaction_session_timeout = 10",
		"begin; update freed set n = -1; select 1/0",
		"begin; savepoint a; update freed set n = -1; select 1/0",
	} {
		w := hijack(t, connect(t, s.url(admin)))
		w.send("Query | " + sql)
		w.skipTo("Ready")
		other("update freed set n = n + 1 returning n", fmt.Sprint(i+1))
	}
}

func TestTenantTruncatesOnlyItsOwnRows(t *testing.T) {
	s := withTenants(t, "emptied")
	boss, app := connect(t, s.url(admin)), connect(t, s.url("emptied_app"))
	expect(t, app, "truncate emptied", "42501")
	expect(t, boss, "create table emptied_shared (n int) with (shared = true); grant truncate on emptied, emptied_shared to emptied_app", "")
	expect(t, app, "truncate emptied, emptied_shared", "42501")
	expect(t, app, "truncate emptied; select count(*) from emptied", "0")
	expect(t, boss, "select n from emptied order by n", "2 3")
}

func TestLockTableKeepsOutTheWritersOfItsScope(t *testing.T) {
	s := withTenants(t, "fenced")
	boss, holder, other := connect(t, s.url(admin)), connect(t, s.url("fenced_app")), connect(t, s.url("fenced_api"))
	expect(t, holder, "lock fenced in access share mode", "25P01")
	expect(t, holder, "lock fenced in access share mode; lock fenced", "42501")
	expect(t, boss, "grant update on fenced to fenced_app", "")
	expect(t, holder, "begin; lock fenced in exclusive mode; set transaction isolation level repeatable read", "")
	expect(t, other, "set lakegate.tenant = 'b'; insert into fenced (n) values (4)", "")
	expect(t, other, "set lakegate.tenant = 'a'; select n from fenced", "1")
	expect(t, other, "set lock_timeout = 10; insert into fenced (n) values (5)", "55P03")
	expect(t, boss, "select 1; lock fenced nowait", "55P03")

	// The snapshot is taken after the lock.
	expect(t, boss, "create table fenced_late with (shared = true) as select 7; grant select on fenced_late to public", "")
	expect(t, holder, "table fenced_late", "7")
	expect(t, holder, "commit", "")
	expect(t, other, "insert into fenced (n) values (5)", "")
}
