package types

import (
	"github.com/lakegate/lakegate/internal/pgerr"
)

func parseDate(text string, style *Style) (Days, error) {
	if d, ok := parseISODate(text); ok {
		return d, nil
	}
	r := momentReader{style: style}
	if err := r.read(text); err != nil {
		return 0, explainDatetime(err, "date", text)
	}
	if r.infinity != 0 {
		return Days(r.infinity) * InfiniteDays, nil
	}
	d, err := DaysOf(r.year, r.month, r.day)
	if err != nil {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, `date out of range: "%s"`, text)
	}
	return d, nil
}

func parseClock(t Type, text string, style *Style) (Clock, error) {
	r := momentReader{style: style, clockOnly: true}
	if err := r.read(text); err != nil {
		return 0, explainDatetime(err, "time", text)
	}
	return Clock(roundMicros(int64(r.clock()), t.Mod)), nil
}

// parseTimestamp reads a timestamp or, as microseconds in UTC, a timestamptz.
func parseTimestamp(t Type, text string, style *Style) (Micros, error) {
	r := momentReader{style: style}
	local, ok := r.readISO(text)
	if !ok {
		if err := r.read(text); err != nil {
			if t.OID == Timestamp {
				return 0, explainDatetime(err, "timestamp", text)
			}
			return 0, explainDatetime(err, t.OID.String(), text)
		}
		if r.infinity != 0 {
			return Micros(r.infinity) * InfiniteMicros, nil
		}
		// Stay a day outside the range, which is enough for any offset and cannot overflow.
		day := min(max(dayNumber(r.year, r.month, r.day), int64(MinDays)-2), int64(MaxMicros/MicrosPerDay)+2)
		local = Micros(day)*MicrosPerDay + Micros(r.clock())
	}
	m := local
	switch {
	case t.OID == Timestamp:
	case r.seen&zonePart == 0:
		m = Micros(local.In(style.Location()))
	case r.zone != nil:
		m = Micros(local.In(r.zone))
	default:
		m -= Micros(r.offset) * MicrosPerSecond
	}
	if m < MinMicros || m > MaxMicros {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, `timestamp out of range: "%s"`, text)
	}
	return m.round(t.Mod), nil
}

// twoDigits returns the number at s[i:i+2], or one too large for any field.
func twoDigits(s string, i int) int {
	if !isDigit(s[i]) || !isDigit(s[i+1]) {
		return 10000
	}
	return int(s[i]-'0')*10 + int(s[i+1]-'0')
}

// parseISODate is the fast path for a valid date written as 2006-01-02.
func parseISODate(s string) (Days, bool) {
	if len(s) != len("2006-01-02") || s[4] != '-' || s[7] != '-' {
		return 0, false
	}
	year, month, day := twoDigits(s, 0)*100+twoDigits(s, 2), twoDigits(s, 5), twoDigits(s, 8)
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > DaysInMonth(year, month) {
		return 0, false
	}
	return Days(dayNumber(year, month, day)), true
}

// readISO is the fast path for 2006-01-02 15:04:05, with perhaps a fraction and an offset.
// It changes r only if it succeeds.
func (r *momentReader) readISO(s string) (Micros, bool) {
	const length = len("2006-01-02 15:04:05")
	if len(s) < length || s[10] != ' ' && s[10] != 'T' || s[13] != ':' || s[16] != ':' {
		return 0, false
	}
	day, ok := parseISODate(s[:10])
	c := clockFields{hour: twoDigits(s, 11), minute: twoDigits(s, 14), second: twoDigits(s, 17)}
	if s = s[length:]; at(s, 0) == '.' {
		s = s[1:]
		for unit := MicrosPerSecond / 10; unit > 0 && isDigit(at(s, 0)); unit /= 10 {
			c.micro, s = c.micro+unit*int(s[0]-'0'), s[1:]
		}
	}
	if !ok || !c.withinDay() {
		return 0, false
	}
	if s != "" && s != "Z" {
		offset, err := parseOffset(s)
		if err != nil || !isDigit(at(s, 1)) {
			return 0, false
		}
		r.offset = offset
	}
	if s != "" {
		r.seen = zonePart
	}
	return Micros(day)*MicrosPerDay + Micros(c.clock()), true
}
