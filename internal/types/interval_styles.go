package types

import (
	"fmt"
	"slices"
	"strings"
)

// IntervalStyle is the setting of that name.
type IntervalStyle uint8

// The styles, each with its spelling of a day and a half.
const (
	PostgresIntervals IntervalStyle = iota // 1 day 12:00:00
	VerboseIntervals                       // @ 1 day 12 hours
	StandardIntervals                      // 1 12:00:00
	ISOIntervals                           // P1DT12H
)

func (style IntervalStyle) append(dst []byte, s Span) []byte {
	switch style {
	case VerboseIntervals:
		return appendVerboseInterval(dst, s)
	case StandardIntervals:
		return appendStandardInterval(dst, s)
	case ISOIntervals:
		return appendISOInterval(dst, s)
	}
	return AppendInterval(dst, s)
}

// secondsAmount is the position of the seconds among an interval's amounts.
const secondsAmount = 5

// amounts splits an interval into years, months, days, hours, minutes, and seconds counted in microseconds.
func (s Span) amounts() []int64 {
	return []int64{
		int64(s.Months / 12), int64(s.Months % 12), int64(s.Days),
		s.Micros / MicrosPerHour, s.Micros % MicrosPerHour / MicrosPerMinute, s.Micros % MicrosPerMinute,
	}
}

func spellAmount(position int, amount int64) string {
	if position != secondsAmount {
		return fmt.Sprint(amount)
	}
	return string(AppendDecimal(nil, Decimal{Lo: uint64(amount), Hi: amount >> 63, Scale: maxPrecision}, true))
}

func appendISOInterval(dst []byte, s Span) []byte {
	if s == (Span{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	for i, amount := range s.amounts() {
		if i == 3 && s.Micros != 0 {
			dst = append(dst, 'T')
		}
		if amount != 0 {
			dst = append(append(dst, spellAmount(i, amount)...), "YMDHMS"[i])
		}
	}
	return dst
}

// appendVerboseInterval gives the first amount's sign to the whole, as "ago".
func appendVerboseInterval(dst []byte, s Span) []byte {
	amounts := s.amounts()
	first := slices.IndexFunc(amounts, func(amount int64) bool { return amount != 0 })
	if first < 0 {
		return append(dst, "@ 0"...)
	}
	dst, ago := append(dst, '@'), amounts[first] < 0
	for i, amount := range amounts {
		if amount == 0 {
			continue
		}
		if ago {
			amount = -amount
		}
		text := spellAmount(i, amount)
		dst = fmt.Appendf(dst, " %s %s", text, [...]string{"year", "mon", "day", "hour", "min", "sec"}[i])
		if text != "1" && (i != secondsAmount || text != "-1") {
			dst = append(dst, 's')
		}
	}
	if ago {
		dst = append(dst, " ago"...)
	}
	return dst
}

// appendStandardInterval prints SQL's year-month or day-time form. A value that is neither gets both, with three signs.
func appendStandardInterval(dst []byte, s Span) []byte {
	months, days := int64(s.Months), int64(s.Days)
	yearMonth := fmt.Sprintf("%d-%d", max(months, -months)/12, max(months, -months)%12)
	clock := string(appendDuration(nil, uint64(max(s.Micros, -s.Micros))))
	clock = strings.TrimPrefix(clock, "0")
	negative, positive := min(months, days, s.Micros) < 0, max(months, days, s.Micros) > 0
	sign := func(amount int64) string {
		if amount < 0 {
			return "-"
		}
		return "+"
	}
	switch {
	case s == Span{}:
		return append(dst, '0')
	case negative && positive, months != 0 && (days != 0 || s.Micros != 0):
		return fmt.Appendf(dst, "%s%s %+d %s%s", sign(months), yearMonth, days, sign(s.Micros), clock)
	case negative:
		dst = append(dst, '-')
	}
	if months != 0 {
		return append(dst, yearMonth...)
	}
	if days != 0 {
		dst = fmt.Appendf(dst, "%d ", max(days, -days))
	}
	return append(dst, clock...)
}

// spreadSign gives a leading minus to every field, as SQL does, unless another field has a sign of its own.
func spreadSign(tokens []token) {
	if len(tokens) == 0 || tokens[0].text[0] != '-' || slices.ContainsFunc(tokens[1:], func(t token) bool { return t.kind == signedToken }) {
		return
	}
	for i, t := range tokens[1:] {
		if t.kind != wordToken {
			tokens[i+1].kind, tokens[i+1].text = signedToken, "-"+t.text
		}
	}
}
