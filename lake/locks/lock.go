// Package locks holds the row and key locks of one process.
package locks

import (
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
)

// Space is the rows of a table or, if Key names one of its constraints, the values of that key.
type Space struct{ Table, Key catalog.OID }

// Item is a rowid or an encoded key.
type Item struct {
	Row   int64
	Value string
}

// Lock is on one item of a space or, if Whole is set, on all that are the tenant's.
type Lock struct {
	Space Space
	Item  Item
	Whole bool
	// Tenant is empty for any tenant.
	Tenant   string
	Strength plan.Strength
}

// conflict is Postgres's table of row locks, in which the pairs that clash lie on one side of the diagonal.
func conflict(a, b plan.Strength) bool { return a+b >= plan.ForUpdate }

func overlap(a, b string) bool { return a == b || a == "" || b == "" }

// Widen returns the whole locks that cover the given ones.
func Widen(wanted []Lock) []Lock {
	var wide []Lock
	for _, lock := range wanted {
		if lock.Item, lock.Whole = (Item{}), true; !slices.Contains(wide, lock) {
			wide = append(wide, lock)
		}
	}
	return wide
}

// Set is a collection of locks, for asking what they would block. Its zero value is empty.
type Set map[Space]*holdings

// NewSet collects locks.
func NewSet(all []Lock) Set {
	set := Set{}
	for _, lock := range all {
		set.add(lock, nil)
	}
	return set
}

// Blocks reports whether any lock of the set conflicts with another.
func (s Set) Blocks(lock Lock) bool {
	for range s.conflicts(lock) {
		return true
	}
	return false
}

type holdings struct {
	items  map[Item][]hold
	wholes []hold
}

type hold struct {
	owner    *Owner
	tenant   string
	strength plan.Strength
}

func (s Set) add(lock Lock, owner *Owner) {
	space, added := s[lock.Space], hold{owner, lock.Tenant, lock.Strength}
	if space == nil {
		space = &holdings{items: map[Item][]hold{}}
		s[lock.Space] = space
	}
	if lock.Whole {
		space.wholes = append(space.wholes, added)
	} else {
		space.items[lock.Item] = append(space.items[lock.Item], added)
	}
}

func (s Set) remove(lock Lock, owner *Owner) {
	space := s[lock.Space]
	removed := func(h hold) bool { return h == hold{owner, lock.Tenant, lock.Strength} }
	if lock.Whole {
		space.wholes = slices.DeleteFunc(space.wholes, removed)
	} else if rest := slices.DeleteFunc(space.items[lock.Item], removed); len(rest) > 0 {
		space.items[lock.Item] = rest
	} else {
		delete(space.items, lock.Item)
	}
	if len(space.wholes) == 0 && len(space.items) == 0 {
		delete(s, lock.Space)
	}
}

// covers reports whether the owner has the lock already, or a stronger one.
func (s Set) covers(lock Lock, owner *Owner) bool {
	space := s[lock.Space]
	enough := func(h hold) bool { return h.owner == owner && h.strength >= lock.Strength }
	return space != nil && (!lock.Whole && slices.ContainsFunc(space.items[lock.Item], enough) ||
		slices.ContainsFunc(space.wholes, func(h hold) bool { return enough(h) && (h.tenant == "" || h.tenant == lock.Tenant) }))
}

// conflicts yields the owner of each hold that conflicts with the lock, and the item, unless the hold is whole.
func (s Set) conflicts(lock Lock) func(func(*Owner, *Item) bool) {
	return func(yield func(*Owner, *Item) bool) {
		each := func(holds []hold, item *Item) bool {
			for _, h := range holds {
				if conflict(h.strength, lock.Strength) && overlap(h.tenant, lock.Tenant) && !yield(h.owner, item) {
					return false
				}
			}
			return true
		}
		switch space := s[lock.Space]; {
		case space == nil, !each(space.wholes, nil):
		case !lock.Whole:
			each(space.items[lock.Item], &lock.Item)
		default:
			for item, holds := range space.items {
				if !each(holds, &item) {
					return
				}
			}
		}
	}
}
