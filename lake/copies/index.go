package copies

import (
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/keyfile"
	"github.com/lakegate/lakegate/lake/stage"
)

// maxMatches is the most rows that an index finds for one key. Beyond it, the engine is as fast.
const maxMatches = 256

// Search asks for the rows that have certain values in a constraint's columns.
type Search struct {
	Constraint catalog.OID
	// Key lists those columns, which must compare in Go, without that of the copy's one tenant. Probe is a row that has the values.
	Key   []int
	Probe []types.Value
	// Columns are the positions that the rows must have values in, beside those of Key.
	Columns []int
}

// index finds a copy's rows by key without the engine: in a file of the rows as they were when it was built,
// and in memory those that have changed since. The cache's mutex guards it.
type index struct {
	key     []int
	columns []int // those that the file has
	file    *keyfile.File
	// since is the first snapshot that the index is exact for.
	since int64
	// versions has each changed row by its id, oldest first. arrivals has the ids of those that have had a key, by its hash.
	versions map[int64][]rowVersion
	arrivals map[uint64][]int64
	memory   int64
}

type rowVersion struct {
	snapshot int64
	row      []types.Value // nil if deleted
}

// add returns the memory that the changes take. A nil index takes none.
func (x *index) add(snapshot int64, changes []stage.Change) (memory int64) {
	if x == nil {
		return 0
	}
	for _, c := range changes {
		if x.versions[c.ID] = append(x.versions[c.ID], rowVersion{snapshot, c.Row}); c.Row == nil {
			continue
		}
		hash := types.HashColumns(c.Row, x.key)
		if ids := x.arrivals[hash]; len(ids) <= maxMatches && !slices.Contains(ids, c.ID) {
			x.arrivals[hash] = append(ids, c.ID)
		}
	}
	memory = int64(stage.Bytes(changes))
	x.memory += memory
	return memory
}

func (x *index) has(columns []int) bool {
	return !slices.ContainsFunc(columns, func(column int) bool { return !slices.Contains(x.columns, column) })
}

// changed returns a row as it was at a snapshot, unless the file has it so.
func (x *index) changed(id, snapshot int64) (row []types.Value, changed bool) {
	for _, version := range slices.Backward(x.versions[id]) {
		if version.snapshot <= snapshot {
			return version.row, true
		}
	}
	return nil, false
}

// Find returns the rows of a search, which the caller must not change. known is false if the copy has no index that can tell.
// One is built once searches have been many.
func (p *Pin) Find(search Search) (rows []stage.Change, known bool) {
	c := p.cache
	c.mu.Lock()
	x := c.indexFor(p, search)
	c.mu.Unlock()
	if x == nil {
		return nil, false
	}
	hash := types.HashColumns(search.Probe, x.key)
	records, err := x.file.Find(hash, maxMatches)
	if err != nil { // also where a newer index has taken its place
		return nil, false
	}
	for _, record := range records {
		rows = append(rows, unpackRow(record, x.columns, search.Probe))
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	rows = slices.DeleteFunc(rows, func(stored stage.Change) bool {
		_, changed := x.changed(stored.ID, p.snapshot)
		return changed || !types.SameColumns(stored.Row, search.Probe, x.key)
	})
	for _, id := range x.arrivals[hash] {
		if row, _ := x.changed(id, p.snapshot); row != nil && types.SameColumns(row, search.Probe, x.key) {
			rows = append(rows, stage.Change{ID: id, Fresh: true, Row: row})
		}
	}
	return rows, len(x.arrivals[hash]) <= maxMatches
}

// unpackRow takes the values that the record lacks, the tenant among them, from template.
func unpackRow(record types.Packed, columns []int, template []types.Value) stage.Change {
	found := stage.Change{ID: record.Next().(int64), Fresh: true, Row: slices.Clone(template)}
	for _, column := range columns {
		found.Row[column] = record.Next()
	}
	return found
}
