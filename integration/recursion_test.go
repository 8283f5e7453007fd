package integration

import "testing"

func TestEndlessRecursionFails(t *testing.T) {
	_, admin := startTenancy(t)
	const endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r, generate_series(1, 30)) "
	contains(t, admin.refuses(endless+"SELECT n FROM r WHERE n < 0 LIMIT 1", "54000").Message, "recursive query has not ended")
	admin.gives(endless+"SELECT n FROM r LIMIT 2", "1, 1")
}
