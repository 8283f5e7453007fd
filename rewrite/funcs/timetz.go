package funcs

import (
	"encoding/binary"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/datetime"
)

func init() {
	// Of two that are the same in UTC, the one further east comes first.
	Register("timetz_key", zonedFunc(func(_ *Site, z types.ZonedClock, _ []types.Value) (types.Value, error) {
		key := binary.BigEndian.AppendUint64(nil, uint64(z.UTC()+types.MicrosPerDay))
		return binary.BigEndian.AppendUint32(key, uint32(1<<20-z.Offset)), nil
	}))
	Register("timetz_move", zonedFunc(func(s *Site, z types.ZonedClock, args []types.Value) (_ types.Value, err error) {
		span := args[0].(types.Span)
		if s.Name == "-" {
			span.Micros = -span.Micros
		}
		z.Clock, err = datetime.AddToClock(z.Clock, span)
		return z.String(), err
	}))
	Register("timetz_on", zonedFunc(func(_ *Site, z types.ZonedClock, args []types.Value) (types.Value, error) {
		local, err := args[0].(types.Days).At(z.Clock)
		if err != nil || !local.Finite() {
			return types.Instant(local), err
		}
		return datetime.FromLocal(local, time.FixedZone("", z.Offset))
	}))
	Register("timetz_in_zone", zonedFunc(zonedClockIn))
}

// zonedFunc makes a function whose first argument is a timetz.
func zonedFunc(f func(s *Site, z types.ZonedClock, rest []types.Value) (types.Value, error)) Impl {
	return Impl{Row: func(s *Site, args []types.Value) (types.Value, error) {
		z, err := zonedClockOf(args[0])
		if err != nil {
			return nil, err
		}
		return f(s, z, args[1:])
	}}
}

func zonedClockOf(v types.Value) (types.ZonedClock, error) {
	return types.ParseZonedClock(v.(string), nil)
}

// zonedClockIn moves a time to an offset, or to the one that a zone has now.
func zonedClockIn(s *Site, z types.ZonedClock, args []types.Value) (types.Value, error) {
	if span, isSpan := optional[any](args, 0, nil).(types.Span); isSpan {
		if span.Months != 0 || span.Days != 0 {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "interval time zone must not include months or days")
		}
		return atOffset(z.UTC(), int(span.Micros/types.MicrosPerSecond))
	}
	s.Env.Style.Fleet()
	zone, err := s.zoneArg(args, 0, s.Env.Style.Now)
	if err != nil {
		return nil, err
	}
	return atOffset(z.UTC(), s.Env.Style.Now.Offset(zone))
}

func atOffset(utc int64, offset int) (types.Value, error) {
	z, err := types.ZonedClock{Offset: offset}.Checked()
	if err != nil {
		return nil, pgerr.Unsupported("a time with an offset of 16 hours or more")
	}
	_, z.Clock = types.Micros(utc + int64(offset)*types.MicrosPerSecond).Split()
	return z.String(), nil
}

// convertZonedClock casts to or from timetz.
func convertZonedClock(v types.Value, style *types.Style) (types.Value, error) {
	switch v := v.(type) {
	case types.Instant:
		if !v.Finite() {
			return nil, nil
		}
		return atOffset(int64(v), v.Offset(style.Zone))
	case types.Clock:
		return types.Parse(types.Of(types.TimeTZ), string(types.AppendClock(nil, v)), style)
	}
	z, err := zonedClockOf(v)
	return z.Clock, err
}
