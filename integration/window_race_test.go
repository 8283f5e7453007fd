package integration

import (
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

// DuckDB 1.5.5 fails on such a query now and then, and takes the instance with it.
func TestATotalOverAllRowsSurvivesEmptyInputs(t *testing.T) {
	t.Parallel()
	admin := asAdmin(t, testenv.StartGateway(t, testenv.GatewayConfig{}))
	admin.exec("CREATE TABLE t AS SELECT generate_series(1, 12) AS n; SET lakegate.result_cache = off")
	for range 300 {
		admin.gives("SELECT count(*) OVER () FROM (SELECT n FROM t EXCEPT SELECT n FROM t UNION ALL SELECT n FROM t) u LIMIT 1", "12")
	}
	admin.gives("SELECT n, count(*) OVER () FROM (SELECT n FROM t ORDER BY n DESC) s LIMIT 3", "12|12, 11|12, 10|12")
}
