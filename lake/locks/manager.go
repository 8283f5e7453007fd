package locks

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// ErrBusy is the answer to a request that would have had to wait.
var ErrBusy = errors.New("the lock is held")

var (
	errDeadlock = pgerr.New(pgerr.DeadlockDetected, "deadlock detected")
	errTimeout  = pgerr.New(pgerr.LockNotAvailable, "canceling statement due to lock timeout")
)

// Manager grants locks, to those who wait in the order in which they asked.
type Manager struct {
	mu      sync.Mutex
	held    Set
	waiting []*Owner
}

// NewManager returns a manager with no locks.
func NewManager() *Manager { return &Manager{held: Set{}} }

// Waiting counts the owners that wait.
func (m *Manager) Waiting() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.waiting)
}

// Owner is a transaction's locks. One goroutine uses it at a time.
type Owner struct {
	manager *Manager
	// These are guarded by the manager's mutex while the owner waits, which is while granted is not nil.
	locks   []Lock
	wanted  Lock
	granted chan struct{}
}

// NewOwner returns an owner with no locks.
func (m *Manager) NewOwner() *Owner { return &Owner{manager: m} }

// Wait says how long to wait for each lock.
type Wait struct {
	Never bool
	// Timeout is 0 for no limit.
	Timeout time.Duration
}

// Acquire takes locks in order. After an error, it keeps those that it got.
func (o *Owner) Acquire(ctx context.Context, wanted []Lock, wait Wait) error {
	m := o.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, lock := range wanted {
		ahead := m.waiting
		if wait.Never {
			ahead = nil
		}
		switch o.wanted = lock; {
		case m.held.covers(lock, o), m.tryGrant(o, ahead):
		case wait.Never:
			return ErrBusy
		default:
			if err := o.await(ctx, wait.Timeout); err != nil {
				return err
			}
		}
	}
	return nil
}

// tryGrant gives an owner what it wants, unless that is held. It also yields to whole locks that
// are wanted ahead of it, which would starve otherwise, unless those are waiting for it.
func (m *Manager) tryGrant(o *Owner, ahead []*Owner) bool {
	for holder := range m.held.conflicts(o.wanted) {
		if holder != o {
			return false
		}
	}
	if slices.ContainsFunc(ahead, func(other *Owner) bool {
		return o.yieldsTo(other) && (len(o.locks) == 0 || !m.waitsFor(other, o, true, map[*Owner]bool{}))
	}) {
		return false
	}
	m.held.add(o.wanted, o)
	o.locks = append(o.locks, o.wanted)
	return true
}

func (o *Owner) yieldsTo(other *Owner) bool {
	first := other.wanted
	return first.Whole && first.Space == o.wanted.Space && overlap(first.Tenant, o.wanted.Tenant) && conflict(first.Strength, o.wanted.Strength)
}

// await needs the mutex, which it lets go of meanwhile. A wait that would close a cycle fails at once.
func (o *Owner) await(ctx context.Context, timeout time.Duration) error {
	m, granted := o.manager, make(chan struct{})
	if o.granted = granted; m.waitsFor(o, o, false, map[*Owner]bool{}) {
		o.granted = nil
		return errDeadlock
	}
	if timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer cancel()
	}
	m.waiting = append(m.waiting, o)
	if slices.ContainsFunc(m.waiting, func(other *Owner) bool { return other.wanted.Whole }) {
		m.wake() // one that has yielded may be waited for now
	}
	m.mu.Unlock()
	select {
	case <-granted:
	case <-ctx.Done():
	}
	if m.mu.Lock(); o.granted == nil {
		return nil
	}
	o.granted, m.waiting = nil, slices.DeleteFunc(m.waiting, func(other *Owner) bool { return other == o })
	m.wake()
	return context.Cause(ctx)
}

// waitsFor reports whether a chain of waits leads from one owner to another. Those of owners that only yield count if yielding is set.
func (m *Manager) waitsFor(from, to *Owner, yielding bool, visited map[*Owner]bool) bool {
	if from.granted == nil || visited[from] {
		return false
	}
	visited[from] = true
	for holder := range m.held.conflicts(from.wanted) {
		if holder != from && (holder == to || m.waitsFor(holder, to, yielding, visited)) {
			return true
		}
	}
	return yielding && slices.ContainsFunc(m.waiting[:slices.Index(m.waiting, from)], func(other *Owner) bool {
		return from.yieldsTo(other) && (other == to || m.waitsFor(other, to, yielding, visited))
	})
}

func (m *Manager) wake() {
	var still []*Owner
	for _, o := range m.waiting {
		if m.tryGrant(o, still) {
			close(o.granted)
			o.granted = nil
		} else {
			still = append(still, o)
		}
	}
	m.waiting = still
}

// Count is the number of locks held.
func (o *Owner) Count() int { return len(o.locks) }

// ReleaseTo gives up the locks that were taken since Count was keep.
func (o *Owner) ReleaseTo(keep int) {
	if keep >= len(o.locks) {
		return
	}
	m := o.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, lock := range o.locks[keep:] {
		m.held.remove(lock, o)
	}
	o.locks = o.locks[:keep]
	m.wake()
}

// Blocked lists the rows on which others hold locks that conflict with a whole lock. all says that one of those is whole too.
func (o *Owner) Blocked(whole Lock) (rows []int64, all bool) {
	o.manager.mu.Lock()
	defer o.manager.mu.Unlock()
	for holder, item := range o.manager.held.conflicts(whole) {
		switch {
		case holder == o:
		case item == nil:
			return nil, true
		default:
			rows = append(rows, item.Row)
		}
	}
	return rows, false
}
