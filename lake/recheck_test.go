package lake

import (
	"fmt"
	"testing"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/testenv"
)

func TestANewForeignKeyFailsOnlyThoseWhoBreakIt(t *testing.T) {
	t.Parallel()
	f := withRows(t, Config{})
	f.insert("t", globex, series(0, 3, "0"))
	harmless, breaking := f.begin(), f.beginAt(RepeatableRead)
	f.must(change(harmless, "t", globex, nil, "c1 = 1"))
	f.keyed("child", f.reference("t", catalog.NoAction, catalog.NoAction))
	f.insert("child", acme, series(0, 1, "1"))
	f.must(change(harmless, "t", globex, nil, "c1 = 2"))
	f.must(harmless.Commit(ctx))
	f.must(change(breaking, "t", acme, nil, "c1 = 1"))
	f.fails(breaking.Commit(ctx), pgerr.SerializationFailure)
}

func TestTruncateLeavesNoRowThatIsNewerThanItsSnapshot(t *testing.T) {
	t.Parallel()
	f := withRows(t, Config{})
	truncate := func(meanwhile catalog.Scope) error {
		txn := f.beginAt(RepeatableRead)
		f.insert("t", meanwhile, series(7, 8, "0"))
		defer txn.Rollback()
		return txn.Truncate(ctx, []*plan.TableRead{{Table: table(txn, "t"), Scope: acme}})
	}
	f.must(truncate(globex))
	f.fails(truncate(acme), pgerr.SerializationFailure)
}

func TestRowsAreCheckedAgainstCommitsThatTheLocksMissed(t *testing.T) {
	t.Parallel()
	config := Config{Catalog: testenv.Postgres(t), DataPath: t.TempDir()}
	f := withRows(t, config)
	replica := open(t, config)

	// One of several claims is on a row that another gateway changes.
	for theirs, fails := range []bool{false, true, true} {
		txn := f.begin()
		f.must(change(txn, "t", acme, increment, "c1 = 1"))
		replica.insert("t", acme, series(10+theirs, 11+theirs, "0"))
		f.must(change(txn, "t", acme, increment, "c1 = 2"))
		replica.change("t", acme, increment, fmt.Sprint("c1 = ", theirs))
		f.equal(pgerr.Is(txn.Commit(ctx), pgerr.SerializationFailure), fails)
	}

	// A commit whose outcome is unknown leaves no record, as one without writes does not.
	late, doubted := f.begin(), f.begin()
	f.must(change(doubted, "t", acme, increment, "c1 = 0"))
	doubted.writes = nil
	f.must(doubted.Commit(ctx))
	commits, _ := f.begin().snapshot.Version(f.table("t").OID).CommitsAfter(late.Snapshot(), "")
	f.journal.Doubt(commits[0].Token)
	_, err := execute(late, changing(table(late, "t"), acme, increment, "c1 = 0"))
	f.must(err)
	f.fails(late.Commit(ctx), pgerr.SerializationFailure)
}
