package lake

import (
	"fmt"
	"os"
	"testing"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
)

// saw checks a query in which @ is a table of the schema public, by the name that it had at a snapshot.
func (f *fixture) saw(txn *Txn, snapshot int64, name string, scope catalog.Scope, sql, want string) {
	f.t.Helper()
	then, err := txn.CatalogAt(ctx, snapshot)
	f.must(err)
	query := reading(then.RelationNamed(catalog.PublicSchema, name), scope, sql)
	query.Reads[0] = &plan.PastRead{TableRead: *query.Reads[0].(*plan.TableRead), Snapshot: snapshot}
	f.equal(f.run(txn, query), want)
}

func TestThePastOutlivesRenamesAndDrops(t *testing.T) {
	t.Parallel()
	f := existing(t, Config{}, "",
		"CREATE TABLE t (tenant_id text, a int, b text)", "INSERT INTO t VALUES ('acme', 1, 'x'), ('globex', 2, 'y')",
		"ALTER TABLE t DROP COLUMN a", "ALTER TABLE t RENAME TO u", "INSERT INTO u VALUES ('acme', 'z')",
		"DROP TABLE u", "CREATE TABLE t AS SELECT 'acme' AS tenant_id, 7 AS other")
	txn := f.begin()
	f.must(insert(txn, "t", acme, "VALUES (NULL, 8)"))
	f.saw(txn, 2, "t", acme, "SELECT c1, c2 FROM @", "[[1 x]]")
	f.saw(txn, 5, "u", acme, "SELECT c1 FROM @ ORDER BY 1", "[[x] [z]]")
	f.saw(txn, 7, "t", everyone, "SELECT c1 FROM @", "[[7]]")
	then, err := txn.CatalogAt(ctx, 2)
	f.must(err)
	first, last, err := txn.Lifetime(ctx, 2, then.RelationNamed(catalog.PublicSchema, "t").OID)
	f.equal(fmt.Sprint(first, last, err), "1 5 <nil>")
}

func TestThePastOpensNoOtherTenantsFile(t *testing.T) {
	t.Parallel()
	f := open(t, Config{})
	f.create("t", "tenant_id text", "c int4", "o text")
	f.insert("t", everyone, twoTenants)
	loaded := f.begin().Snapshot()
	f.change("t", everyone, nil, "true")
	for _, file := range f.files("globex") {
		f.must(os.Remove(file))
	}
	for _, sql := range traps {
		f.saw(f.begin(), loaded, "t", acme, sql, "[[15000]]")
	}
}

// The rewrite leaves bounds by which every row of the table is tenant 1's.
func TestLaterStatisticsDoNotWidenThePast(t *testing.T) {
	t.Parallel()
	f := existing(t, Config{}, "", "CREATE TABLE t AS SELECT CAST(1 + range % 2 AS INTEGER) AS tenant_id, CAST(if(range % 2 = 0, 65, -777) AS INTEGER) AS c, 1 AS o FROM range(30000)",
		"DELETE FROM t WHERE tenant_id = 2", "CALL ducklake_rewrite_data_files(current_database(), 't', delete_threshold => 0.01)")
	f.from("filtered", func() { f.saw(f.begin(), 1, "t", catalog.Scope{Tenant: "1"}, traps[1], "[[15000]]") })
}

func TestAMissingSnapshotGivesTheRange(t *testing.T) {
	t.Parallel()
	f := existing(t, Config{}, "", "CREATE TABLE t (a int)", "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2)",
		"CALL ducklake_expire_snapshots(current_database(), versions => [0, 1])")
	txn := f.begin()
	_, err := txn.CatalogAt(ctx, 1)
	f.equal(f.failure(err, pgerr.SnapshotTooOld).Message, "snapshot 1 has expired; snapshots 2 to 3 are available")
	_, err = txn.CatalogAt(ctx, 4)
	f.equal(f.failure(err, pgerr.InvalidParameterValue).Message, "snapshot 4 does not exist; snapshots 2 to 3 are available")
	_, err = txn.SnapshotAt(ctx, 0)
	f.fails(err, pgerr.SnapshotTooOld)
	transactions, err := txn.Transactions(ctx)
	f.must(err)
	found, err := txn.SnapshotAt(ctx, transactions[1].Time-1)
	f.equal(fmt.Sprint(found, err), "2 <nil>")
}

func TestAnEncryptedLakeOnDiskIsWritten(t *testing.T) {
	t.Parallel()
	f := existing(t, Config{}, ", ENCRYPTED", "CREATE TABLE t (n int)")
	f.insert("t", everyone, "FROM range(100)")
	f.reads("t", everyone, "SELECT count(*) FROM @", "[[100]]")
}
