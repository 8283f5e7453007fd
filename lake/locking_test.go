package lake

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/lake/commit"
	"github.com/lakegate/lakegate/lake/meta"
)

var increment = set{2: "c2 + 1"}

func withRows(t *testing.T, config Config) *fixture {
	f := open(t, config)
	f.keyed("t", nil)
	f.insert("t", acme, series(0, 3, "0"))
	return f
}

func TestAWriterWaitsAndReadsAgain(t *testing.T) {
	t.Parallel()
	atBothSizes(t, func(f *fixture, n int) {
		f.insert("t", acme, series(0, n, "0"))
		f.insert("t", globex, series(0, 1, "0"))
		first, second := f.begin(), f.begin()
		f.must(change(first, "t", acme, set{2: "10"}, "c1 = 0"))
		f.must(change(first, "t", acme, set{2: "100"}, "c1 = 1"))
		f.must(change(first, "t", acme, nil, "c1 = 2"))
		f.must(insert(first, "t", acme, "VALUES (NULL, -1, 0)"))
		finish := f.blocked(func() error { return change(second, "t", acme, increment, "c2 < 50") })
		f.change("t", globex, increment, "true")
		f.must(first.Commit(ctx))
		f.must(finish())
		f.must(second.Commit(ctx))
		f.reads("t", acme, pairs+" LIMIT 4", "[[-1 0] [0 11] [1 100] [3 1]]")
	})
}

func TestLocksPassOnBeforeTheCommit(t *testing.T) {
	t.Parallel()
	f := withRows(t, Config{})
	// A move that is being planned keeps the committer from its turn.
	entered, release := make(chan struct{}), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		_, _ = f.committer.Move(ctx, func(*meta.Snapshot) (*commit.Move, error) { close(entered); <-release; return nil, nil })
	})
	<-entered
	const writers = 5
	before, errs := f.metric("commit_snapshots_total", ""), make([]error, writers)
	for i := range writers {
		txn := f.begin()
		f.must(change(txn, "t", acme, increment, "c1 = 0"))
		f.sees(txn, "t", acme, total, sums(3, i+1))
		running.Go(func() { errs[i] = txn.Commit(ctx) })
	}
	f.reads("t", acme, total, sums(3, 0))
	close(release)
	running.Wait()
	f.must(errors.Join(errs...))
	f.reads("t", acme, total, sums(3, writers))
	if made := f.metric("commit_snapshots_total", "") - before; made > 3 {
		t.Fatalf("%v snapshots", made)
	}
}

func TestStricterLevelsFailOnConflict(t *testing.T) {
	t.Parallel()
	f := withRows(t, Config{})
	txn := f.beginAt(RepeatableRead)
	f.change("t", acme, increment, "c1 = 0")
	f.insert("t", acme, series(5, 6, "0"))
	f.fails(change(txn, "t", acme, increment, "c1 = 0"), pgerr.SerializationFailure)
	f.fails(insert(txn, "t", acme, series(5, 6, "0")), pgerr.UniqueViolation)
	f.must(change(txn, "t", acme, increment, "c1 = 1"))
	f.must(txn.Commit(ctx))

	first, second, other := f.beginAt(Serializable), f.beginAt(Serializable), f.beginAt(Serializable)
	f.must(change(first, "t", acme, increment, "c1 = 0"))
	f.must(change(second, "t", acme, increment, "c1 = 1"))
	f.sees(other, "t", globex, pairs, "[]")
	f.must(insert(other, "t", globex, series(0, 1, "0")))
	f.must(first.Commit(ctx))
	f.fails(second.Commit(ctx), pgerr.SerializationFailure)
	f.must(other.Commit(ctx))
}

