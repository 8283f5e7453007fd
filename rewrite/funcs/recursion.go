package funcs

import (
	"sync/atomic"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

// The limits on a statement's recursive queries under LIMIT or EXISTS. A step yields one chunk of rows.
const (
	maxRecursionSteps = 100_000
	maxRecursionRows  = 20_000_000
)

// recursionWork is what a statement has used of those limits.
type recursionWork struct{ steps, rows atomic.Int64 }

type recursionKey struct{}

func init() {
	Register("recursion_step", Impl{Chunk: func(site *Site, args *vector.Chunk, out vector.Writer) error {
		work := site.Context.Value(recursionKey{}).(*recursionWork)
		if work.steps.Add(1) > maxRecursionSteps || work.rows.Add(int64(args.Len)) > maxRecursionRows {
			return pgerr.New(pgerr.ProgramLimitExceeded, "recursive query has not ended after %d steps or %d rows", maxRecursionSteps, maxRecursionRows).
				WithHint("Give the recursion a condition that ends it, and do not rely on LIMIT or EXISTS.")
		}
		for row := range args.Len {
			if err := out.Set(row, true); err != nil {
				return err
			}
		}
		return nil
	}})
}

// RecursionStep is a condition that holds for each row of a recursive query, and fails once there have been too many.
func RecursionStep() string {
	site := &Site{Name: "recursion", Result: types.Of(types.Bool), impl: "recursion_step"}
	return site.open(true) + ")"
}
