package datetime

import (
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// Unit is a field that extract or date_trunc can name.
type Unit uint8

// The units up to Millennium are in order of length.
const (
	NoUnit Unit = iota
	Microsecond
	Millisecond
	Second
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
	Decade
	Century
	Millennium
	Offset
	OffsetHour
	OffsetMinute
	// Only extract knows the rest.
	Epoch
	Julian
	ISOYear
	DayOfWeek
	ISODayOfWeek
	DayOfYear
)

// Postgres reads only this much of a unit's name.
const significantLetters = 10

var units = func() map[string]Unit {
	byName := map[string]Unit{}
	for unit, names := range [...]string{
		Microsecond: "microsecon us usec usecs usecond useconds", Millisecond: "millisecon ms msec msecs msecond mseconds",
		Second: "second seconds s sec secs", Minute: "minute minutes m min mins", Hour: "hour hours h hr hrs",
		Day: "day days d", Week: "week weeks w", Month: "month months mon mons", Quarter: "quarter qtr",
		Year: "year years y yr yrs", Decade: "decade decades dec decs", Century: "century centuries c cent",
		Millennium: "millennium millennia mil mils", Offset: "timezone", OffsetHour: "timezone_h", OffsetMinute: "timezone_m",
		Epoch: "epoch", Julian: "julian j jd", ISOYear: "isoyear", DayOfWeek: "dow", ISODayOfWeek: "isodow", DayOfYear: "doy",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = Unit(unit)
		}
	}
	return byName
}()

// ParseUnit returns NoUnit for an unknown name.
func ParseUnit(name string) Unit {
	return units[strings.ToLower(name[:min(len(name), significantLetters)])]
}

func badUnit(name string, recognized bool, of types.OID) error {
	if recognized {
		return pgerr.New(pgerr.FeatureNotSupported, `unit "%s" not supported for type %s`, strings.ToLower(name), of)
	}
	return pgerr.New(pgerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, strings.ToLower(name), of)
}

func oidOf[T Moment]() types.OID {
	if _, zoned := any(T(0)).(types.Instant); zoned {
		return types.TimestampTZ
	}
	return types.Timestamp
}

var (
	microsIn = [...]int64{Microsecond: 1, Millisecond: 1000, Second: second, Minute: minute, Hour: hour}
	monthsIn = [...]int64{Month: 1, Quarter: 3, Year: 12, Decade: 120, Century: 1200, Millennium: 12000}
)

// Truncate is date_trunc.
func Truncate[T Moment](name string, t T, zone *time.Location) (T, error) {
	unit := ParseUnit(name)
	if Infinite(t) {
		return t, nil
	}
	local := In(t, zone)
	year, month, dayOfMonth := local.Date()
	switch {
	case unit == NoUnit || unit > Millennium:
		return 0, badUnit(name, unit != NoUnit && unit < Epoch, oidOf[T]())
	case unit <= Hour:
		return t - T(wallClock(local)%microsIn[unit]), nil
	case unit == Week:
		dayOfMonth -= isoWeekday(local) - 1
	case unit > Week:
		months := monthNumber(local)
		first := int64(0)
		if unit >= Century {
			first = 12 // centuries start with the year 1
		}
		months -= floorMod(months-first, monthsIn[unit])
		year, month, dayOfMonth = 0, time.Month(months+1), 1
	}
	return at[T](year, int(month), dayOfMonth, 0, zone)
}

// TruncateSpan is date_trunc for an interval.
func TruncateSpan(name string, span types.Span) (types.Span, error) {
	switch unit := ParseUnit(name); {
	case unit == NoUnit || unit == Week || unit > Millennium:
		return span, badUnit(name, unit != NoUnit && unit < Epoch, types.Interval)
	case unit <= Hour:
		span.Micros -= span.Micros % microsIn[unit]
	case unit == Day:
		span.Micros = 0
	default:
		span = types.Span{Months: span.Months - span.Months%int32(monthsIn[unit])}
	}
	return span, nil
}

func isoWeekday(t time.Time) int { return int(t.Weekday()+6)%7 + 1 }
