package types

import (
	"errors"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// unit is a unit of an interval. Units are bits, so that they form sets.
type unit uint16

const (
	microsecond unit = 1 << iota
	millisecond
	second
	minute
	hour
	day
	week
	month
	year
	decade
	century
	millennium
	anySecond = microsecond | millisecond | second
)

var unitSizes = map[unit]int64{
	microsecond: 1, millisecond: 1000, second: MicrosPerSecond, minute: MicrosPerMinute, hour: MicrosPerHour,
	day: 1, week: 7, month: 1, year: 1, decade: 10, century: 100, millennium: 1000,
}

// unitWordLength is how many letters of a unit's name count.
const unitWordLength = 10

var unitWords = func() map[string]unit {
	words := map[string]unit{}
	for u, names := range map[unit]string{
		microsecond: "us usec usecs usecond useconds microsecon", millisecond: "ms msec msecs msecond mseconds millisecon",
		second: "s sec secs second seconds", minute: "m mm min mins minute minutes", hour: "h hr hrs hour hours",
		day: "d day days", week: "w week weeks", month: "mon mons month months", year: "y yr yrs year years",
		decade: "dec decs decade decades", century: "c cent century centuries", millennium: "mil mils millennia millennium",
	} {
		for name := range strings.FieldsSeq(names) {
			words[name] = u
		}
	}
	return words
}()

const daysPerMonth = 30

// spanSum adds up an interval. An overflow is noted and reported at the end.
type spanSum struct {
	years, months, days, micros int64
	overflow                    bool
}

// addTo adds count*size to a total that must fit in the given number of bits.
func (s *spanSum) addTo(total *int64, count, size int64, width int) {
	product := count * size
	sum := *total + product
	limit := int64(1)<<(width-1) - 1
	if product/size != count || (sum < *total) != (product < 0) || sum > limit || sum < -limit-1 {
		s.overflow = true
	}
	*total = sum
}

// add adds whole+fraction of a unit. The fraction spills into smaller units, but from years no further than months.
func (s *spanSum) add(whole int64, fraction float64, u unit) {
	size := unitSizes[u]
	switch {
	case u >= year:
		s.addTo(&s.years, whole, size, 32)
		s.addTo(&s.months, int64(math.RoundToEven(fraction*float64(size)*12)), 1, 32)
	case u == month:
		s.addTo(&s.months, whole, size, 32)
		days, rest := math.Modf(fraction * daysPerMonth)
		s.add(int64(days), rest, day)
	case u >= day:
		days, rest := math.Modf(fraction * float64(size))
		s.addTo(&s.days, whole, size, 32)
		s.addTo(&s.days, int64(days), 1, 32)
		s.addMicros(rest * MicrosPerDay)
	default:
		s.addTo(&s.micros, whole, size, 64)
		s.addMicros(fraction * float64(size))
	}
}

// addMicros rounds halves toward zero.
func (s *spanSum) addMicros(micros float64) {
	s.addTo(&s.micros, int64(math.Copysign(math.Ceil(math.Abs(micros)-0.5), micros)), 1, 64)
}

func errInfiniteInterval() error { return pgerr.Unsupported("an infinite interval") }

func parseInterval(t Type, text string, style IntervalStyle) (Span, error) {
	fields, _ := t.intervalFields()
	sum, err := sumWords(text, fields, style)
	if errors.Is(err, errFormat) && !sum.overflow {
		sum, err = sumISO(text)
	}
	if sum.overflow || errors.Is(err, errField) {
		return Span{}, pgerr.New(pgerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	}
	if err != nil {
		return Span{}, explainDatetime(err, "interval", text)
	}
	if sum.addTo(&sum.months, sum.years, 12, 32); sum.overflow {
		return Span{}, errRange("interval")
	}
	return fitInterval(t, Span{Months: int32(sum.months), Days: int32(sum.days), Micros: sum.micros})
}

// lastUnit returns the smallest of a modifier's fields.
func lastUnit(fields int32) unit {
	switch top := int32(1) << (bits.Len32(uint32(fields)) - 1); {
	case fields == yearField:
		return year
	case top <= yearField:
		return month
	case top == dayField:
		return day
	case top == hourField:
		return hour
	case top == minuteField:
		return minute
	}
	return second
}

// wordReader reads Postgres's own form and SQL's. It goes backward, so that a unit comes before its number.
type wordReader struct {
	spanSum
	fields int32
	unit   unit // of the next number; 0 if there can be none
	seen   unit
	// waiting says that a unit was named and still lacks its number.
	waiting bool
}

func sumWords(text string, fields int32, style IntervalStyle) (spanSum, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return spanSum{}, err
	}
	r := wordReader{fields: fields, unit: lastUnit(fields)}
	ago := false
	if last := len(tokens) - 1; last >= 0 {
		switch tokens[last].text {
		case "ago":
			ago, tokens, r.unit = true, tokens[:last], 0
		case "infinity", "+infinity", "-infinity":
			if last == 0 {
				return spanSum{}, errInfiniteInterval()
			}
		}
	}
	if style == StandardIntervals {
		spreadSign(tokens)
	}
	for _, t := range slices.Backward(tokens) {
		if err := r.token(t); err != nil {
			return r.spanSum, err
		}
	}
	if r.seen == 0 || r.waiting {
		return r.spanSum, errFormat
	}
	if ago {
		r.overflow = r.overflow || r.micros == math.MinInt64 || min(r.years, r.months, r.days) == math.MinInt32
		r.years, r.months, r.days, r.micros = -r.years, -r.months, -r.days, -r.micros
	}
	return r.spanSum, nil
}

func (r *wordReader) token(t token) error {
	switch {
	case t.kind == wordToken:
		if r.unit = unitWords[t.text[:min(len(t.text), unitWordLength)]]; r.unit == 0 || r.waiting {
			return errFormat
		}
		r.waiting = true
		return nil
	case t.kind == clockToken:
		return r.clock(t.text)
	case t.kind == signedToken && strings.Contains(t.text, ":"):
		if r.clock(t.text) != nil || r.overflow {
			r.overflow = false
			return errFormat
		}
		return nil
	}
	return r.number(t.text)
}

func (r *wordReader) claim(units unit) error {
	if r.seen&units != 0 {
		return errFormat
	}
	r.seen, r.waiting = r.seen|units, false
	return nil
}

func (r *wordReader) clock(text string) error {
	text, negative := cutSign(text)
	c, err := parseClockToken(text, r.fields == minuteField|secondField)
	if err != nil {
		return err
	}
	hours := int64(c.hour)
	c.hour = 0
	r.micros = int64(c.clock()) // as in Postgres, this replaces what a fraction of a day gave
	if r.add(hours, 0, hour); negative {
		r.micros = -r.micros
	}
	r.unit = day
	return r.claim(hour | minute | anySecond)
}

func (r *wordReader) number(text string) error {
	whole, rest, err := cutInt(text, 64)
	if err != nil {
		return err
	}
	sign := 1
	if text[0] == '-' {
		sign = -1
	}
	if at(rest, 0) == '-' { // years-months
		months, rest, err := cutInt(rest[1:], 32)
		switch {
		case err != nil || months < 0 || months > 11:
			return errField
		case rest != "":
			return errFormat
		}
		r.addTo(&r.months, int64(whole), 12, 32)
		r.addTo(&r.months, int64(sign*months), 1, 32)
		r.unit = month
		return r.claim(month)
	}
	fraction, err := parseFraction(rest)
	if err != nil || r.unit == 0 {
		return errFormat
	}
	r.add(int64(whole), float64(sign)*fraction, r.unit)
	stated := r.unit
	if r.unit == second && fraction != 0 {
		stated = anySecond
	} else if r.unit == hour {
		r.unit = day
	}
	return r.claim(stated)
}

var isoNumber = regexp.MustCompile(`^-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`)

// isoHalf describes the date or the time half of an ISO 8601 duration.
type isoHalf struct {
	designators map[byte]unit
	units       [3]unit // in the forms with no designators
	separator   byte
	packedWidth int
}

var (
	isoDate = isoHalf{map[byte]unit{'Y': year, 'M': month, 'W': week, 'D': day}, [3]unit{year, month, day}, '-', len("yyyymmdd")}
	isoTime = isoHalf{map[byte]unit{'H': hour, 'M': minute, 'S': second}, [3]unit{hour, minute, second}, ':', len("hhmmss")}
)

// sumISO reads P1Y2M3DT4H5M6S, P0001-02-03T04:05:06 or P00010203T040506.
func sumISO(text string) (sum spanSum, err error) {
	if len(text) < 2 || text[0] != 'P' {
		return sum, errFormat
	}
	half := isoDate
	for part := range strings.SplitSeq(text[1:], "T") {
		if err := sum.addISOHalf(part, half); err != nil {
			return sum, err
		}
		half = isoTime
	}
	return sum, nil
}

func (s *spanSum) addISOHalf(text string, half isoHalf) error {
	designated := false
	for i := 0; text != ""; i++ {
		number := isoNumber.FindString(text)
		value, err := strconv.ParseFloat(number, 64)
		if err != nil {
			return errFormat
		}
		if math.Abs(value) > 1e15 {
			return errField
		}
		integer, fraction := math.Modf(value)
		whole, next := int64(integer), at(text, len(number))
		text = text[min(len(number)+1, len(text)):]
		switch u := half.designators[next]; {
		case u != 0 && (i == 0 || designated):
			designated = true
			s.add(whole, fraction, u)
		case designated || i > 2 || next != 0 && (next != half.separator || text == ""):
			return errFormat
		case i == 0 && next == 0 && skip(strings.TrimPrefix(number, "-"), 0, isDigit) == half.packedWidth:
			s.add(whole/10000, 0, half.units[0])
			s.add(whole/100%100, 0, half.units[1])
			s.add(whole%100, fraction, half.units[2])
		default:
			s.add(whole, fraction, half.units[i])
		}
	}
	return nil
}

// fitInterval drops what is smaller than the modifier's last field, and rounds the seconds.
func fitInterval(t Type, s Span) (Span, error) {
	if s == (Span{math.MaxInt32, math.MaxInt32, math.MaxInt64}) || s == (Span{math.MinInt32, math.MinInt32, math.MinInt64}) {
		return Span{}, errInfiniteInterval()
	}
	fields, precision := t.intervalFields()
	switch u := lastUnit(fields); u {
	case year:
		return Span{Months: s.Months / 12 * 12}, nil
	case month:
		return Span{Months: s.Months}, nil
	case day:
		s.Micros = 0
	case hour, minute:
		s.Micros -= s.Micros % unitSizes[u]
	}
	rounded := roundMicros(s.Micros, precision)
	if rounded != 0 && (rounded < 0) != (s.Micros < 0) {
		return Span{}, errRange("interval")
	}
	s.Micros = rounded
	return s, nil
}
