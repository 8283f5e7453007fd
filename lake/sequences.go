package lake

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/lake/commit"
	"github.com/lakegate/lakegate/lake/journal"
	"github.com/lakegate/lakegate/lake/meta"
)

// A block starts small, since a crash skips what is left of it, and grows while it is used up faster than briskly.
const (
	firstBlock  = 32
	blockGrowth = 8
	maxBlock    = 1 << 18
	minBlocks   = 1000 // in the whole of a sequence
	briskly     = 2 * time.Second
)

const giveBackTimeout = 5 * time.Second

// sequences hands out values from blocks. A block is committed to the lake before its first value is
// used, by compare-and-swap, so neither a restart nor another gateway can issue one of them again.
type sequences struct {
	tracker *meta.Tracker
	commit  func(context.Context, ...meta.CounterChange) error
	blocks  sync.Map // by counter name
}

func (l *Lake) commitCounters(ctx context.Context, changes ...meta.CounterChange) error {
	return l.committer.Commit(ctx, &commit.Txn{Counters: changes, Record: journal.NewRecord(nil, nil, nil)})
}

// block is the values of one sequence that this process has reserved.
type block struct {
	turn *semaphore.Weighted // guards all but progress
	// left values follow progress, if the sequence still has these options.
	options catalog.Sequence
	left    int64
	// reserved is the counter as this process last committed it.
	reserved meta.Counter
	sequence catalog.OID
	size     int64
	since    time.Time

	mu       sync.Mutex // taken to change progress or reserved, and by those who read them out of turn
	progress catalog.Progress
}

func (s *sequences) block(sequence *catalog.Relation) *block {
	found, ok := s.blocks.Load(sequence.Sequence.Counter)
	if !ok {
		found, _ = s.blocks.LoadOrStore(sequence.Sequence.Counter, &block{turn: semaphore.NewWeighted(1), sequence: sequence.OID})
	}
	return found.(*block)
}

// position is where the sequence stands. What is left of the last block counts as unused only if it is this process's.
func (b *block) position(sequence *catalog.Sequence, counter meta.Counter) catalog.Progress {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch counter {
	case meta.Counter{}:
		return catalog.Progress{Last: sequence.First}
	case b.reserved:
		return b.progress
	}
	return counter.Progress
}

// SequenceProgress says how far a permanent sequence has got, as far as this process knows.
func (l *Lake) SequenceProgress(sequence *catalog.Relation) catalog.Progress {
	return l.sequences.block(sequence).position(sequence.Sequence, l.tracker.Head().Counter(sequence.Sequence.Counter))
}

// NextValue draws on a permanent sequence, outside any transaction.
func (l *Lake) NextValue(ctx context.Context, sequence *catalog.Relation) (int64, error) {
	b, options := l.sequences.block(sequence), sequence.Sequence
	if b.turn.Acquire(ctx, 1) != nil {
		return 0, context.Cause(ctx)
	}
	defer b.turn.Release(1)
	if b.left == 0 || b.options != *options || l.tracker.Head().Counter(options.Counter).Resets > b.reserved.Resets {
		if err := l.sequences.reserve(ctx, sequence, nil); err != nil {
			return 0, l.watch(err)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.progress, _ = options.Advance(b.progress, 1)
	b.left--
	return b.progress.Last, nil
}

// SetValue moves a permanent sequence, outside any transaction.
func (l *Lake) SetValue(ctx context.Context, sequence *catalog.Relation, to catalog.Progress) error {
	b := l.sequences.block(sequence)
	if b.turn.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer b.turn.Release(1)
	return l.watch(l.sequences.reserve(ctx, sequence, &to))
}

// reserve commits the next block or, if reset is given, an empty one that starts there.
func (s *sequences) reserve(ctx context.Context, sequence *catalog.Relation, reset *catalog.Progress) error {
	b, options := s.block(sequence), sequence.Sequence
	for {
		head, err := s.tracker.Latest(ctx)
		if err != nil {
			return err
		}
		before := head.Counter(options.Counter)
		after := meta.Counter{Name: options.Counter, Resets: before.Resets, Token: rand.Text()}
		start, count := b.position(options, before), int64(0)
		if reset != nil {
			start, after.Progress, after.Resets = *reset, *reset, before.Resets+1
		} else if after.Progress, count = options.Advance(start, b.nextSize(options)); count == 0 {
			return sequence.Exhausted()
		}
		b.left = 0
		err = s.commit(ctx, meta.CounterChange{Sequence: sequence.OID, Before: before, After: after})
		if err == nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.options, b.size, b.left, b.reserved, b.progress, b.since = *options, count, count, after, start, time.Now()
		}
		if !pgerr.Is(err, pgerr.SerializationFailure) {
			return err
		}
	}
}

func (b *block) nextSize(options *catalog.Sequence) int64 {
	size := int64(firstBlock)
	if time.Since(b.since) < briskly {
		size = max(size, b.size*blockGrowth)
	}
	return min(size, maxBlock, options.Length()/minBlocks+1)
}

// giveBack returns the unused ends of blocks, so that a clean restart leaves no gap. Nothing may draw on them any more.
func (s *sequences) giveBack(ctx context.Context) error {
	var changes []meta.CounterChange
	for _, found := range s.blocks.Range {
		b := found.(*block)
		if b.turn.TryAcquire(1) && b.left > 0 {
			after := b.reserved
			after.Progress, after.Token = b.progress, rand.Text()
			changes = append(changes, meta.CounterChange{Sequence: b.sequence, Before: b.reserved, After: after})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, giveBackTimeout)
	defer cancel()
	head, err := s.tracker.Latest(ctx)
	if err != nil {
		return err
	}
	// A block after which another gateway has reserved one cannot be returned.
	if changes = slices.DeleteFunc(changes, func(c meta.CounterChange) bool { return head.Counter(c.After.Name) != c.Before }); len(changes) == 0 {
		return nil
	}
	return s.commit(ctx, changes...)
}
