package meta

import (
	"slices"
	"sync/atomic"
)

// maxAppends bounds how many of a table's last commits a version remembers.
const maxAppends = 64

// Version is a table's content from one commit that changed it up to the next.
type Version struct {
	Table *Table
	// Since is the snapshot from which the table has been as it is, or a later one.
	Since int64
	// Rewritten is the last snapshot that did more to the table than add rows, or a later one.
	Rewritten int64

	// appends lists the commits after the snapshot horizon, oldest first.
	appends []appended
	horizon int64
	layout  atomic.Pointer[Layout]
}

type appended struct {
	snapshot int64
	tenants  []string // nil if they are not known
}

func newVersion(table *Table, snapshot int64) *Version {
	return &Version{Table: table, Since: snapshot, Rewritten: snapshot, horizon: snapshot}
}

func (v *Version) withAppend(snapshot int64, tenants []string) *Version {
	next := &Version{Table: v.Table, Since: snapshot, Rewritten: v.Rewritten, horizon: v.horizon}
	kept := v.appends
	if len(kept) == maxAppends {
		next.horizon, kept = kept[0].snapshot, kept[1:]
	}
	next.appends = append(slices.Clip(kept), appended{snapshot, tenants})
	return next
}

// AppendsAfter returns the range of snapshots that may have added rows of the tenant (of anyone,
// if it is empty) after the given one, which must not be before Rewritten. Both are 0 if none did.
func (v *Version) AppendsAfter(snapshot int64, tenant string) (first, last int64) {
	if snapshot < v.horizon {
		return snapshot + 1, v.Since
	}
	for _, a := range v.appends {
		if a.snapshot > snapshot && (tenant == "" || a.tenants == nil || slices.Contains(a.tenants, tenant)) {
			if last = a.snapshot; first == 0 {
				first = a.snapshot
			}
		}
	}
	return first, last
}
