package locks

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
)

func row(table catalog.OID, id int64) Lock {
	return Lock{Space: Space{Table: table}, Item: Item{Row: id}, Strength: plan.ForUpdate}
}

func whole(table catalog.OID) Lock { return Widen([]Lock{row(table, 0)})[0] }

// ask requests locks, and returns a function that tells whether the request still waits.
func ask(t *testing.T, o *Owner, wanted ...Lock) (waits func() bool) {
	done := make(chan error, 1)
	go func() { done <- o.Acquire(t.Context(), wanted, Wait{}) }()
	synctest.Wait()
	return func() bool {
		t.Helper()
		if synctest.Wait(); len(done) == 0 {
			return true
		}
		if err := <-done; err != nil {
			t.Fatal(err)
		}
		return false
	}
}

func TestAWholeLockIsNotOvertaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewManager()
		early, bulk, late := m.NewOwner(), m.NewOwner(), m.NewOwner()
		ask(t, early, row(1, 1))
		bulkWaits, lateWaits := ask(t, bulk, whole(1)), ask(t, late, row(2, 1), row(1, 2))
		if !bulkWaits() || !lateWaits() || ask(t, early, row(1, 3))() {
			t.Fatal("only the owner that is waited for may go on")
		}
		if early.ReleaseTo(0); bulkWaits() || !lateWaits() {
			t.Fatal("the whole lock did not come first")
		}
		if bulk.ReleaseTo(0); lateWaits() {
			t.Fatal("the last one still waits")
		}
	})
}

func TestYieldingMakesNoDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewManager()
		a, b, c, d := m.NewOwner(), m.NewOwner(), m.NewOwner(), m.NewOwner()
		ask(t, a, row(1, 1))
		ask(t, b, row(2, 1))
		ask(t, c, whole(1))
		ask(t, d, whole(2))
		// b yields to c, which waits for a. So a may neither yield to d, which waits for b, nor wait for b in vain.
		bWaits := ask(t, b, row(1, 2))
		if !bWaits() || ask(t, a, row(2, 2))() {
			t.Fatal("two owners yield in a cycle")
		}
		if aWaits := ask(t, a, row(2, 1)); bWaits() || !aWaits() {
			t.Fatal("an owner yields although it is waited for")
		}
		if err := b.Acquire(t.Context(), []Lock{row(1, 1)}, Wait{}); !errors.Is(err, errDeadlock) {
			t.Fatal(err)
		}
	})
}
