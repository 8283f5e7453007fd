// Package datetime has Postgres's arithmetic on dates, times and intervals.
package datetime

import (
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

const (
	second, minute, hour, day = types.MicrosPerSecond, types.MicrosPerMinute, types.MicrosPerHour, types.MicrosPerDay
	daysInMonth               = 30 // in an interval
)

var (
	errTimestampRange   = pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range")
	errIntervalRange    = pgerr.New(pgerr.DatetimeFieldOverflow, "interval out of range")
	errInfiniteInterval = pgerr.Unsupported("an infinite interval")
)

// Moment is a timestamp with or without a zone. Functions take the zone UTC for one without.
type Moment interface{ types.Micros | types.Instant }

// Infinite reports either infinity.
func Infinite[T Moment](t T) bool { return !types.Micros(t).Finite() }

// sum adds integers and remembers any overflow.
type sum struct {
	value    int64
	overflow bool
}

func (s sum) plus(n int64) sum {
	total := s.value + n
	return sum{total, s.overflow || (total > s.value) != (n > 0)}
}

func (s sum) minus(n int64) sum {
	total := s.value - n
	return sum{total, s.overflow || (total < s.value) != (n > 0)}
}

func product(n, unit int64) sum { return sum{n * unit, n*unit/unit != n} }

func moment[T Moment](s sum) (T, error) {
	if s.overflow || s.value < int64(types.MinMicros) || s.value > int64(types.MaxMicros) {
		return 0, errTimestampRange
	}
	return T(s.value), nil
}

func floorDiv(n, unit int64) int64 { return (n - floorMod(n, unit)) / unit }

func floorMod(n, unit int64) int64 {
	if n %= unit; n < 0 {
		return n + unit
	}
	return n
}

// In returns the calendar's view of a finite moment.
func In[T Moment](t T, zone *time.Location) time.Time { return time.UnixMicro(int64(t)).In(zone) }

func monthNumber(t time.Time) int64 { return int64(t.Year())*12 + int64(t.Month()-1) }

// wallClock is the time of day.
func wallClock(t time.Time) int64 {
	h, m, s := t.Clock()
	return int64(h)*hour + int64(m)*minute + int64(s)*second + int64(t.Nanosecond()/1000)
}

// at finds the moment when a zone's clocks show a day and a time. Months and days past their range carry over.
func at[T Moment](year, month, dayOfMonth int, clock int64, zone *time.Location) (T, error) {
	date, err := types.DaysOf(year, month, dayOfMonth)
	if err != nil {
		return 0, errTimestampRange
	}
	local, err := date.At(types.Clock(clock))
	if err != nil {
		return 0, err
	}
	instant, err := FromLocal(local, zone)
	return T(instant), err
}

// FromLocal is timestamp AT TIME ZONE, for a finite value.
func FromLocal(t types.Micros, zone *time.Location) (types.Instant, error) {
	return moment[types.Instant](sum{value: int64(t.In(zone))})
}

// ToLocal is timestamptz AT TIME ZONE, for a finite value.
func ToLocal(t types.Instant, zone *time.Location) (types.Micros, error) {
	return moment[types.Micros](sum{value: int64(t.In(zone))})
}

// AddDays is date + integer.
func AddDays(date types.Days, n int64) (types.Days, error) {
	if !date.Finite() {
		return date, nil
	}
	return types.CheckedDays(int64(date) + n)
}

// SubtractDates is date - date.
func SubtractDates(a, b types.Days) (int64, error) {
	if !a.Finite() || !b.Finite() {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
	}
	return int64(a) - int64(b), nil
}

// Add moves by the months and then the days on the zone's calendar, and last by the time.
func Add[T Moment](t T, span types.Span, zone *time.Location) (_ T, err error) {
	if Infinite(t) {
		return t, nil
	}
	if span.Months != 0 {
		local := In(t, zone)
		months := monthNumber(local) + int64(span.Months)
		year, month := int(floorDiv(months, 12)), int(floorMod(months, 12))+1
		if t, err = at[T](year, month, min(local.Day(), types.DaysInMonth(year, month)), wallClock(local), zone); err != nil {
			return 0, err
		}
	}
	if span.Days != 0 {
		local := In(t, zone)
		if t, err = at[T](local.Year(), int(local.Month()), local.Day()+int(span.Days), wallClock(local), zone); err != nil {
			return 0, err
		}
	}
	return moment[T](sum{value: int64(t)}.plus(span.Micros))
}

// AddToClock is time + interval, which wraps around midnight.
func AddToClock(clock types.Clock, span types.Span) (types.Clock, error) {
	return types.Clock(floorMod(int64(clock)+span.Micros, day)), nil
}

// checkFinite refuses the difference of moments that is not a finite interval.
func checkFinite[T Moment](a, b T) error {
	switch {
	case Infinite(a) && a == b:
		return errIntervalRange
	case Infinite(a) || Infinite(b):
		return errInfiniteInterval
	}
	return nil
}

// Subtract gives the time between two moments in days of 24 hours.
func Subtract[T Moment](a, b T) (types.Span, error) {
	if err := checkFinite(a, b); err != nil {
		return types.Span{}, err
	}
	elapsed := sum{value: int64(a)}.minus(int64(b))
	return spanOf(0, elapsed.value/day, sum{elapsed.value % day, elapsed.overflow})
}

// Age subtracts field by field, borrowing the days of the earlier moment's month.
func Age[T Moment](a, b T, zone *time.Location) (types.Span, error) {
	if err := checkFinite(a, b); err != nil {
		return types.Span{}, err
	}
	later, earlier := In(max(a, b), zone), In(min(a, b), zone)
	months := monthNumber(later) - monthNumber(earlier)
	days, micros := int64(later.Day()-earlier.Day()), wallClock(later)-wallClock(earlier)
	if micros < 0 {
		days, micros = days-1, micros+day
	}
	for days < 0 {
		months, days = months-1, days+int64(types.DaysInMonth(earlier.Year(), int(earlier.Month())))
	}
	if a < b {
		months, days, micros = -months, -days, -micros
	}
	return spanOf(months, days, sum{value: micros})
}

// Bin rounds down to a whole number of strides from the origin.
func Bin[T Moment](stride types.Span, t, origin T) (T, error) {
	width := product(int64(stride.Days), day).plus(stride.Micros)
	elapsed := sum{value: int64(t)}.minus(int64(origin))
	switch {
	case Infinite(t):
		return t, nil
	case Infinite(origin):
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "origin out of range")
	case stride.Months != 0:
		return 0, pgerr.New(pgerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case width.overflow:
		return 0, errIntervalRange
	case width.value <= 0:
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "stride must be greater than zero")
	case elapsed.overflow:
		return 0, errIntervalRange
	}
	return moment[T](sum{value: int64(t)}.minus(floorMod(elapsed.value, width.value)))
}
