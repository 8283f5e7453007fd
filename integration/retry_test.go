package integration

import (
	"strconv"
	"sync"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

func TestAutocommitOutlastsCollisionsBetweenReplicas(t *testing.T) {
	t.Parallel()
	const each = 10
	lake := testenv.RemoteLake(t)
	first := asAdmin(t, testenv.StartGateway(t, lake.Gateway()))
	first.exec("CREATE TABLE counter (n int); INSERT INTO counter VALUES (0)")
	lake.Dir = t.TempDir()
	second := asAdmin(t, testenv.StartGateway(t, lake.Gateway()))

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
	simple, extended := count(first, "UPDATE counter SET n = n + 1 RETURNING n"), count(second, "UPDATE counter SET n = n + $1 RETURNING n", "1")
	simple()
	extended()
	first.gives("TABLE counter", strconv.Itoa(2*each))

	first.exec("BEGIN; UPDATE counter SET n = 0")
	second.exec("UPDATE counter SET n = -1")
	first.refuses("COMMIT", "40001")
}
