package session

import (
	"context"
	"math"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake"
)

// startUpkeep admits a procedure that changes the whole lake for good.
func (s *Session) startUpkeep(ctx context.Context, name string) error {
	view, err := s.currentView(ctx)
	if err != nil {
		return err
	}
	if !view.Access.IsAdmin() {
		return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for procedure %s", name).
			WithDetail("Only a superuser who has chosen no tenant may call it.")
	}
	if err := s.txn.requireAlone("CALL " + name); err != nil {
		return err
	}
	s.txn.lake.LetGo()
	return nil
}

// progress sends each line to the client.
func (s *Session) progress(severity string) func(line string) {
	return func(line string) { s.client.Notice(severity, pgerr.New(pgerr.SuccessfulCompletion, "%s", line)) }
}

// expire is lake_expire.
func (s *Session) expire(ctx context.Context, args []types.Value) error {
	if err := s.startUpkeep(ctx, "lake_expire"); err != nil {
		return err
	}
	const day = 24 * float64(time.Hour)
	span := args[0].(types.Span)
	age := (float64(span.Months)*30+float64(span.Days))*day + float64(span.Micros)*float64(time.Microsecond)
	if age < 0 {
		return pgerr.New(pgerr.InvalidParameterValue, "the interval of lake_expire must not be negative")
	}
	finished, err := s.config.Lake.Expire(ctx, time.Duration(min(age, math.MaxInt64/2)), lake.Run{Progress: s.progress("NOTICE")})
	if err == nil && !finished {
		s.progress("NOTICE")("open transactions still need some snapshots or files, which will go when those have ended")
	}
	return err
}
