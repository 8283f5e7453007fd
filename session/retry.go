package session

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
)

const (
	// maxRepeats bounds how often a lone statement runs again after losing a race to commit.
	maxRepeats = 20
	// repeatPause is the most that each repeat adds to the random wait before the next.
	repeatPause = 5 * time.Millisecond
)

// attempt is a statement that has run, and that can run again as long as its answer can be taken back.
type attempt struct {
	run func(context.Context) error
	// from and to are the positions of its answer in the client's output.
	from, to int64
}

// try runs a statement's work as a step. The work must start afresh whenever it is called.
func (s *Session) try(ctx context.Context, work func(context.Context) error) error {
	from := s.client.Position()
	err := s.step(ctx, work)
	if err == nil && s.txn.state == implicit && s.txn.started == 1 && s.txn.repeatable {
		s.txn.only = attempt{work, from, s.client.Position()}
	}
	return err
}

// commitImplicit commits a transaction that had no BEGIN. If its only statement loses
// a race to commit, and the client has heard nothing of it yet, it runs again.
func (s *Session) commitImplicit(ctx context.Context) error {
	for repeats := 0; s.txn.state == implicit; repeats++ {
		only := s.txn.only
		err := s.commit(ctx)
		if !pgerr.Is(err, pgerr.SerializationFailure) || only.run == nil || repeats == maxRepeats || !s.client.Retract(only.from, only.to) {
			return err
		}
		time.Sleep(rand.N(repeatPause) * time.Duration(repeats))
		if err := s.try(ctx, only.run); err != nil {
			return err
		}
	}
	return nil
}
