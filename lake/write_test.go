package lake

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

// atBothSizes runs a test with statements that fit in memory, and with ones that do not.
func atBothSizes(t *testing.T, test func(f *fixture, n int)) {
	for _, n := range []int{6, bulk} {
		t.Run(fmt.Sprint(n, " rows"), func(t *testing.T) {
			f := open(t, Config{})
			f.keyed("t", nil)
			test(f, n)
		})
	}
}

const total = "SELECT count(*), CAST(sum(c2) AS BIGINT) FROM @"

func sums(count, sum int) string { return fmt.Sprintf("[[%d %d]]", count, sum) }

func TestStatementsBuildOnEachOther(t *testing.T) {
	t.Parallel()
	atBothSizes(t, func(f *fixture, n int) {
		f.insert("t", acme, series(0, n, "0"))
		f.insert("t", globex, series(0, 2, "0"))
		ids := f.run(f.begin(), reading(f.table("t"), acme, "SELECT rowid FROM @ WHERE c1 = 2"))
		txn := f.begin()
		f.must(insert(txn, "t", acme, series(n, 2*n, "0")))
		f.must(change(txn, "t", acme, set{2: "c2 + 1"}, "true"))
		f.must(change(txn, "t", acme, nil, "c1 % 2 = 1"))
		f.must(change(txn, "t", acme, set{2: "c2 + 1"}, fmt.Sprintf("c1 IN (0, %d)", n)))
		f.must(insert(txn, "t", acme, "VALUES (NULL, 1, 5)"))
		f.sees(txn, "t", acme, total, sums(n+1, n+7))
		f.reads("t", acme, total, sums(n, 0))
		f.must(txn.Commit(ctx))
		f.reads("t", acme, total, sums(n+1, n+7))
		f.reads("t", globex, total, sums(2, 0))
		f.reads("t", acme, "SELECT rowid FROM @ WHERE c1 = 2", fmt.Sprint(ids))
		f.reads("t", everyone, "SELECT count(*) - count(DISTINCT rowid), max(rowid) < 1e9 FROM @", "[[0 true]]")
	})
}

func TestSavepointsUndoRowsDefinitionsAndLocks(t *testing.T) {
	t.Parallel()
	atBothSizes(t, func(f *fixture, n int) {
		f.insert("t", acme, series(0, n, "0"))
		txn := f.begin()
		f.must(insert(txn, "t", acme, "VALUES (NULL, -1, 1)"))
		point := txn.Savepoint()
		for range 2 {
			f.must(change(txn, "t", acme, set{2: "9"}, "true"))
			f.must(txn.SetCatalog(txn.Catalog().Without(table(txn, "t").OID)))
			f.must(txn.RollbackTo(point))
		}
		f.change("t", acme, set{2: "2"}, "c1 = 0")
		f.must(txn.Commit(ctx))
		f.reads("t", acme, total, sums(n+1, 3))
	})
}

func TestManySmallStatementsSpill(t *testing.T) {
	t.Parallel()
	f := open(t, Config{})
	f.keyed("t", nil)
	f.commit(func(txn *Txn) error {
		for from := 0; from < bulk; from += 5000 {
			f.must(insert(txn, "t", acme, series(from, from+5000, "1")))
		}
		f.fails(insert(txn, "t", acme, series(7, 8, "1")), pgerr.UniqueViolation)
		return change(txn, "t", acme, nil, "c1 = 7")
	})
	f.reads("t", acme, total, sums(bulk-1, bulk-1))
}

func TestKeysHoldWithinEachTenant(t *testing.T) {
	t.Parallel()
	atBothSizes(t, func(f *fixture, n int) {
		f.insert("t", acme, series(0, n, "0"))
		f.insert("t", globex, series(0, n, "0"))
		txn := f.begin()
		err := f.failure(insert(txn, "t", acme, series(n-1, 2*n, "0")), pgerr.UniqueViolation)
		f.equal([]string{err.Message, err.Detail, err.Constraint},
			[]string{`duplicate key value violates unique constraint "t_pkey"`, fmt.Sprintf("Key (id)=(%d) already exists.", n-1), "t_pkey"})
		f.fails(insert(txn, "t", acme, series(n, 2*n, "0")+" UNION ALL "+series(n, n+1, "0")), pgerr.UniqueViolation)
		f.fails(change(txn, "t", acme, set{1: "c1 // 2"}, "true"), pgerr.UniqueViolation)
		f.fails(change(txn, "t", everyone, set{0: "'acme'"}, "true"), pgerr.UniqueViolation)
		f.fails(change(txn, "t", acme, set{0: "'globex'"}, "true"), pgerr.InsufficientPrivilege)
		f.must(change(txn, "t", acme, set{1: "-c1"}, "true"))
		f.must(insert(txn, "t", acme, series(1, n, "1")))
		f.must(txn.Commit(ctx))
		f.reads("t", acme, total, sums(2*n-1, n-1))
	})
}

