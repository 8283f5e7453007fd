package datetime

import (
	"cmp"
	"math"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func spanOf(months, days int64, micros sum) (types.Span, error) {
	span := types.Span{Months: int32(months), Days: int32(days), Micros: micros.value}
	if int64(span.Months) != months || int64(span.Days) != days || micros.overflow {
		return types.Span{}, errIntervalRange
	}
	return span, nil
}

// AddSpans is interval + interval.
func AddSpans(a, b types.Span) (types.Span, error) {
	return spanOf(int64(a.Months)+int64(b.Months), int64(a.Days)+int64(b.Days), sum{value: a.Micros}.plus(b.Micros))
}

// SubtractSpans is interval - interval.
func SubtractSpans(a, b types.Span) (types.Span, error) {
	return spanOf(int64(a.Months)-int64(b.Months), int64(a.Days)-int64(b.Days), sum{value: a.Micros}.minus(b.Micros))
}

// Negate is - interval.
func Negate(span types.Span) (types.Span, error) { return SubtractSpans(types.Span{}, span) }

// Sign compares an interval with zero, taking a month as 30 days.
func Sign(span types.Span) int {
	days := int64(span.Months)*daysInMonth + int64(span.Days) + span.Micros/day
	return cmp.Or(cmp.Compare(days, 0), cmp.Compare(span.Micros%day, 0))
}

// Multiply is interval * double precision.
func Multiply(span types.Span, factor float64) (types.Span, error) {
	if math.IsInf(factor, 0) && Sign(span) != 0 {
		return types.Span{}, errInfiniteInterval
	}
	return scale(span, func(field float64) float64 { return field * factor })
}

// Divide is interval / double precision.
func Divide(span types.Span, divisor float64) (types.Span, error) {
	if divisor == 0 {
		return types.Span{}, pgerr.New(pgerr.DivisionByZero, "division by zero")
	}
	return scale(span, func(field float64) float64 { return field / divisor })
}

// scale carries fractions of months down to days, and those of days down to the time.
func scale(span types.Span, apply func(float64) float64) (types.Span, error) {
	const secondsInDay = day / second
	toMicro := func(x float64) float64 { return math.RoundToEven(x*second) / second }
	months, monthPart := math.Modf(apply(float64(span.Months)))
	days, dayPart := math.Modf(apply(float64(span.Days)))
	carried := toMicro(monthPart * daysInMonth)
	seconds := toMicro((dayPart + carried - math.Trunc(carried)) * secondsInDay)
	wholeDays := math.Trunc(seconds / secondsInDay)
	seconds -= wholeDays * secondsInDay
	micros := wholeMicros(apply(float64(span.Micros)) + float64(seconds*second))
	if !(math.Abs(months) <= 1<<31 && math.Abs(days) <= 1<<31) {
		return types.Span{}, errIntervalRange
	}
	return spanOf(int64(months), int64(days+wholeDays)+int64(carried), micros)
}

func wholeMicros(micros float64) sum {
	micros = math.RoundToEven(micros)
	return sum{int64(micros), !(micros >= -(1<<63) && micros < 1<<63)}
}

// carry moves whole units from small to large, and then gives both one sign.
func carry(large, small, unit int64) (int64, int64) {
	large, small = large+small/unit, small%unit
	switch {
	case large > 0 && small < 0:
		return large - 1, small + unit
	case large < 0 && small > 0:
		return large + 1, small - unit
	}
	return large, small
}

// JustifyHours turns each 24 hours into a day.
func JustifyHours(span types.Span) (types.Span, error) {
	days, micros := carry(int64(span.Days), span.Micros, day)
	return spanOf(int64(span.Months), days, sum{value: micros})
}

// JustifyDays turns each 30 days into a month.
func JustifyDays(span types.Span) (types.Span, error) {
	months, days := carry(int64(span.Months), int64(span.Days), daysInMonth)
	return spanOf(months, days, sum{value: span.Micros})
}

// Justify does both, and gives all fields one sign.
func Justify(span types.Span) (types.Span, error) {
	days, micros := carry(int64(span.Months)*daysInMonth+int64(span.Days), span.Micros, day)
	return spanOf(days/daysInMonth, days%daysInMonth, sum{value: micros})
}
