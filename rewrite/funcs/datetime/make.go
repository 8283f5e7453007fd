package datetime

import (
	"math"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// MakeDate takes a negative year as BC.
func MakeDate(year, month, dayOfMonth int64) (types.Days, error) {
	counted := int(year)
	if year < 0 {
		counted++
	}
	if year == 0 || month < 1 || month > 12 || dayOfMonth < 1 || dayOfMonth > int64(types.DaysInMonth(counted, int(month))) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date field value out of range: %d-%02d-%02d", year, month, dayOfMonth)
	}
	date, err := types.DaysOf(counted, int(month), int(dayOfMonth))
	if err != nil {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range: %d-%02d-%02d", counted, month, dayOfMonth)
	}
	return date, nil
}

// MakeTime allows a leap second, and 24:00:00.
func MakeTime(hours, minutes int64, seconds float64) (types.Clock, error) {
	micros := wholeMicros(seconds * second)
	clock := hours*hour + minutes*minute + micros.value
	if micros.overflow || min(hours, minutes, micros.value) < 0 || hours > 24 || minutes > 59 || micros.value > minute || clock > day {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "time field value out of range: %d:%02d:%02g", hours, minutes, seconds)
	}
	return types.Clock(clock), nil
}

// MakeInterval is make_interval(), with years and weeks already counted in.
func MakeInterval(months, days, minutes int64, seconds float64) (types.Span, error) {
	micros, total := wholeMicros(seconds*second), product(minutes, minute)
	total.overflow = total.overflow || micros.overflow
	if math.IsInf(seconds*second, 0) && !math.IsInf(seconds, 0) {
		return types.Span{}, pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")
	}
	return spanOf(months, days, total.plus(micros.value))
}

// FromEpoch is to_timestamp(double precision).
func FromEpoch(seconds float64) (types.Instant, error) {
	// Postgres rounds from its own epoch, which shows in the last digit.
	const year2000 = 946684800
	switch {
	case math.IsNaN(seconds):
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp cannot be NaN")
	case math.IsInf(seconds, 0):
		return types.Instant(math.Copysign(1, seconds)) * math.MaxInt64, nil
	}
	return moment[types.Instant](wholeMicros((seconds - year2000) * second).plus(year2000 * second))
}

// Shift reads an interval as a zone's offset, and adds it in the direction 1 or -1.
func Shift[From, To Moment](offset types.Span, t From, direction int64) (To, error) {
	switch {
	case Infinite(t):
		return To(t), nil
	case offset.Months != 0 || offset.Days != 0:
		return 0, pgerr.New(pgerr.InvalidParameterValue, `interval time zone "%s" must not include months or days`,
			types.AppendText(nil, types.Of(types.Interval), offset, &types.Style{}))
	}
	return moment[To](sum{value: int64(t)}.plus(direction * int64(int32(offset.Micros/second)) * second))
}