func TestForeignKeysHoldWithinEachTenant(t *testing.T) {
	t.Parallel()
	atBothSizes(t, func(f *fixture, n int) {
		f.keyed("child", f.reference("t", catalog.NoAction, catalog.NoAction))
		f.insert("t", acme, series(0, n, "0"))
		f.insert("t", globex, series(n, n+1, "0"))
		txn := f.begin()
		err := f.failure(insert(txn, "child", acme, series(0, n+1, "id")), pgerr.ForeignKeyViolation)
		f.equal(err.Detail, fmt.Sprintf(`Key (n)=(%d) is not present in table "t".`, n))
		f.must(insert(txn, "child", acme, series(0, n, "if(id % 2 = 0, 3, NULL)")))
		err = f.failure(change(txn, "t", acme, nil, "true"), pgerr.ForeignKeyViolation)
		f.equal(err.Detail, `Key (id)=(3) is still referenced from table "child".`)
		f.fails(txn.Truncate(ctx, []*plan.TableRead{{Table: table(txn, "t"), Scope: acme}}), pgerr.ForeignKeyViolation)
		f.must(change(txn, "t", acme, set{1: "c1 + 1"}, "true"))
		f.must(txn.Truncate(ctx, []*plan.TableRead{{Table: table(txn, "t"), Scope: acme}, {Table: table(txn, "child"), Scope: acme}}))
		f.must(txn.Commit(ctx))
		f.reads("t", everyone, total, sums(1, 0))
	})
}

func TestForeignKeysReact(t *testing.T) {
	t.Parallel()
	atBothSizes(t, func(f *fixture, n int) {
		f.keyed("child", f.reference("t", catalog.Cascade, catalog.Cascade))
		f.keyed("grandchild", f.reference("child", catalog.SetNull, catalog.Restrict))
		for _, name := range []string{"t", "child", "grandchild"} {
			f.insert(name, acme, series(0, n, "id"))
			f.insert(name, globex, series(0, 2, "id"))
		}
		f.change("t", acme, set{1: "-c1"}, "true")
		f.reads("child", acme, total, sums(n, -n*(n-1)/2))
		f.change("t", acme, nil, "c1 <> -1")
		f.reads("child", acme, pairs, "[[1 -1]]")
		f.reads("grandchild", acme, total, sums(n, 1))
		f.reads("child", globex, pairs, "[[0 0] [1 1]]")
	})
}

// upserting plans an insert that adds n to the row that has its id.
func upserting(relation *catalog.Relation, rows string) *plan.Write {
	write := changing(relation, acme, set{2: "NULL"}, "true")
	write.Query.SQL = plan.Text(fmt.Sprintf("SELECT %s FROM (%s) v(tenant, id, n) LEFT JOIN %s AS t ON t.c1 = v.id", aliased([]string{
		"'acme'", "CAST(v.id AS BIGINT)", "CAST(coalesce(t.c2, 0) + v.n AS BIGINT)", "t.rowid", "t.c0", "t.c1", "t.c2", "CAST(t.rowid IS NOT NULL AS BIGINT)",
	}), rows, plan.Hole(0)))
	write.Query.Columns = append(write.Query.Columns, types.Of(types.Int8))
	write.Action, write.RowAction, write.Arbiters, write.Repeats, write.Output = plan.Mixed, 7, []int{0}, true, []int{2}
	return write
}

func TestMixedWritesSettleRepeatsAndGiveOutput(t *testing.T) {
	t.Parallel()
	atBothSizes(t, func(f *fixture, n int) {
		f.insert("t", acme, series(0, n, "10"))
		txn := f.begin()
		write := upserting(table(txn, "t"), series(0, 2*n, "1")+" UNION ALL "+series(n-1, n+1, "1"))
		count, result, err := txn.Execute(ctx, &plan.Statement{Steps: []plan.Step{write}, Result: &plan.Query{
			SQL:   plan.Text(fmt.Sprintf("SELECT (SELECT count(*) FROM %s), CAST(sum(c0) AS BIGINT) FROM %s", plan.Hole(0), plan.Hole(1))),
			Reads: []plan.Read{write.Query.Reads[0], &plan.OutputRead{}},
		}})
		f.must(err)
		rows, err := drain(result)
		f.must(err)
		f.equal([]any{count, rows}, []any{2 * n, sums(n, 12*n)})
		write.RepeatError = pgerr.New(pgerr.CardinalityViolation, "twice")
		_, err = execute(txn, write)
		f.fails(err, pgerr.CardinalityViolation)
		f.must(txn.Commit(ctx))
		f.reads("t", acme, total, sums(2*n, 12*n))
	})
}

