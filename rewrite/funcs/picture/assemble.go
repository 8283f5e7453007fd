package picture

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// slot is a thing that input can state.
type slot uint8

const (
	ignored slot = iota
	century
	year
	beforeChrist
	month
	week
	weekOfMonth
	julian
	dayOfYear
	day
	weekday // Sunday is 1
	hour
	afternoon
	minute
	second
	secondOfDay
	micros
	zoneHours
	zoneMinutes
	slots
)

// found is what the input stated; 0 stands for nothing.
type found struct {
	values                 [slots]int
	gregorian, iso         bool
	twelveHours, shortYear bool
	precision, zoneSign    int
	zone                   *time.Location
}

// Date is to_date.
func Date(input, template string) (types.Days, error) {
	_, date, _, err := read(input, template)
	return date, err
}

// Instant is to_timestamp. The zone applies if the input names none.
func Instant(input, template string, zone *time.Location) (types.Value, error) {
	f, date, clock, err := read(input, template)
	if err != nil {
		return nil, err
	}
	local, err := date.At(clock)
	if err != nil {
		return nil, err
	}
	if hours, minutes := f.values[zoneHours], f.values[zoneMinutes]; f.zoneSign != 0 || minutes != 0 {
		if hours < 0 || hours > 15 || minutes < 0 || minutes > 59 {
			return nil, pgerr.New(pgerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, input)
		}
		zone = time.FixedZone("", cmp.Or(f.zoneSign, 1)*(hours*60+minutes)*60)
	}
	return types.Fit(types.WithMod(types.TimestampTZ, int32(cmp.Or(f.precision, -1))), local.In(cmp.Or(f.zone, zone)), true)
}

func read(input, template string) (f *found, date types.Days, clock types.Clock, err error) {
	if f, err = scan(input, template); err != nil {
		return nil, 0, 0, err
	}
	if clock, err = f.clock(input); err == nil {
		date, err = f.date(input)
	}
	return f, date, clock, err
}

func errField(input string) error {
	return pgerr.New(pgerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, input)
}

func (f *found) set(it item, into slot, n int) error {
	if old := f.values[into]; old != 0 && old != n {
		return errFormat(`conflicting values for "%s" field in formatting string`, it.spelled)
	}
	f.values[into] = n
	return nil
}

var gregorianFields = strings.Fields("DDD DD D J MM MONTH MON RM WW W Y,YYY YYYY YYY YY Y")

func (f *found) noteCalendar(field string) error {
	f.iso = f.iso || field[0] == 'I'
	if f.gregorian = f.gregorian || slices.Contains(gregorianFields, field); f.gregorian && f.iso {
		return errFormat("invalid combination of date conventions")
	}
	return nil
}

func (f *found) clock(input string) (types.Clock, error) {
	v := &f.values
	hours := cmp.Or(v[hour], v[secondOfDay]/3600)
	minutes, seconds := cmp.Or(v[minute], v[secondOfDay]/60%60), cmp.Or(v[second], v[secondOfDay]%60)
	if f.twelveHours {
		if hours < 1 || hours > 12 {
			return 0, errFormat(`hour "%d" is invalid for the 12-hour clock`, hours)
		}
		hours = hours%12 + 12*v[afternoon]
	}
	if min(hours, minutes, seconds, v[micros]) < 0 || hours > 23 || max(minutes, seconds) > 59 || v[micros] >= types.MicrosPerSecond {
		return 0, errField(input)
	}
	return types.Clock(((hours*60+minutes)*60+seconds)*types.MicrosPerSecond + v[micros]), nil
}

// year counts 1 BC as 0.
func (f *found) year() int {
	n, hundreds := f.values[year], f.values[century]
	if hundreds != 0 && (n == 0 || f.shortYear) {
		within := (cmp.Or(n, 1)+99)%100 + 1
		if n = (hundreds-1)*100 + within; hundreds < 0 {
			n = (hundreds+1)*100 - within
		}
	}
	if f.values[beforeChrist] != 0 {
		n = -n
	}
	if n < 0 {
		n++
	}
	return n
}

func (f *found) date(input string) (types.Days, error) {
	v, y := &f.values, f.year()
	switch {
	case v[julian] != 0:
		return types.CheckedDays(int64(v[julian] - julianDayOf1970))
	case f.iso && v[week] != 0:
		return isoDay(y, (v[week]-1)*7+(cmp.Or(v[weekday], 2)+5)%7+1)
	case v[week] != 0:
		v[dayOfYear] = (v[week]-1)*7 + 1
	case v[weekOfMonth] != 0:
		v[day] = (v[weekOfMonth]-1)*7 + 1
	}
	m, d := cmp.Or(v[month], 1), cmp.Or(v[day], 1)
	switch n := v[dayOfYear]; {
	case m < 1 || m > 12 || d < 1 || d > types.DaysInMonth(y, m):
		return 0, errField(input)
	case n == 0 || m > 1 && d > 1:
		return types.DaysOf(y, m, d)
	case v[year] == 0 && v[century] == 0:
		return 0, errFormat("cannot calculate day of year without year information")
	case f.iso:
		return isoDay(y, n)
	case n < 1 || n > 337+types.DaysInMonth(y, 2):
		return 0, errField(input)
	}
	return types.DaysOf(y, 1, v[dayOfYear])
}

// isoDay counts from the Monday of the week that holds 4 January.
func isoDay(year, n int) (types.Days, error) {
	fourth := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
	return types.DaysOf(year, 1, 3-(int(fourth.Weekday())+6)%7+n)
}