func TestExplicitLocks(t *testing.T) {
	t.Parallel()
	f := withRows(t, Config{})
	forUpdate, holder, txn := plan.LockTarget{Strength: plan.ForUpdate}, f.begin(), f.begin()
	_, err := lock(holder, "t", acme, "WHERE c1 = 0", plan.LockTarget{Strength: plan.ForShare}, false)
	f.must(err)
	_, err = lock(txn, "t", acme, "", plan.LockTarget{Strength: plan.ForUpdate, NoWait: true}, false)
	f.fails(err, pgerr.LockNotAvailable)
	rows, err := lock(txn, "t", acme, "ORDER BY c1 LIMIT 1", forUpdate, true)
	f.equal([]any{rows, err}, "[[[1]] <nil>]")
	rows, err = lock(txn, "t", acme, "ORDER BY c1 LIMIT 1", plan.LockTarget{Strength: plan.ForShare}, true)
	f.equal([]any{rows, err}, "[[[0]] <nil>]")
	txn.Configure(Settings{LockTimeout: time.Millisecond})
	f.fails(change(txn, "t", acme, increment, "c1 = 0"), pgerr.LockNotAvailable)

	finish := f.blocked(func() error { return change(holder, "t", acme, increment, "c1 = 1") })
	txn.Configure(Settings{})
	f.fails(change(txn, "t", acme, increment, "c1 = 0"), pgerr.DeadlockDetected)
	txn.Rollback()
	f.must(finish())
}

func TestKeysWaitForTheirHolder(t *testing.T) {
	t.Parallel()
	f := withRows(t, Config{})
	f.keyed("child", f.reference("t", catalog.NoAction, catalog.NoAction))
	adding := func(name, rows string) func(*Txn) error {
		return func(txn *Txn) error { return insert(txn, name, acme, rows) }
	}
	deleting := func(where string) func(*Txn) error {
		return func(txn *Txn) error { return change(txn, "t", acme, nil, where) }
	}
	for _, race := range []struct {
		first, second func(*Txn) error
		code          pgerr.Code
	}{
		{adding("t", series(5, 6, "0")), adding("t", series(5, 6, "0")), pgerr.UniqueViolation},
		{deleting("c1 = 5"), adding("t", series(5, 6, "0")), ""},
		{deleting("c1 = 1"), adding("child", series(0, 1, "1")), pgerr.ForeignKeyViolation},
		{adding("child", series(0, 1, "2")), deleting("c1 = 2"), pgerr.ForeignKeyViolation},
		{adding("t", series(6, 7, "4")), func(txn *Txn) error {
			_, err := execute(txn, upserting(table(txn, "t"), series(6, 7, "3")))
			return err
		}, ""},
	} {
		first, second := f.begin(), f.begin()
		f.must(race.first(first))
		finish := f.blocked(func() error { return race.second(second) })
		f.must(first.Commit(ctx))
		if err := finish(); race.code == "" {
			f.must(err)
		} else {
			f.fails(err, race.code)
		}
		f.must(second.Commit(ctx))
	}
	f.reads("t", acme, pairs, "[[0 0] [2 0] [5 0] [6 7]]")
}

func TestReplicasCollideWith40001(t *testing.T) {
	t.Parallel()
	config := Config{Catalog: testenv.Postgres(t), DataPath: t.TempDir(), CacheSize: plenty}
	f := withRows(t, config)
	f.keyed("child", f.reference("t", catalog.NoAction, catalog.NoAction))
	replica, outsider := open(t, config), openPlain(t, config, "")
	f.warm("t", acme)
	for i, race := range []struct {
		mine   func(*Txn) error
		theirs func()
		fails  bool
	}{
		{func(txn *Txn) error { return change(txn, "t", acme, increment, "c1 = 0") }, func() { replica.change("t", acme, increment, "c1 = 0") }, true},
		{func(txn *Txn) error { return change(txn, "t", acme, increment, "c1 = 0") }, func() { replica.change("t", acme, increment, "c1 = 1") }, false},
		{func(txn *Txn) error { return insert(txn, "t", acme, series(5, 6, "0")) }, func() { replica.insert("t", acme, series(5, 6, "0")) }, true},
		{func(txn *Txn) error { return insert(txn, "t", acme, series(6, 7, "0")) }, func() { replica.insert("t", globex, series(6, 7, "0")) }, false},
		{func(txn *Txn) error { return insert(txn, "child", acme, series(0, 1, "5")) }, func() { replica.change("t", acme, nil, "c1 = 5") }, true},
		{func(txn *Txn) error { return change(txn, "t", acme, nil, "c1 = 6") }, func() { replica.insert("child", acme, series(0, 1, "6")) }, true},
		{func(txn *Txn) error { return change(txn, "t", acme, increment, "c1 = 2") }, func() { outsider.exec("DELETE FROM t WHERE id = 2") }, true},
	} {
		txn := f.begin()
		f.must(race.mine(txn))
		race.theirs()
		if err := txn.Commit(ctx); race.fails != pgerr.Is(err, pgerr.SerializationFailure) || !race.fails && err != nil {
			t.Fatalf("race %d: %v", i, err)
		}
	}
	f.reads("t", acme, pairs, "[[0 2] [1 1] [6 0]]")

	txn := f.begin()
	f.must(insert(txn, "t", acme, series(7, 8, "0")))
	replica.insert("t", acme, series(7, 8, "0"))
	f.fails(change(txn, "t", acme, set{1: "8"}, "c1 = 7"), pgerr.SerializationFailure)
}

