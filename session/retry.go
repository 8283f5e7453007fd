package session

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/lake"
)

// maxRepeats bounds how often a lone statement runs again after a collision with another writer.
const maxRepeats = 20

// attempt is a statement that has run, and that can run again as long as its answer can be taken back.
type attempt struct {
	run func(context.Context) error
	// from and to are the positions of its answer in the client's output.
	from, to int64
}

// retract reports whether the attempt's error calls for a repeat, and if so takes its answer back.
func (s *Session) retract(a attempt, err error, repeats int) bool {
	return pgerr.Is(err, pgerr.SerializationFailure) && a.run != nil && repeats < maxRepeats && s.client.Retract(a.from, a.to)
}

// try runs a statement's work as a step. The work must start afresh whenever it is called: the first statement
// outside a block is repeated if it has built on a queued commit that then lost to another replica's.
func (s *Session) try(ctx context.Context, work func(context.Context) error) error {
	defer func() { s.statementStart = time.Time{} }()
	for repeats := 0; ; repeats++ {
		from := s.client.Position()
		err := s.step(ctx, work)
		if s.txn.state != implicit || s.txn.started != 1 || !s.txn.repeatable {
			return err
		}
		s.txn.only = attempt{work, from, s.client.Position()}
		if err == nil || s.isolation() != lake.ReadCommitted || len(s.portals) > 1 || !s.retract(s.txn.only, err, repeats) {
			return err
		}
		s.rollback()
	}
}

// commitImplicit commits a transaction that had no BEGIN. If its only statement loses
// a race to commit, and the client has heard nothing of it yet, it runs again.
func (s *Session) commitImplicit(ctx context.Context) error {
	if s.txn.state != implicit {
		return nil
	}
	only := s.txn.only
	err := s.commit(ctx)
	for repeats := 0; s.retract(only, err, repeats); repeats++ {
		only, err = s.repeat(ctx, only)
	}
	return err
}

// repeat runs a statement and commits it, ahead of other replicas. Else one that
// keeps changing a row would always have changed it again in the meantime.
func (s *Session) repeat(ctx context.Context, earlier attempt) (attempt, error) {
	defer s.config.Lake.Precede(ctx)()
	if err := s.try(ctx, earlier.run); err != nil {
		return attempt{}, err
	}
	only := s.txn.only
	return only, s.commit(ctx)
}
