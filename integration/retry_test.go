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