func TestOneStatementChangesARowOnce(t *testing.T) {
	t.Parallel()
	atBothSizes(t, func(f *fixture, n int) {
		f.insert("t", acme, series(0, n, "0"))
		f.commit(func(txn *Txn) error {
			_, err := execute(txn, changing(table(txn, "t"), acme, set{2: "1"}, "c1 > 0"), changing(table(txn, "t"), acme, nil, "c1 < 2"))
			return err
		})
		f.reads("t", acme, total, sums(n-1, n-1))
	})
}

func TestKnownRowsAreNotComputed(t *testing.T) {
	t.Parallel()
	f := open(t, Config{})
	f.keyed("t", nil)
	write := writing(f.table("t"), acme, "SELECT error('computed')")
	write.Query.Rows = [][]types.Value{{nil, int64(1), int64(2)}}
	f.commit(func(txn *Txn) error { _, err := execute(txn, write); return err })
	f.reads("t", acme, pairs, "[[1 2]]")
}

func TestAFewCommittedRowsAmongManyNewOnes(t *testing.T) {
	t.Parallel()
	f := open(t, Config{})
	f.keyed("t", nil)
	f.insert("t", acme, series(0, 5, "1"))
	f.commit(func(txn *Txn) error {
		f.must(insert(txn, "t", acme, series(5, 5*bulk, "1")))
		f.must(change(txn, "t", acme, set{2: "2"}, "c1 % 2 = 0"))
		return change(txn, "t", acme, nil, "c1 % 5 = 0")
	})
	f.reads("t", acme, total, sums(4*bulk, 6*bulk))
}

func TestChangesThatCancelOutMakeNoSnapshot(t *testing.T) {
	t.Parallel()
	f := withRows(t, Config{})
	before := f.begin().Snapshot()
	f.commit(func(txn *Txn) error {
		f.must(insert(txn, "t", acme, series(5, 6, "0")))
		return change(txn, "t", acme, nil, "c1 = 5")
	})
	f.equal(f.begin().Snapshot(), before)
	f.change("t", acme, increment, "c1 = 0")
	f.reads("t", acme, total, sums(3, 1))
}

func TestKeysHoldWithoutAQuery(t *testing.T) {
	t.Parallel()
	f := withRows(t, Config{CacheSize: plenty})
	f.warm("t", acme)
	next := 3
	for asked := true; asked; next++ {
		before := f.metric("source_reads_total", "copy")
		f.insert("t", acme, series(next, next+1, "0"))
		asked = f.metric("source_reads_total", "copy") > before
	}
	f.change("t", acme, set{1: "-1"}, "c1 = 1")
	txn := f.begin()
	f.must(insert(txn, "t", acme, series(next, next+1, "0")))
	for _, taken := range []int{-1, 0, 3, next - 1, next} {
		f.fails(insert(txn, "t", acme, series(taken, taken+1, "0")), pgerr.UniqueViolation)
	}
	f.must(insert(txn, "t", acme, series(1, 2, "0")))
}

// A filter on the key lets a source leave out much, so each state of a row is tried with and without one.
func TestFiltersChangeNoAnswer(t *testing.T) {
	t.Parallel()
	f := withRows(t, Config{CacheSize: plenty})
	f.warm("t", acme)
	random := rand.New(rand.NewPCG(2, 0))
	txn := f.begin()
	for range 60 {
		key, other := random.IntN(5), random.IntN(5)
		where := fmt.Sprint("c1 = ", key)
		var err error
		switch random.IntN(6) {
		case 0:
			err = change(txn, "t", acme, nil, where)
		case 1:
			err = change(txn, "t", acme, set{1: fmt.Sprint(other)}, where)
		case 2:
			err = insert(txn, "t", acme, series(key, key+1, "0"))
		case 3:
			f.must(txn.Commit(ctx))
			txn = f.begin()
		default:
			err = change(txn, "t", acme, increment, where)
		}
		if !pgerr.Is(err, pgerr.UniqueViolation) {
			f.must(err)
		}
		for _, key := range []int{key, other} {
			sql := fmt.Sprint("SELECT c1, c2 FROM @ WHERE c1 = ", key)
			filter := plan.Filter{Column: 1, Operator: "=", Value: int64(key), Type: types.Of(types.Int8)}
			f.sees(txn, "t", acme, sql, fmt.Sprint(f.run(txn, reading(table(txn, "t"), acme, sql, filter))))
		}
	}
}

func TestAFewHugeRowsStayOutOfMemory(t *testing.T) {
	t.Parallel()
	f := open(t, Config{})
	f.create("t", "tenant_id text", "s text")
	txn := f.begin()
	f.must(insert(txn, "t", acme, "SELECT NULL, repeat('x', 1000000) FROM range(12)"))
	f.equal(txn.stage.State.Bytes(), 0)
	f.must(txn.Commit(ctx))
	f.change("t", acme, set{1: "c1 || 'y'"}, "true")
	f.reads("t", acme, "SELECT count(*), min(length(c1)) FROM @", sums(12, 1000001))
}
