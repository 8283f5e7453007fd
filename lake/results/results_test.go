package results

import "testing"

func TestTheLeastRecentlyUsedResultsMakeRoom(t *testing.T) {
	const bytes = 1000
	c := New(3 * cost(Key{Text: "a"}, Entry{Bytes: bytes}))
	put := func(text string, snapshot int64) { c.Put(Key{Text: text}, Entry{Snapshot: snapshot, Bytes: bytes}) }
	put("a", 2)
	put("b", 2)
	put("b", 3)
	put("c", 2)
	put("c", 1)
	c.Get(Key{Text: "a"})
	put("d", 2)
	for text, want := range map[string]int64{"a": 2, "b": 0, "c": 2, "d": 2} {
		if entry, _ := c.Get(Key{Text: text}); entry.Snapshot != want {
			t.Errorf("%s is from snapshot %d, not %d", text, entry.Snapshot, want)
		}
	}
}
