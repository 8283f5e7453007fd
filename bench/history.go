package main

import (
	"fmt"
	"strconv"
)

// measureHistory reads and restores the past of a large table, and of a small one after many commits.
func measureHistory(r *run) {
	rows, commits := int64(5_000_000*r.Scale), int64(5000*r.Scale)
	gateway := r.startGateway(r.openLake())
	admin := r.connect(gateway.AdminURL())
	admin.exec(`CREATE TABLE orders (tenant_id text, id bigint PRIMARY KEY, total bigint, note text); CREATE TABLE events (LIKE orders INCLUDING ALL);
		INSERT INTO orders SELECT (ARRAY['acme', 'globex'])[1 + n %% 2], n / 2, 1, 'order ' || n FROM generate_series(0, %d) n`, 2*rows-1)
	tenant := r.connect(gateway.AdminURL())
	tenant.exec("SET lakegate.tenant = 'acme'; SET lakegate.result_cache = off")
	snapshot := func(format string, args ...any) int64 {
		tenant.exec(format, args...)
		id, err := strconv.ParseInt(tenant.Rows("SELECT max(snapshot_id) FROM lake_snapshots()")[0][0], 10, 64)
		r.check(err)
		return id
	}
	table := [][]string{{"", "ms"}}
	read := func(what string, want int64, format string, args ...any) {
		check := func() { r.check(expectValue(fmt.Sprint(want))(tenant.Query(fmt.Sprintf(format, args...)))) }
		table = append(table, []string{what, milliseconds(r.medianTime(check))})
	}
	restore := func(what, name string, to, want int64) {
		table = append(table, []string{what, milliseconds(timed(func() { tenant.exec("CALL lake_restore('%s', %d)", name, to) }))})
		r.check(expectValue(fmt.Sprint(want))(tenant.Query("SELECT sum(total) FROM " + name)))
	}

	one := snapshot("UPDATE orders SET total = 2 WHERE id = 1")
	bad := snapshot("UPDATE orders SET total = 100 WHERE id %% 10 = 0")
	read(fmt.Sprintf("lake_at, sum of %d rows", rows), rows, "SELECT sum(total) FROM lake_at('orders', %d)", one-1)
	read("as_of, one row by key", 1, "SET LOCAL lakegate.as_of = %d; SELECT total FROM orders WHERE id = 1", one-1)
	read("lake_changes, an update of one row", 3, "SELECT sum(total) FROM lake_changes('orders', %d, %[1]d)", one)
	read("lake_changes, an update of a tenth", (rows+9)/10*101, "SELECT sum(total) FROM lake_changes('orders', %d, %[1]d)", bad)
	restore("lake_restore, of that tenth", "orders", one, rows+1)

	first, pairs := snapshot("INSERT INTO events (id, total) VALUES (0, 0)"), commits/2
	for id := range pairs {
		tenant.exec("INSERT INTO events (id, total) VALUES (%d, 0)", id+1)
		tenant.exec("UPDATE events SET total = 1 WHERE id = %d", id+1)
	}
	last := snapshot("INSERT INTO events (id, total) VALUES (-1, 1)")
	read(fmt.Sprintf("lake_snapshots, %d commits", 2*pairs), 2*pairs+1, "SELECT count(*) FROM lake_snapshots() WHERE snapshot_id > %d", first)
	read("lake_at, before them", 1, "SELECT count(*) FROM lake_at('events', %d)", first)
	read("lake_at, after them", pairs+1, "SELECT sum(total) FROM lake_at('events', %d)", last)
	read("lake_changes, the last", 1, "SELECT count(*) FROM lake_changes('events', %d, %[1]d)", last)
	read("lake_changes, all", 3*pairs+1, "SELECT count(*) FROM lake_changes('events', %d, %d)", first+1, last)
	restore("lake_restore, to before them", "events", first, 0)
	r.check(printTable(table))
}
