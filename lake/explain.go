package lake

import (
	"context"

	"github.com/lakegate/lakegate/internal/plan"
)

// Outlook says how a read would be served now. It tells nothing of other tenants,
// so it does not say whether a scan's files mix them, and leaves the rows of such files out.
func (t *Txn) Outlook(ctx context.Context, read *plan.TableRead) (plan.Outlook, error) {
	v := t.view()
	outlook := plan.Outlook{Staged: len(v.staged.Table(read.Table.OID)) > 0}
	slice, hasRows, err := v.slice(read)
	if err != nil || !hasRows || slice.Version == nil {
		return outlook, err
	}
	if pin := t.lake.copies.Pin(ctx, slice); pin != nil {
		outlook.LocalCopy = true
		pin.Release()
	}
	if slice.Reshaped() {
		return outlook, nil
	}
	layout, err := t.lake.db.Layout(ctx, slice)
	if err != nil {
		return outlook, t.lake.watch(err)
	}
	outlook.Rows = layout.Own(slice.Tenant).Rows
	return outlook, nil
}
