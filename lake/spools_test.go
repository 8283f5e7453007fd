package lake

import (
	"fmt"
	"testing"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/stage"
)

func TestLookUpsReadOnlyTheSpoolsThatMayHaveTheKey(t *testing.T) {
	t.Parallel()
	f := withRows(t, Config{})
	txn := f.begin()
	spill := func(first int) {
		for from := first; from < first+3*stage.MaxRows; from += stage.MaxRows {
			f.must(insert(txn, "t", acme, series(from, from+stage.MaxRows, "id")))
		}
	}
	f.must(change(txn, "t", acme, nil, "c1 = 0"))
	f.must(change(txn, "t", acme, set{1: "5", 2: "50"}, "c1 = 1"))
	spill(100_000)
	f.must(change(txn, "t", acme, set{1: "6", 2: "60"}, "c1 = 100000"))
	f.must(change(txn, "t", acme, set{2: "20"}, "c1 = 2"))
	spill(200_000)

	for key, want := range map[int64]string{0: "[]", 1: "[]", 2: "[[20]]", 3: "[]", 5: "[[50]]", 6: "[[60]]", 100_000: "[]", 200_001: "[[200001]]"} {
		filter := plan.Filter{Column: 1, Operator: "=", Value: key, Type: types.Of(types.Int8)}
		f.equal(f.run(txn, reading(table(txn, "t"), acme, fmt.Sprint("SELECT c2 FROM @ WHERE c1 = ", key), filter)), want)
	}
	for _, spool := range txn.stage.State[:2] {
		f.equal(spool.Log == nil && spool.Lacks(&catalog.Constraint{}, []int{1}, []types.Value{nil, int64(3)}), true)
	}
	for _, taken := range []int{2, 5, 6, 100_001, 229_999} {
		f.fails(insert(txn, "t", acme, series(taken, taken+1, "0")), pgerr.UniqueViolation)
	}
	for _, free := range []int{0, 1, 3, 100_000} {
		f.must(insert(txn, "t", acme, series(free, free+1, "0")))
	}
}
