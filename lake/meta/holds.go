package meta

import (
	"container/list"
	"math"
	"sync"
	"time"
)

// noSnapshot is what work holds that needs files, and no snapshot in particular.
const noSnapshot = math.MaxInt64

// Hold stands for work in hand. Until it is released, no gateway expires its snapshot or a
// later one, or deletes a file that was in the catalog, or was written, since the work began.
type Hold struct {
	holds    *holds
	element  *list.Element
	since    time.Time
	snapshot int64
}

// holds are those of this process, oldest first.
type holds struct {
	mu   sync.Mutex
	list list.List
}

// Hold must be called before the work reads the catalog.
func (db *DB) Hold(snapshot int64) *Hold {
	db.holds.mu.Lock()
	defer db.holds.mu.Unlock()
	h := &Hold{holds: &db.holds, since: time.Now(), snapshot: snapshot}
	h.element = db.holds.list.PushBack(h)
	return h
}

// Include extends the hold to an earlier snapshot.
func (h *Hold) Include(snapshot int64) {
	h.holds.mu.Lock()
	defer h.holds.mu.Unlock()
	h.snapshot = min(h.snapshot, snapshot)
}

// Start moves the hold up to the snapshot that the work has turned out to begin with.
func (h *Hold) Start(snapshot int64) {
	h.holds.mu.Lock()
	defer h.holds.mu.Unlock()
	h.snapshot = snapshot
}

// Release does nothing to a hold that is nil or released.
func (h *Hold) Release() {
	if h != nil {
		h.holds.mu.Lock()
		defer h.holds.mu.Unlock()
		h.holds.list.Remove(h.element)
	}
}

// oldest returns when the oldest work began, or else the present, and the oldest snapshot that is held.
func (h *holds) oldest() (since time.Time, snapshot int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	since, snapshot = time.Now(), noSnapshot
	for e := h.list.Back(); e != nil; e = e.Prev() {
		since, snapshot = e.Value.(*Hold).since, min(snapshot, e.Value.(*Hold).snapshot)
	}
	return since, snapshot
}
