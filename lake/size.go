package lake

import (
	"context"

	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/lake/meta"
)

// Sizes returns a function that gives the bytes of the committed files that hold only rows of a read's scope.
// It keeps the present snapshot, and may be called from any goroutine.
func (t *Txn) Sizes() func(context.Context, *plan.TableRead) (int64, error) {
	v := view{snapshot: t.snapshot, catalog: t.catalog}
	return t.sizes(func(_ context.Context, read *plan.TableRead) (meta.Slice, bool, error) { return v.slice(read) })
}

// PastSizes is Sizes for the tables of an earlier snapshot, which the transaction has read.
func (t *Txn) PastSizes(snapshot int64) func(context.Context, *plan.TableRead) (int64, error) {
	present := t.snapshot
	return t.sizes(func(ctx context.Context, read *plan.TableRead) (meta.Slice, bool, error) {
		past, err := t.lake.tracker.At(ctx, present, snapshot)
		if err != nil || past.Table(read.Table.OID) == nil {
			return meta.Slice{}, false, err
		}
		slice, hasRows := sliceAt(past, read)
		return slice, hasRows, nil
	})
}

func (t *Txn) sizes(find func(context.Context, *plan.TableRead) (meta.Slice, bool, error)) func(context.Context, *plan.TableRead) (int64, error) {
	return func(ctx context.Context, read *plan.TableRead) (int64, error) {
		slice, hasRows, err := find(ctx, read)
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
