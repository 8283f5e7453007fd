package stage

import (
	"slices"
	"sync/atomic"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
)

// FirstProvisional starts the ids of rows that are not yet committed. No two in a process are the same.
const FirstProvisional = 1 << 62

var provisional atomic.Int64

// NewIDs reserves provisional ids, and returns the first.
func NewIDs(count int64) int64 { return FirstProvisional + provisional.Add(count) - count }

// Change is an insert (Fresh), an update or a delete (Row is nil).
type Change struct {
	ID    int64
	Fresh bool
	// Row holds all the table's columns, in their engine types.
	Row []types.Value
	// From is the row's tenant before the change, and To after it.
	From, To string
	Key      Key
}

// Key is the value that a row had before a change in the column that LeadingKey named then.
type Key struct {
	Column int
	Value  types.Value // nil if it is not known
}

// LeadingKey is the position of an integer column by which a row's file can be found, or -1.
func LeadingKey(table *catalog.Relation) int {
	for _, c := range table.Constraints {
		for _, position := range c.Columns {
			if oid := table.Columns[position].Type.OID; c.Kind == catalog.PrimaryKey && position != table.TenantIndex() && (oid == types.Int4 || oid == types.Int8) {
				return position
			}
		}
	}
	return -1
}

// Reduce returns one net change for each row, in the order of their last changes.
func Reduce(log []Change) []Change {
	if !slices.ContainsFunc(log, func(c Change) bool { return !c.Fresh }) {
		return log
	}
	var net []Change
	last := map[int64]int{}
	for _, c := range slices.Backward(log) {
		if i, seen := last[c.ID]; seen {
			net[i].Fresh, net[i].From, net[i].Key = c.Fresh, c.From, c.Key
		} else {
			last[c.ID], net = len(net), append(net, c)
		}
	}
	slices.Reverse(net)
	return slices.DeleteFunc(net, func(c Change) bool { return c.Fresh && c.Row == nil })
}

// Bytes estimates the memory that changes take.
func Bytes(log []Change) (total int) {
	for _, c := range log {
		total += 2*valueOverhead + Size(c.Row)
	}
	return total
}
