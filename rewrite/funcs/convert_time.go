package funcs

import (
	"time"

	"github.com/lakegate/lakegate/internal/types"
)

func init() {
	Register("instant_to_date", total(unary(func(s *Site, t types.Instant) (types.Days, error) {
		day, _ := t.In(s.Env.Style.Zone).Split()
		return day, nil
	})))
	Register("instant_to_local", total(unary(func(s *Site, t types.Instant) (types.Micros, error) {
		return t.In(s.Env.Style.Zone), nil
	})))
	Register("local_to_instant", total(unary(func(s *Site, t types.Micros) (types.Instant, error) {
		return t.In(s.Env.Style.Zone), nil
	})))
	Register("bucket_start", Fn2(bucketStart))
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
func convertTime(v types.Value, to types.OID, zone *time.Location) (_ types.Value, err error) {
	var local types.Micros
	switch v := v.(type) {
	case types.Clock:
		return types.Span{Micros: int64(v)}, nil
	case types.Span:
		local = types.Micros(v.Micros % types.MicrosPerDay)
	case types.Micros:
		local = v
	case types.Instant:
		local = v.In(zone)
	case types.Days:
		if local, err = v.At(0); err != nil {
			return nil, err
		}
	}
	day, clock := local.Split()
	switch {
	case to == types.Date:
		return day, nil
	case to == types.Timestamp:
		return local, nil
	case to == types.TimestampTZ:
		return local.In(zone), nil
	case !local.Finite():
		return nil, nil
	}
	return clock, nil
}

// bucketStart places the local start of t's bucket. In an hour that repeats, it takes t's own pass.
func bucketStart(s *Site, t types.Instant, local types.Micros) (types.Instant, error) {
	if start := local.In(s.Env.Style.Zone); start <= t {
		return start, nil
	}
	return t - types.Instant(t.In(s.Env.Style.Zone)-local), nil
}
