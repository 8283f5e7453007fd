package catalog

const (
	keyBits   = 32
	digitBits = 4
	fanOut    = 1 << digitBits
)

// trie is a persistent map, in key order. A change copies one path and shares
// the rest, so that two versions can be compared by skipping what they share.
// The nil trie is empty.
type trie[V any] struct {
	children [fanOut]*trie[V]
	value    V // of a leaf
}

func digit(key uint32, bitsLeft int) uint32 { return key >> (bitsLeft - digitBits) % fanOut }

// get returns the zero V for a missing key.
func (t *trie[V]) get(key uint32) V {
	for bits := keyBits; bits > 0 && t != nil; bits -= digitBits {
		t = t.children[digit(key, bits)]
	}
	return t.orEmpty().value
}

func (t *trie[V]) with(key uint32, value V) *trie[V] {
	return t.replace(key, keyBits, &trie[V]{value: value})
}

func (t *trie[V]) without(key uint32) *trie[V] { return t.replace(key, keyBits, nil) }

func (t *trie[V]) replace(key uint32, bitsLeft int, leaf *trie[V]) *trie[V] {
	if bitsLeft == 0 {
		return leaf
	}
	node, i := t.orEmpty(), digit(key, bitsLeft)
	node.children[i] = node.children[i].replace(key, bitsLeft-digitBits, leaf)
	if node.children == [fanOut]*trie[V]{} {
		return nil
	}
	return &node
}

// compare visits, in key order, each key whose leaf t does not share with base.
// A missing value is the zero V.
func (t *trie[V]) compare(base *trie[V], visit func(before, after V)) {
	if t == base {
		return
	}
	before, after := base.orEmpty(), t.orEmpty()
	if none := [fanOut]*trie[V]{}; before.children == none && after.children == none {
		visit(before.value, after.value)
		return
	}
	for i, child := range after.children {
		child.compare(before.children[i], visit)
	}
}

func (t *trie[V]) orEmpty() trie[V] {
	if t == nil {
		return trie[V]{}
	}
	return *t
}
