package stage

import (
	"hash/maphash"
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
)

// digest is what stays in memory of a log that has moved to a spool, so that a look-up
// by key need not read every spool of a long transaction. Its zero value rules nothing out.
type digest struct {
	// hashes has, sorted and by column, those of the values that the rows have in keys and foreign keys.
	hashes map[int][]uint64
	// before is set for the column in which hashes also has what each replaced row had.
	before map[int]bool
}

var digestSeed = maphash.MakeSeed()

// hashOf works for the values that are equal only if they are the same in Go.
func hashOf(value types.Value) (hash uint64, ok bool) {
	switch value.(type) {
	case int64, string, [16]byte:
		return maphash.Comparable(digestSeed, value), true
	}
	return 0, false
}

// newDigest takes one change for each row.
func newDigest(table *catalog.Relation, changes []Change) digest {
	d := digest{map[int][]uint64{}, map[int]bool{}}
	for _, column := range table.KeyColumns() {
		d.add(column, changes)
	}
	return d
}

func (d digest) add(column int, changes []Change) {
	var hashes []uint64
	before := true
	for _, c := range changes {
		if c.Row != nil && c.Row[column] != nil {
			hash, ok := hashOf(c.Row[column])
			if !ok {
				return
			}
			hashes = append(hashes, hash)
		}
		if hash, known := hashOf(c.Key.at(column)); known {
			hashes = append(hashes, hash)
		} else if !c.Fresh {
			before = false
		}
	}
	slices.Sort(hashes)
	d.hashes[column], d.before[column] = slices.Clone(slices.Compact(hashes)), before
}

// lacks reports that surely no row has a value in a column.
func (d digest) lacks(column int, value types.Value) bool {
	hashes, known := d.hashes[column]
	hash, ok := hashOf(value)
	_, found := slices.BinarySearch(hashes, hash)
	return known && ok && !found
}

// Lacks reports that the segment surely stores no row with the values of row in the columns. Those must compare as they do in Go.
func (s *Segment) Lacks(columns []int, row []types.Value) bool {
	if s.Log == nil {
		return slices.ContainsFunc(columns, func(column int) bool { return s.digest.lacks(column, row[column]) })
	}
	return !slices.ContainsFunc(s.Log, func(c Change) bool {
		return c.Row != nil && !slices.ContainsFunc(columns, func(column int) bool { return c.Row[column] != row[column] })
	})
}
