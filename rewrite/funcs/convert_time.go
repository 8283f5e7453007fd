package funcs

import (
	"math"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

const dayMicros = 86_400_000_000

func init() {
	Register("instant_to_date", unary(func(s *Site, t types.Instant) (types.Days, error) {
		return dayOf(localOf(t, s.Env.Style.Zone)), nil
	}))
	Register("instant_to_local", unary(func(s *Site, t types.Instant) (types.Micros, error) {
		return localOf(t, s.Env.Style.Zone), nil
	}))
	Register("local_to_instant", unary(func(s *Site, t types.Micros) (types.Instant, error) {
		return instantOf(t, s.Env.Style.Zone), nil
	}))
}

// timeCasts are the templates for the casts that queries apply to many rows.
var timeCasts = map[[2]types.OID]string{
	{types.Timestamp, types.Date}:        plainCast,
	{types.Date, types.Timestamp}:        plainCast,
	{types.TimestampTZ, types.Date}:      "@instant_to_date($1)",
	{types.TimestampTZ, types.Timestamp}: "@instant_to_local($1)",
	{types.Timestamp, types.TimestampTZ}: "@local_to_instant($1)",
	{types.Date, types.TimestampTZ}:      "@local_to_instant($1::TIMESTAMP)",
}

// convertTime casts among the types of date and time.
func convertTime(v types.Value, to types.OID, zone *time.Location) (types.Value, error) {
	var local types.Micros
	switch v := v.(type) {
	case types.Clock:
		return types.Span{Micros: int64(v)}, nil
	case types.Span:
		return timeOfDay(v.Micros), nil
	case types.Micros:
		local = v
	case types.Instant:
		local = localOf(v, zone)
	case types.Days:
		if v == math.MaxInt32 || v == -math.MaxInt32 {
			local = types.Micros(v/math.MaxInt32) * math.MaxInt64
		} else if local = types.Micros(v) * dayMicros; v >= math.MaxInt64/dayMicros {
			return nil, pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range for timestamp")
		}
	}
	switch {
	case to == types.Date:
		return dayOf(local), nil
	case to == types.Timestamp:
		return local, nil
	case to == types.TimestampTZ:
		return instantOf(local, zone), nil
	case isEndless(local):
		return nil, nil
	}
	return timeOfDay(int64(local)), nil
}

func isEndless[T ~int64](t T) bool { return t == math.MaxInt64 || t == -math.MaxInt64 }

func timeOfDay(micros int64) types.Clock {
	return types.Clock((micros%dayMicros + dayMicros) % dayMicros)
}

func dayOf(t types.Micros) types.Days {
	if isEndless(t) {
		return types.Days(t/math.MaxInt64) * math.MaxInt32
	}
	return types.Days((int64(t) - int64(timeOfDay(int64(t)))) / dayMicros)
}

func offsetAt(micros int64, zone *time.Location) int64 {
	_, seconds := time.UnixMicro(micros).In(zone).Zone()
	return int64(seconds) * 1e6
}

func localOf(t types.Instant, zone *time.Location) types.Micros {
	if isEndless(t) {
		return types.Micros(t)
	}
	return types.Micros(int64(t) + offsetAt(int64(t), zone))
}

// instantOf reads a skipped time with the offset from before the change, and a repeated one with that from after.
func instantOf(t types.Micros, zone *time.Location) types.Instant {
	local := int64(t)
	if isEndless(t) {
		return types.Instant(t)
	}
	if after := offsetAt(local+dayMicros, zone); offsetAt(local-after, zone) == after {
		return types.Instant(local - after)
	}
	return types.Instant(local - offsetAt(local-dayMicros, zone))
}
