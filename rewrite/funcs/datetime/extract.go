package datetime

import (
	"cmp"
	"math"
	"math/big"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// Field is a part of a date, time or interval.
type Field struct {
	// Float is what date_part gives.
	Float float64
	// The exact value is whole + fraction / 10^scale, unless inexact is set.
	whole, fraction int64
	scale           int
	inexact         string
}

// Decimal is what extract gives.
func (f *Field) Decimal() (types.Decimal, error) {
	if f.inexact != "" {
		return types.Decimal{}, pgerr.Unsupported("extracting %s as numeric", f.inexact).WithHint("Use date_part.")
	}
	n := big.NewInt(f.whole)
	n.Mul(n, big.NewInt(int64(math.Pow10(f.scale))))
	return types.DecimalFromBig(n.Add(n, big.NewInt(f.fraction)), f.scale)
}

// Scale is the number of decimal places that extract gives.
func (u Unit) Scale(of types.OID) int {
	switch {
	case u == Millisecond:
		return 3
	case u == Second, u == Epoch && of != types.Date:
		return 6
	}
	return 0
}

func integer[N int | int64](n N) *Field { return &Field{Float: float64(n), whole: int64(n)} }

func seconds(micros int64) *Field {
	return &Field{Float: float64(micros) / second, fraction: micros, scale: 6}
}

// Extract takes a field of a date, time, timestamp or interval. It returns nil for NULL.
func Extract(name string, v types.Value, zone *time.Location) (*Field, error) {
	unit := ParseUnit(name)
	var field *Field
	var of types.OID
	infinity := 0.0
	switch v := v.(type) {
	case types.Days:
		if field, of = dateField(unit, v.Time()), types.Date; !v.Finite() {
			infinity = float64(v)
		}
	case types.Clock:
		field, of = clockField(unit, int64(v)), types.Time
	case types.ZonedClock:
		if field, of = seconds(v.UTC()), types.TimeTZ; unit != Epoch {
			field = cmp.Or(offsetField(unit, v.Offset), clockField(unit, int64(v.Clock)))
		} else {
			field.Float = seconds(int64(v.Clock)).Float - float64(v.Offset)
		}
	case types.Span:
		field, of = spanField(unit, v), types.Interval
	case types.Micros:
		if field, of = momentField(unit, In(v, time.UTC)), types.Timestamp; Infinite(v) {
			infinity = float64(v)
		} else if Offset <= unit && unit <= OffsetMinute {
			field = nil
		}
	case types.Instant:
		if field, of = momentField(unit, In(v, zone)), types.TimestampTZ; Infinite(v) {
			infinity = float64(v)
		}
	}
	switch {
	case field == nil:
		return nil, badUnit(name, unit != NoUnit, of)
	case infinity == 0:
		return field, nil
	case Year <= unit && unit <= Millennium, Epoch <= unit && unit <= ISOYear:
		return &Field{Float: math.Inf(int(math.Copysign(1, infinity))), inexact: "infinity"}, nil
	}
	return nil, nil
}

func clockField(unit Unit, micros int64) *Field {
	inMinute := micros % minute
	whole, part := float64(inMinute/second), float64(inMinute%second)
	switch unit {
	case Microsecond:
		return integer(inMinute)
	case Millisecond:
		return &Field{Float: whole*1000 + part/1000, fraction: inMinute, scale: 3}
	case Second:
		return &Field{Float: whole + part/second, fraction: inMinute, scale: 6}
	case Minute:
		return integer(micros / minute % 60)
	case Hour:
		return integer(micros / hour)
	case Epoch:
		return seconds(micros)
	}
	return nil
}

// era numbers years, centuries or millennia, of which there is no zeroth.
func era(year int, years int64) *Field {
	n := floorDiv(int64(year)-1, years)
	if n >= 0 {
		n++
	}
	return integer(n)
}

func dateField(unit Unit, t time.Time) *Field {
	switch unit {
	case Day:
		return integer(t.Day())
	case Week:
		_, week := t.ISOWeek()
		return integer(week)
	case Month:
		return integer(int(t.Month()))
	case Quarter:
		return integer(int(t.Month()+2) / 3)
	case Year, Century, Millennium:
		return era(t.Year(), monthsIn[unit]/12)
	case Decade:
		return integer(floorDiv(int64(t.Year()), 10))
	case ISOYear:
		year, _ := t.ISOWeek()
		return era(year, 1)
	case DayOfWeek:
		return integer(int(t.Weekday()))
	case ISODayOfWeek:
		return integer(isoWeekday(t))
	case DayOfYear:
		return integer(t.YearDay())
	case Julian:
		_, offset := t.Zone()
		return integer(floorDiv(t.Unix()+int64(offset), day/second) - int64(types.MinDays))
	case Epoch:
		return integer(t.Unix())
	}
	return nil
}

func offsetField(unit Unit, offset int) *Field {
	switch unit {
	case Offset:
		return integer(offset)
	case OffsetHour:
		return integer(offset / 3600)
	case OffsetMinute:
		return integer(offset / 60 % 60)
	}
	return nil
}

func momentField(unit Unit, t time.Time) *Field {
	_, offset := t.Zone()
	switch {
	case unit == Epoch:
		return seconds(t.UnixMicro())
	case unit == Julian:
		elapsed := float64(wallClock(t)/second) + float64(wallClock(t)%second)/second
		return &Field{Float: dateField(unit, t).Float + elapsed/(day/second), inexact: "a Julian day with a time"}
	case Offset <= unit && unit <= OffsetMinute:
		return offsetField(unit, offset)
	case unit <= Hour:
		return clockField(unit, wallClock(t))
	}
	return dateField(unit, t)
}

func spanField(unit Unit, span types.Span) *Field {
	months := int64(span.Months)
	switch unit {
	case Day:
		return integer(int64(span.Days))
	case Month:
		return integer(months % 12)
	case Quarter:
		return integer(months%12/3 + 1)
	case Year, Decade, Century, Millennium:
		return integer(months / monthsIn[unit])
	case Epoch:
		const inDay = day / second
		field := seconds(span.Micros)
		for _, part := range []int64{months / 12 * (365.25 * inDay), months % 12 * daysInMonth * inDay, int64(span.Days) * inDay} {
			field.whole += part
			field.Float += float64(part)
		}
		return field
	}
	return clockField(unit, span.Micros)
}
