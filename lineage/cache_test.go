package lineage

import (
	"strings"
	"testing"
)

func TestCacheKeepsWithinItsLimits(t *testing.T) {
	cache := &Cache{}
	for _, c := range []struct{ tenant, kept string }{{"a", "a"}, {"b", "ab"}, {"b", "ab"}, {"c", "abc"}, {"d", "bcd"}} {
		e := &entry{key: key{tenant: c.tenant}, answer: &answer{parts: []*part{{rows: table{count: tenantLimit.rows}}}}}
		cache.entries = append(cache.entries, e)
		cache.weigh(&tracer{}, e)
		if got := strings.Join(mapped(cache.entries, func(e *entry) string { return e.key.tenant }), ""); got != c.kept {
			t.Fatalf("after an answer for %s, the cache has those of %q; want %q", c.tenant, got, c.kept)
		}
	}
}
