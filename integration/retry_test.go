package integration

import (
	"strconv"
	"sync"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

func TestAutocommitOutlastsCollisionsBetweenReplicas(t *testing.T) {
	t.Parallel()
	const each, clients = 5, 3
	lake := testenv.RemoteLake(t)
	a := testenv.StartGateway(t, lake.Gateway())
	lake.Dir = t.TempDir()
	b := testenv.StartGateway(t, lake.Gateway())
	first, second := asAdmin(t, a), asAdmin(t, b)
	first.exec("CREATE TABLE counter (n int); INSERT INTO counter VALUES (0)")

	var seen sync.Map
	count := func(c client, sql string, params ...string) func() {
		return inBackground(t, func() {
			for range each {
				n, err := c.try(sql, params...)
				if _, repeated := seen.LoadOrStore(n, true); err != nil || repeated {
					t.Errorf("got %q, %v", n, err)
				}
			}
		})
	}
	var waits []func()
	for range clients {
		waits = append(waits, count(asAdmin(t, a), "UPDATE counter SET n = n + 1 RETURNING n"),
			count(asAdmin(t, b), "UPDATE counter SET n = n + $1 RETURNING n", "1"))
	}
	for _, wait := range waits {
		wait()
	}
	first.gives("TABLE counter", strconv.Itoa(2*clients*each))

	first.exec("BEGIN; UPDATE counter SET n = 0")
	second.exec("UPDATE counter SET n = -1")
	first.refuses("COMMIT", "40001")
}

func TestComputedAndDeferredKeysHoldBetweenReplicas(t *testing.T) {
	t.Parallel()
	lake := testenv.RemoteLake(t)
	first := asAdmin(t, testenv.StartGateway(t, lake.Gateway()))
	lake.Dir = t.TempDir()
	second := asAdmin(t, testenv.StartGateway(t, lake.Gateway()))
	first.exec(`CREATE TABLE account (tenant_id text, id int PRIMARY KEY, email text, closed boolean);
		CREATE UNIQUE INDEX ON account (initcap(email)) WHERE NOT closed;
		CREATE TABLE note (tenant_id text, account int REFERENCES account INITIALLY DEFERRED)`)

	first.exec("BEGIN; INSERT INTO account VALUES ('acme', 1, 'ann', false)")
	second.exec("INSERT INTO account VALUES ('acme', 2, 'ANN', true), ('globex', 1, 'ANN', false)")
	first.exec("COMMIT")
	second.refuses("UPDATE account SET closed = false", "23505")

	first.exec("BEGIN; INSERT INTO account VALUES ('acme', 3, 'bo', false)")
	second.exec("INSERT INTO account VALUES ('acme', 4, 'BO', false)")
	first.refuses("COMMIT", "40001")

	first.exec("BEGIN; INSERT INTO note VALUES ('acme', 4); SET CONSTRAINTS ALL IMMEDIATE")
	second.exec("DELETE FROM account WHERE id = 4")
	first.refuses("COMMIT", "40001")
	first.exec("BEGIN; INSERT INTO note VALUES ('globex', 2)")
	first.refuses("COMMIT", "23503")
}
