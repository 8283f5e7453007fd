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

// Hashable reports whether the values of some of a table's columns compare in Go.
func Hashable(table *catalog.Relation, columns []int) bool {
	return !slices.ContainsFunc(columns, func(column int) bool {
		return !types.ComparesInGo(table.Columns[column].Type, table.Columns[column].Type)
	})
}

// keySets has, for each of a table's keys, the first position in a log of each hash of the key's values.
// The log's earlier forms share them, so after a rollback some positions are too early, which does no harm.
type keySets map[catalog.OID]map[uint64]int

// longLog is the length from which a log has key sets.
const longLog = 32

// noteKeys brings a log's key sets up to date with its changes from a position on.
func (s *Segment) noteKeys(from int) {
	if len(s.Log) < longLog {
		return
	}
	if s.keys == nil {
		s.keys, from = keySets{}, 0
	}
	for _, key := range s.Relation.Constraints {
		if !key.IsPlainKey() || !Hashable(s.Relation, key.Columns) {
			continue
		}
		firsts := s.keys[key.OID]
		if firsts == nil {
			firsts = map[uint64]int{}
			s.keys[key.OID] = firsts
		}
		for i, c := range s.Log[from:] {
			if c.Row == nil {
				continue
			}
			hash := types.HashColumns(c.Row, key.Columns)
			if first, seen := firsts[hash]; !seen || first > from+i {
				firsts[hash] = from + i
			}
		}
	}
}

// Lacks reports that the segment surely stores no row with the values of row in the columns,
// which are a key's, with or without the tenant. They must compare in Go.
func (s *Segment) Lacks(key *catalog.Constraint, columns []int, row []types.Value) bool {
	if s.Log == nil {
		return slices.ContainsFunc(columns, func(column int) bool { return s.digest.lacks(column, row[column]) })
	}
	if firsts := s.keys[key.OID]; firsts != nil {
		if first, seen := firsts[types.HashColumns(row, key.Columns)]; !seen || first >= len(s.Log) {
			return true
		}
	}
	return !slices.ContainsFunc(s.Log, func(c Change) bool { return c.Row != nil && types.SameColumns(c.Row, row, columns) })
}
