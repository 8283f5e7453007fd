package session

import (
	"context"
	"sync"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/lake"
)

// sequenceValues is what a session remembers of sequences. No rollback undoes it.
type sequenceValues struct {
	mu       sync.Mutex
	current  map[catalog.OID]int64
	lastUsed catalog.OID
	// temporary has the progress of the session's own sequences, by counter name.
	temporary map[string]catalog.Progress
}

func newSequenceValues() *sequenceValues {
	return &sequenceValues{current: map[catalog.OID]int64{}, temporary: map[string]catalog.Progress{}}
}

// forget is DISCARD SEQUENCES.
func (v *sequenceValues) forget() {
	v.mu.Lock()
	defer v.mu.Unlock()
	clear(v.current)
	v.lastUsed = 0
}

// Current implements funcs.Sequences.
func (v *sequenceValues) Current(sequence catalog.OID) (int64, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	value, known := v.current[sequence]
	return value, known
}

// LastUsed implements funcs.Sequences.
func (v *sequenceValues) LastUsed() catalog.OID {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.lastUsed
}

func (v *sequenceValues) own(sequence *catalog.Sequence) catalog.Progress {
	if progress, used := v.temporary[sequence.Counter]; used {
		return progress
	}
	return catalog.Progress{Last: sequence.First}
}

// statementSequences is one statement's way to sequences.
type statementSequences struct {
	*sequenceValues
	lake     *lake.Lake
	readOnly bool
}

// Progress implements funcs.Sequences.
func (s statementSequences) Progress(sequence *catalog.Relation) catalog.Progress {
	if !sequence.Temporary() {
		return s.lake.SequenceProgress(sequence)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.own(sequence.Sequence)
}

func (s statementSequences) checkWritable(sequence *catalog.Relation, function string) error {
	if s.readOnly && !sequence.Temporary() {
		return pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute %s() in a read-only transaction", function)
	}
	return nil
}

// Next implements funcs.Sequences.
func (s statementSequences) Next(ctx context.Context, sequence *catalog.Relation) (value int64, err error) {
	if err = s.checkWritable(sequence, "nextval"); err == nil && !sequence.Temporary() {
		value, err = s.lake.NextValue(ctx, sequence)
	}
	if err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if options := sequence.Sequence; sequence.Temporary() {
		progress, taken := options.Advance(s.own(options), 1)
		if taken == 0 {
			return 0, sequence.Exhausted()
		}
		s.temporary[options.Counter], value = progress, progress.Last
	}
	s.current[sequence.OID], s.lastUsed = value, sequence.OID
	return value, nil
}

// Set implements funcs.Sequences.
func (s statementSequences) Set(ctx context.Context, sequence *catalog.Relation, to catalog.Progress) (err error) {
	if err = s.checkWritable(sequence, "setval"); err == nil && !sequence.Temporary() {
		err = s.lake.SetValue(ctx, sequence, to)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if sequence.Temporary() {
		s.temporary[sequence.Sequence.Counter] = to
	}
	if to.Called {
		s.current[sequence.OID] = to.Last
	}
	return nil
}