// Each transaction adds 1 to a tenant's total, whichever rows it moves, adds or removes.
func TestConcurrentWritersLoseNothing(t *testing.T) {
	t.Parallel()
	run := func(t *testing.T, gateways ...*fixture) {
		const workers, rounds, keys = 8, 10, 6
		gateways[0].keyed("t", nil)
		var running sync.WaitGroup
		for worker := range workers {
			running.Go(func() {
				random, f := rand.New(rand.NewPCG(1, uint64(worker))), gateways[worker%len(gateways)]
				for done := 0; done < rounds; {
					txn, key := f.Begin("tester", "acme"), random.IntN(keys)
					err := txn.Advance(ctx)
					if err == nil {
						_, err = execute(txn, upserting(table(txn, "t"), series(key, key+1, "1")))
					}
					if err == nil && random.IntN(4) == 0 {
						err = change(txn, "t", acme, set{1: fmt.Sprint(100*(worker+1) + done)}, fmt.Sprint("c1 = ", key))
					}
					if err == nil {
						err = txn.Commit(ctx)
					}
					if txn.Rollback(); err == nil {
						done++
					} else if len(gateways) == 1 || !pgerr.Is(err, pgerr.SerializationFailure) {
						t.Errorf("%#v", err)
						return
					}
				}
			})
		}
		running.Wait()
		for _, f := range gateways {
			f.reads("t", acme, "SELECT CAST(sum(c2) AS BIGINT), count(*) - count(DISTINCT c1) FROM @", sums(workers*rounds, 0))
		}
		f, rows := gateways[0].outside("SELECT CAST(sum(n) AS BIGINT), count(*) - count(DISTINCT id) FROM t")
		f.equal(rows, sums(workers*rounds, 0))
	}
	t.Run("one gateway", func(t *testing.T) { run(t, open(t, Config{CacheSize: plenty})) })
	t.Run("two gateways", func(t *testing.T) {
		config := Config{Catalog: testenv.Postgres(t), DataPath: t.TempDir(), CacheSize: plenty}
		run(t, open(t, config), open(t, config))
	})
}

func TestConflictsOutlastTheJournal(t *testing.T) {
	t.Parallel()
	const rows, step = 130_000, 10_000
	f := withRows(t, Config{})
	f.insert("t", globex, series(0, rows, "0"))
	overtaken, untouched := f.beginAt(RepeatableRead), f.beginAt(RepeatableRead)
	f.change("t", acme, increment, "c1 = 0")
	// So many locks become whole ones, and crowd the journal.
	for range 2 {
		f.commit(func(txn *Txn) error {
			for from := 0; from < rows; from += step {
				f.must(change(txn, "t", globex, increment, fmt.Sprintf("c1 >= %d AND c1 < %d", from, from+step)))
			}
			f.equal(txn.locks.Count() < rows, true)
			return nil
		})
	}
	f.must(change(untouched, "t", acme, increment, "c1 = 1"))
	f.must(untouched.Commit(ctx))
	f.must(change(overtaken, "t", acme, increment, "c1 = 0"))
	f.fails(overtaken.Commit(ctx), pgerr.SerializationFailure)
	f.reads("t", acme, pairs, "[[0 1] [1 1] [2 0]]")
}
