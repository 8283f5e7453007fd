// Package results keeps the rows of small results, within a budget.
package results

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/lakegate/lakegate/internal/types"
)

// entryOverhead is about what an entry takes beside its text and rows.
const entryOverhead = 512

// Key is all that a result depends on, but for the rows of its tables.
type Key struct {
	// Text has the query, and the table, scope and columns of each read.
	Text string
	// Session is a comparable value.
	Session any
}

// Entry is a result as it was at a snapshot. Its rows must not be changed.
type Entry struct {
	Rows     [][]types.Value
	Snapshot int64
	Bytes    int
}

// Cache is safe for concurrent use.
type Cache struct {
	budget int

	mu      sync.Mutex
	entries *simplelru.LRU[Key, Entry]
	bytes   int
}

// New returns a cache that drops the least recently used results to stay within budget bytes.
func New(budget int) *Cache {
	c := &Cache{budget: budget}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(key Key, entry Entry) { c.bytes -= cost(key, entry) })
	return c
}

func cost(key Key, entry Entry) int { return entryOverhead + len(key.Text) + entry.Bytes }

// MaxEntry is the most bytes of rows that are worth offering.
func (c *Cache) MaxEntry() int { return min(c.budget/16, 4<<20) }

// Get returns what is kept under a key. The caller must check that it still holds.
func (c *Cache) Get(key Key) (Entry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(key)
}

// Put keeps a result, unless one from a later snapshot is there.
func (c *Cache) Put(key Key, entry Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, found := c.entries.Peek(key); found && old.Snapshot > entry.Snapshot || len(key.Text) > c.MaxEntry() {
		return
	}
	c.entries.Remove(key)
	c.entries.Add(key, entry)
	for c.bytes += cost(key, entry); c.bytes > c.budget; {
		c.entries.RemoveOldest()
	}
}

// Clear drops every result.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Purge()
}
