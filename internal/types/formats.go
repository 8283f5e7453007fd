package types

import (
	"fmt"
	"regexp"
	"time"
)

// Formats holds the settings DateStyle, IntervalStyle and bytea_output. The zero value is Postgres's default.
type Formats struct {
	DateStyle
	Intervals   IntervalStyle
	EscapeBytea bool
}

// DateStyle is how dates are printed, and the order of their fields where nothing else settles it.
type DateStyle struct {
	Dates DateFormat
	Order DateOrder
}

// DateFormat is the first half of the setting DateStyle.
type DateFormat uint8

// The formats, each with its spelling of the last day of 1999.
const (
	ISODates      DateFormat = iota // 1999-12-31
	SQLDates                        // 12/31/1999
	PostgresDates                   // 12-31-1999
	GermanDates                     // 31.12.1999
)

// DateOrder is the second half of the setting DateStyle.
type DateOrder uint8

// The orders of month, day and year.
const (
	MDY DateOrder = iota
	DMY
	YMD
)

func (s DateStyle) String() string {
	return [...]string{"ISO", "SQL", "Postgres", "German"}[s.Dates] + ", " + [...]string{"MDY", "DMY", "YMD"}[s.Order]
}

func (s DateStyle) appendDate(dst []byte, d Days) []byte {
	if s.Dates == ISODates || !d.Finite() {
		return AppendDate(dst, d)
	}
	year, era := yearInEra(d)
	return fmt.Appendf(s.appendMonthAndDay(dst, d), "%04d%s", year, era)
}

func yearInEra(d Days) (year int, era string) {
	if year, _, _ = d.Date(); year <= 0 {
		return 1 - year, " BC"
	}
	return year, ""
}

func (s DateStyle) appendMonthAndDay(dst []byte, d Days) []byte {
	_, first, second := d.Date()
	if s.Order == DMY || s.Dates == GermanDates {
		first, second = second, first
	}
	separator := [...]byte{SQLDates: '/', PostgresDates: '-', GermanDates: '.'}[s.Dates]
	return fmt.Appendf(dst, "%02d%c%02d%c", first, separator, second, separator)
}

// appendTimestamp prints a local time. zone is empty or starts with a space.
func (s DateStyle) appendTimestamp(dst []byte, m Micros, zone string) []byte {
	if s.Dates == ISODates || !m.Finite() {
		return AppendTimestamp(dst, m)
	}
	day, clock := m.Split()
	year, era := yearInEra(day)
	if s.Dates != PostgresDates {
		dst = fmt.Appendf(s.appendMonthAndDay(dst, day), "%04d ", year)
		return append(AppendClock(dst, clock), zone+era...)
	}
	layout := "Mon Jan 02 "
	if s.Order == DMY {
		layout = "Mon 02 Jan "
	}
	return fmt.Appendf(AppendClock(day.Time().AppendFormat(dst, layout), clock), " %04d%s%s", year, zone, era)
}

// posixAbbreviation finds the abbreviation in the name of a zone that was given as an offset.
var posixAbbreviation = regexp.MustCompile(`^<([^>]*)>|^([^-+0-9]*)[-+]?\d`)

func (s DateStyle) appendInstant(dst []byte, i Instant, zone *time.Location) []byte {
	if s.Dates == ISODates || !i.Finite() {
		return AppendTimestampTZ(dst, i, i.Offset(zone))
	}
	name, _ := i.Time().In(zone).Zone()
	if parts := posixAbbreviation.FindStringSubmatch(name); parts != nil && name == zone.String() {
		name = parts[1] + parts[2]
	}
	return s.appendTimestamp(dst, i.In(zone), " "+name)
}

// appendEscapedBytea prints bytes in the escape format.
func appendEscapedBytea(dst, data []byte) []byte {
	for _, b := range data {
		switch {
		case b == '\\':
			dst = append(dst, b, b)
		case b < ' ' || b > '~':
			dst = append(dst, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}
