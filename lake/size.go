package lake

import (
	"context"

	"github.com/lakegate/lakegate/internal/plan"
)

// Sizes returns a function that gives the bytes of the committed files that hold only rows of a read's scope.
// It keeps the present snapshot, and may be called from any goroutine.
func (t *Txn) Sizes() func(context.Context, *plan.TableRead) (int64, error) {
	v := view{snapshot: t.snapshot, catalog: t.catalog}
	return func(ctx context.Context, read *plan.TableRead) (int64, error) {
		slice, hasRows, err := v.slice(read)
		if err != nil || !hasRows || slice.Version == nil || slice.Reshaped() {
			return 0, err
		}
		layout, err := t.lake.db.Layout(ctx, slice)
		if err != nil {
			return 0, err
		}
		return layout.Own(slice.Tenant).Bytes, nil
	}
}
