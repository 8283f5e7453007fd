package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

// The size of TPC-B at pgbench's scale 1, where every transaction updates the one branch.
const (
	concurrentClients = 32
	tellers           = 10
	accounts          = 100_000
)

var commitTables = []keyedTable{
	{"events", "id bigint, note text", "id"},
	{"branches", "id int, balance int", "id"},
	{"tellers", "id int, branch int, balance int", "id"},
	{"accounts", "id int, branch int, balance int, filler char(84)", "id"},
	{"history", "teller int, branch int, account int, delta int, happened timestamp", ""},
}

// A script gives the statements of its nth transaction, which are sent one by one.
type script func(n int64) []string

func oneInsert(n int64) []string {
	return []string{fmt.Sprintf("INSERT INTO events (id, note) VALUES (%d, 'event %[1]d')", n)}
}

func transfer(n int64) []string {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	account, teller, delta := random.IntN(accounts)+1, random.IntN(tellers)+1, random.IntN(10_001)-5000
	return []string{
		"BEGIN",
		fmt.Sprintf("UPDATE accounts SET balance = balance + %d WHERE id = %d", delta, account),
		fmt.Sprintf("SELECT balance FROM accounts WHERE id = %d", account),
		fmt.Sprintf("UPDATE tellers SET balance = balance + %d WHERE id = %d", delta, teller),
		fmt.Sprintf("UPDATE branches SET balance = balance + %d WHERE id = 1", delta),
		fmt.Sprintf("INSERT INTO history (teller, branch, account, delta, happened) VALUES (%d, 1, %d, %d, localtimestamp)", teller, account, delta),
		"COMMIT",
	}
}

// rates are one system's transactions a second.
type rates struct {
	system             string
	inserts, transfers float64
}

func measureCommits(r *run) {
	var results []rates
	// The gateway's own lakes do not inline rows in the catalog, as DuckLake does by default.
	for _, inlining := range []struct {
		name string
		rows int
	}{{"DuckDB, 1 connection", 0}, {"DuckDB, inlining", 10}} {
		setting := fmt.Sprintf("CALL lake.set_option('data_inlining_row_limit', %d)", inlining.rows)
		r.withDuckDB(commitTables, []string{setting}, func(r *run, c client) {
			results = append(results, r.commitRates(inlining.name, []client{c}))
		})
	}
	r.eachServer(commitTables, nil, func(r *run, s server) {
		clients := make([]client, concurrentClients)
		for i := range clients {
			clients[i] = r.connect(r.loginAs(s.admin, tpch.Tenant))
		}
		results = append(results, r.commitRates(fmt.Sprintf("%s, %d clients", s.name, len(clients)), clients))
	})

	table := [][]string{{fmt.Sprint("a second, over ", r.Duration), "one-row INSERT", "over DuckDB's", "TPC-B", "over DuckDB's"}}
	for _, x := range results {
		table = append(table, []string{x.system,
			fmt.Sprintf("%.0f", x.inserts), fmt.Sprintf("%.1fx", x.inserts/results[0].inserts),
			fmt.Sprintf("%.0f", x.transfers), fmt.Sprintf("%.1fx", x.transfers/results[0].transfers)})
	}
	r.check(printTable(table))
	r.scoreRate("One-row INSERT, 32 clients", results[2].inserts, "DuckDB", results[0].inserts, 10)
	r.scoreRate("TPC-B, 32 clients", results[2].transfers, "DuckDB", results[0].transfers, 5)
	fmt.Println("\nDuckDB runs in this process, checks no key, and does not sync its data files.")
}

func (r *run) commitRates(system string, clients []client) rates {
	r.Logf("writing to %s", system)
	c := clients[0]
	c.Rows("INSERT INTO branches (id, balance) VALUES (1, 0)")
	c.Rows(fmt.Sprintf("INSERT INTO tellers (id, branch, balance) SELECT n, 1, 0 FROM generate_series(1, %d) AS g (n)", tellers))
	c.Rows(fmt.Sprintf("INSERT INTO accounts (id, branch, balance, filler) SELECT n, 1, 0, '' FROM generate_series(1, %d) AS g (n)", accounts))

	result := rates{system: system}
	var count int64
	count, result.inserts = r.rate(clients, oneInsert)
	r.expect(system, c, "SELECT count(*) FROM events", count)
	r.expect(system, c, "SELECT count(DISTINCT id) FROM events", count)

	count, result.transfers = r.rate(clients, transfer)
	r.expect(system, c, "SELECT count(*) FROM history", count)
	for _, table := range []string{"branches", "tellers", "accounts"} {
		r.expect(system, c, "SELECT CAST(sum(balance) - (SELECT sum(delta) FROM history) AS bigint) FROM "+table, 0)
	}
	return result
}

// rate measures the clients as they run a script. count is of all transactions, those that warm the system up too.
func (r *run) rate(clients []client, next script) (count int64, perSecond float64) {
	return r.throughput(len(clients), func(i int, n int64) error {
		for _, sql := range next(n) {
			if err := clients[i].Try(sql); err != nil {
				_ = clients[i].Try("ROLLBACK") // Others may be waiting for its locks.
				return err
			}
		}
		return nil
	})
}
