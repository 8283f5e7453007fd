package lake

import (
	"fmt"
	"os"
	"testing"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

// traps fail on globex's value, -777, and on none of acme's.
var traps = []string{
	"SELECT count(*) FROM @ WHERE chr(c1) <> 'x'",
	"SELECT count(*) FROM @ WHERE c0 = c2 AND chr(c1) <> 'x'",
	"SELECT count(*) FROM @ a JOIN @ b ON a.c0 = b.c2 AND a.rowid = b.rowid WHERE chr(a.c1) <> 'x'",
	"SELECT count(chr(c1)) FROM @ WHERE c0 = 'globex' OR true",
}

const twoTenants = "SELECT if(range % 2 = 0, 'acme', 'globex'), CAST(if(range % 2 = 0, 65, -777) AS INTEGER), 'acme' FROM range(30000)"

func (f *fixture) springsNoTrap(txn *Txn) {
	f.t.Helper()
	for _, sql := range traps {
		f.sees(txn, "t", acme, sql, "[[15000]]")
	}
}

func TestAnotherTenantsFilesAreNeverOpened(t *testing.T) {
	t.Parallel()
	f := open(t, Config{})
	f.create("t", "tenant_id text", "c int4", "o text")
	f.insert("t", everyone, twoTenants)
	f.insert("t", globex, "VALUES (NULL, -777, 'acme')")
	f.equal(len(f.files("globex")), 2)
	for _, file := range f.files("globex") {
		f.must(os.Remove(file))
	}
	f.from("scan", func() { f.springsNoTrap(f.begin()) })
	f.change("t", acme, set{1: "66"}, "rowid = (SELECT min(rowid) FROM @)")
	f.change("t", acme, nil, "c1 = 66")
	f.reads("t", acme, "SELECT count(*) FROM @", "[[14999]]")
	if _, err := f.begin().Query(ctx, reading(f.table("t"), globex, "SELECT max(c1) FROM @")); err == nil {
		t.Fatal("the files were not needed")
	}
}

func TestMixedFilesAreFilteredFirst(t *testing.T) {
	t.Parallel()
	create := "CREATE TABLE t AS FROM (" + twoTenants + ") v(tenant_id, c, o)"
	f := existing(t, Config{}, "", create)
	f.from("filtered", func() { f.springsNoTrap(f.begin()) })

	f = existing(t, Config{CacheSize: plenty}, "", create)
	f.warm("t", acme)
	f.from("copy", func() { f.springsNoTrap(f.begin()) })
}

func TestInlinedRowsAreFilteredFirst(t *testing.T) {
	t.Parallel()
	f := existing(t, Config{}, "", "CREATE TABLE t (tenant_id text, c int)", "ALTER TABLE t SET PARTITIONED BY (tenant_id)",
		"INSERT INTO t VALUES ('acme', 65), ('globex', -777)")
	f.from("filtered", func() { f.reads("t", acme, traps[0], "[[1]]") })
}

func TestStagedRowsStayInTheirScope(t *testing.T) {
	t.Parallel()
	f := open(t, Config{})
	f.create("t", "tenant_id text", "c int4", "o text")
	txn := f.begin()
	f.must(insert(txn, "t", everyone, twoTenants))
	f.must(insert(txn, "t", globex, "VALUES (NULL, -777, 'acme')"))
	f.springsNoTrap(txn)
	f.must(change(txn, "t", everyone, set{2: "'acme'"}, "true"))
	f.springsNoTrap(txn)
	f.reads("t", everyone, "SELECT count(*) FROM @", "[[0]]")
	txn.Rollback()
	f.equal(f.files("parquet"), f.files("_lakegate"))
}

func TestRowsThatAreGoneMeetNoExpression(t *testing.T) {
	t.Parallel()
	f := open(t, Config{CacheSize: plenty})
	f.create("t", "tenant_id text", "c int4")
	f.insert("t", acme, "VALUES (NULL, 65), (NULL, -777)")
	f.warm("t", acme)
	txn := f.begin()
	f.must(change(txn, "t", acme, nil, "c1 < 0"))
	f.sees(txn, "t", acme, traps[0], "[[1]]")
}

func TestBadRowsAreRefused(t *testing.T) {
	t.Parallel()
	f := open(t, Config{})
	f.create("t", "tenant_id text", "id int8!", "s text", "a _text")
	for _, bad := range []struct {
		scope catalog.Scope
		row   string
		code  pgerr.Code
	}{
		{acme, "'globex', 1, '', NULL", pgerr.InsufficientPrivilege},
		{acme, "NULL, NULL, '', NULL", pgerr.NotNullViolation},
		{everyone, "NULL, 1, '', NULL", pgerr.NotNullViolation},
		{everyone, "'null', 1, '', NULL", pgerr.InvalidParameterValue},
		{everyone, "'a,b', 1, '', NULL", pgerr.InvalidParameterValue},
		{acme, "NULL, 1, 'a{DATA' || '_PATH}', NULL", pgerr.FeatureNotSupported},
		{acme, "NULL, 1, '', ['{SNAPSHOT_ID}']", pgerr.FeatureNotSupported},
	} {
		for _, good := range []int{0, bulk} {
			txn := f.begin()
			f.fails(insert(txn, "t", bad.scope, fmt.Sprintf("SELECT 'acme', 1, '{OK}', ['x'] FROM range(%d) UNION ALL SELECT %s", good, bad.row)), bad.code)
			f.must(txn.Commit(ctx))
		}
	}
	f.reads("t", everyone, "SELECT count(*) FROM @", "[[0]]")
	f.equal(f.files("main/t"), "[]")
}

func TestBraceTokensCanBeSearchedFor(t *testing.T) {
	t.Parallel()
	f := open(t, Config{})
	f.create("t", "tenant_id text", "s text", "b bytea")
	f.insert("t", acme, "VALUES (NULL, 'x', encode('{DATA_PATH}'))")
	for _, token := range catalog.BraceTokens() {
		filter := plan.Filter{Column: 1, Operator: "=", Value: token, Type: types.Of(types.Text)}
		f.equal(f.run(f.begin(), reading(f.table("t"), acme, "SELECT count(*) FROM @ WHERE c1 = '"+token+"'", filter)), "[[0]]")
	}
	f.reads("t", acme, "SELECT decode(c2) FROM @", "[[{DATA_PATH}]]")
}

func TestCopiesFollowCommits(t *testing.T) {
	t.Parallel()
	f := open(t, Config{CacheSize: plenty})
	f.keyed("t", nil)
	f.insert("t", acme, series(0, 3, "0"))
	f.warm("t", acme)
	f.warm("t", everyone)
	old := f.beginAt(RepeatableRead)
	f.from("copy", func() {
		f.insert("t", acme, series(3, 5, "0"))
		f.change("t", acme, set{2: "7"}, "c1 IN (0, 4)")
		f.change("t", acme, nil, "c1 IN (1, 3)")
		f.change("t", everyone, set{0: "'globex'"}, "c1 = 2")
		f.reads("t", acme, pairs, "[[0 7] [4 7]]")
		f.reads("t", everyone, pairs, "[[0 7] [2 0] [4 7]]")
	})
	f.sees(old, "t", acme, pairs, "[[0 0] [1 0] [2 0]]")

	f.insert("t", acme, series(10, 10+bulk, "1"))
	f.change("t", acme, nil, "c1 = 10")
	f.must(f.Vacuum(ctx, f.table("t").OID, Run{}))
	f.warm("t", acme)
	f.equal(f.metric("copy_builds_total", ""), 2)
	const digest = "SELECT count(*), sum(c2), sum(rowid * c1) FROM @"
	copied := f.run(f.begin(), reading(f.table("t"), acme, digest))
	f.config.CacheSize = 0
	f.reopen().reads("t", acme, digest, fmt.Sprint(copied))
}
