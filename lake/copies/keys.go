package copies

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/stage"
)

const (
	// A key gets a filter after minProbes look-ups, and one more for each bytesPerProbe of the copy that building it would read.
	minProbes     = 16
	bytesPerProbe = 64 << 10
	// A filter is made for twice the keys that there are, within these bounds, and takes two bytes for each.
	minKeys, maxKeys = 1 << 14, 1 << 26
	keysPerWord      = 4
)

// keyFilter is a Bloom filter of the values that a copy's rows have had in some
// columns. It spares most inserts the query for their key. The cache's mutex guards it.
type keyFilter struct {
	columns []int
	probes  int64
	begun   bool
	// words is nil until building starts. since is 0 until it ends, and then the first snapshot that the filter covers.
	words []uint64
	count int
	since int64
}

var keySeed = maphash.MakeSeed()

// Filterable reports whether two values of a type are equal only if they are the same in Go.
func Filterable(t types.Type) bool {
	return slices.Contains([]types.OID{types.Int2, types.Int4, types.Int8, types.Text, types.Varchar, types.UUID, types.Date, types.Timestamp, types.TimestampTZ}, t.OID)
}

// locate returns the word and the bits of a key, whose ith value is at(i).
func (f *keyFilter) locate(at func(i int) types.Value) (*uint64, uint64) {
	var hash uint64
	for i := range f.columns {
		hash = maphash.Comparable(keySeed, [2]any{hash, at(i)})
	}
	const shift, mask = 6, 63
	return &f.words[hash>>32%uint64(len(f.words))], 1<<(hash&mask) | 1<<(hash>>shift&mask) | 1<<(hash>>(2*shift)&mask) | 1<<(hash>>(3*shift)&mask)
}

func (f *keyFilter) add(at func(i int) types.Value) {
	word, bits := f.locate(at)
	*word, f.count = *word|bits, f.count+1
}

func (f *keyFilter) addChanges(changes []stage.Change) {
	for _, c := range changes {
		if c.Row != nil && f.words != nil {
			f.add(func(i int) types.Value { return c.Row[f.columns[i]] })
		}
	}
}

// Lacks reports that surely no row has the values of row in a key's columns.
// Those must be Filterable, and not include the column of the copy's one tenant.
func (p *Pin) Lacks(key catalog.OID, columns []int, row []types.Value) bool {
	c, local := p.cache, p.copy
	c.mu.Lock()
	defer c.mu.Unlock()
	f := local.filters[key]
	if f == nil || f.since != 0 && f.count > len(f.words)*keysPerWord {
		f = &keyFilter{columns: columns}
		local.filters[key] = f
	}
	if f.probes++; !f.begun && f.probes >= minProbes+local.bytes/bytesPerProbe {
		f.begun = true
		local.users++
		c.workers.Go(func() { c.buildFilter(local, f) })
	}
	if f.since == 0 || p.snapshot < f.since {
		return false
	}
	word, bits := f.locate(func(i int) types.Value { return row[columns[i]] })
	return *word&bits != bits
}

// buildFilter leaves the filter unused if anything fails.
func (c *Cache) buildFilter(local *localCopy, f *keyFilter) {
	err := c.fillFilter(local, f)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		f.since = local.to
	}
	c.release(local)
}

func (c *Cache) fillFilter(local *localCopy, f *keyFilter) error {
	conn, err := c.db.Engine.Conn()
	if err != nil {
		return err
	}
	defer conn.Release()
	counted, err := conn.Rows(c.ctx, "SELECT count(*) FROM "+local.table())
	if err != nil {
		return err
	}
	keys := max(2*counted[0][0].(int64), minKeys)
	if keys > maxKeys {
		return errNoRoom
	}
	// From here on each change is added as it comes, so it does not matter which of them the scan sees.
	c.mu.Lock()
	f.words = make([]uint64, keys/keysPerWord)
	f.addChanges(local.recent)
	c.mu.Unlock()

	names := make([]string, len(f.columns))
	for i, position := range f.columns {
		names[i] = plan.ColumnName(position)
	}
	stream, err := conn.Query(c.ctx, "SELECT "+strings.Join(names, ", ")+" FROM "+local.table())
	if err != nil {
		return err
	}
	for {
		chunk, err := stream.Next()
		if chunk == nil {
			return err
		}
		c.mu.Lock()
		for row := range chunk.Len {
			f.add(func(i int) types.Value { return chunk.Columns[i].Value(row) })
		}
		c.mu.Unlock()
	}
}
