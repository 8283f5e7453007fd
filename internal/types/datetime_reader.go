package types

import (
	"strconv"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// parts is a set of the things that a date or time can state, each at most once.
type parts uint16

const (
	yearPart parts = 1 << iota
	monthPart
	dayPart
	clockPart
	zonePart
	meridiemPart
	eraPart
	weekdayPart
	dateParts = yearPart | monthPart | dayPart
)

// dateWords are the keywords of dates and times, with the number of each month.
var dateWords = func() map[string]int {
	words := map[string]int{"sept": 9}
	for month := time.January; month <= time.December; month++ {
		name := strings.ToLower(month.String())
		words[name], words[name[:3]] = int(month), int(month)
	}
	for word := range strings.FieldsSeq(`sun sunday mon monday tue tues tuesday wed weds wednesday
		thu thur thurs thursday fri friday sat saturday`) {
		words[word] = weekdayWord
	}
	for word := range strings.FieldsSeq(`ad bc am pm at on t j jd julian y m d h mm s dow doy isodow isoyear dst
		allballs epoch infinity now today tomorrow yesterday`) {
		words[word] = 0
	}
	return words
}()

const weekdayWord = -1

// momentReader works out a date and time from tokens in any of the orders that Postgres allows.
type momentReader struct {
	style     *Style
	clockOnly bool // the type is time

	year, month, day int
	clockFields
	zone     *time.Location // if nil, offset holds
	offset   int
	infinity int // 1, -1 or 0

	seen      parts
	dayOfYear int
	meridiem  string
	label     string // a t or j that waits for its number

	bc, julian, shortYear, namedMonth bool
}

func (r *momentReader) read(text string) error {
	tokens, err := tokenize(text)
	if err != nil {
		return err
	}
	for i, t := range tokens {
		// A time may follow a date, which is then checked and ignored.
		dateAllowed := !r.clockOnly ||
			i == 0 && len(tokens) > 1 && (tokens[len(tokens)-1].kind == compoundToken || t.kind == compoundToken && tokens[1].kind == clockToken)
		if err := r.token(t, dateAllowed); err != nil {
			return err
		}
	}
	return r.finish()
}

// claim notes that parts were stated, which is an error the second time.
func (r *momentReader) claim(p parts) error {
	if r.seen&p != 0 {
		return errFormat
	}
	r.seen |= p
	return nil
}

func (r *momentReader) has(p parts) bool { return r.seen&p == p }

func (r *momentReader) token(t token, dateAllowed bool) (err error) {
	switch t.kind {
	case wordToken:
		return r.word(t.text)
	case signedToken:
		return r.setOffset(t.text)
	case compoundToken:
		return r.compound(t.text, dateAllowed)
	case numberToken:
		return r.number(t.text, dateAllowed)
	}
	if r.label == "j" {
		return errFormat
	}
	r.label = ""
	if r.clockFields, err = parseClockToken(t.text, false); err != nil {
		return err
	}
	if !r.withinDay() {
		return errField
	}
	return r.claim(clockPart)
}

func (r *momentReader) setOffset(text string) (err error) {
	if r.offset, err = parseOffset(text); err != nil {
		return err
	}
	return r.claim(zonePart)
}

func (r *momentReader) setZone(zone *time.Location, err error) error {
	if err != nil {
		return err
	}
	r.zone = zone
	return r.claim(zonePart)
}

// compound reads a date, a zone's name, or a number with a negative offset attached.
func (r *momentReader) compound(text string, dateAllowed bool) error {
	if dateAllowed && r.label == "" && !r.has(monthPart|dayPart) {
		return r.date(text)
	}
	if r.label == "" && !isDigit(text[0]) {
		return r.setZone(namedZone(text))
	}
	number, _, found := strings.Cut(text, "-")
	if !found || r.has(clockPart) {
		return errFormat
	}
	if err := r.setOffset(text[len(number):]); err != nil {
		return err
	}
	if r.label != "" {
		return r.labelled(number)
	}
	return r.packed(number, !r.clockOnly)
}

// date reads fields with separators between them. A month's name is taken first, as it settles the order of the rest.
func (r *momentReader) date(text string) error {
	var numbers []string
	named := false
	for text != "" {
		start := skip(text, 0, func(c byte) bool { return !isDigit(c) && !isLetter(c) })
		end := skip(text, start, isDigit)
		if end > start {
			numbers = append(numbers, text[start:end])
		} else {
			end = skip(text, start, isLetter)
			if r.month, named = dateWords[text[start:end]], true; r.month <= 0 || r.claim(monthPart) != nil {
				return errFormat
			}
		}
		text = text[min(end+1, len(text)):]
	}
	for _, number := range numbers {
		if err := r.field(number, named); err != nil {
			return err
		}
	}
	if r.seen&^zonePart != dateParts {
		return errFormat
	}
	return nil
}

func (r *momentReader) number(text string, dateAllowed bool) error {
	point := strings.IndexByte(text, '.')
	switch {
	case r.label != "":
		return r.labelled(text)
	case point >= 0 && dateAllowed && r.seen&dateParts == 0:
		return r.date(text)
	case r.clockOnly:
		return r.packed(text, false)
	case point > 2, len(text) >= 6 && (r.seen&dateParts == 0 || !r.has(clockPart)):
		return r.packed(text, true)
	}
	return r.field(text, r.namedMonth)
}

// labelled reads the time after a t, or the Julian day after a j.
func (r *momentReader) labelled(text string) error {
	label := r.label
	r.label = ""
	day, rest, err := cutInt(text, 32)
	if err != nil {
		return err
	}
	if label == "t" {
		return r.packed(text, false)
	}
	r.year, r.month, r.day = (MinDays + Days(day)).Date()
	r.julian = true
	if rest == "" {
		return r.claim(dateParts)
	}
	fraction, err := parseFraction(rest)
	if err != nil {
		return err
	}
	r.clockFields = clockFields{micro: int(fraction * MicrosPerDay)}
	return r.claim(dateParts | clockPart)
}

// packed reads yyyymmdd, yymmdd, hhmmss or hhmm.
func (r *momentReader) packed(text string, dateAllowed bool) (err error) {
	digits, _, hasFraction := strings.Cut(text, ".")
	n := len(digits)
	if skip(digits, 0, isDigit) != n {
		return errFormat
	}
	if dateAllowed && !hasFraction && n >= 6 && !r.has(dateParts) {
		if r.year, _, err = cutInt(digits[:n-4], 32); err != nil {
			return err
		}
		r.month, r.day, r.shortYear = twoDigits(digits, n-4), twoDigits(digits, n-2), n == 6
		return r.claim(dateParts)
	}
	if n != 4 && n != 6 {
		return errFormat
	}
	r.clockFields = clockFields{hour: twoDigits(digits, 0), minute: twoDigits(digits, 2)}
	if n == 6 {
		r.second = twoDigits(digits, 4)
	}
	if r.micro, err = parseMicros(text[n:]); err != nil {
		return err
	}
	return r.claim(clockPart)
}

// field places a lone number by its length and by what is known so far. DateStyle settles the rest.
func (r *momentReader) field(text string, namedMonth bool) error {
	if r.has(dateParts) {
		if _, _, err := cutInt(text, 32); err != nil {
			return err
		}
		return r.packed(text, false)
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		if strings.Contains(text, ".") {
			return errFormat
		}
		return errField
	}
	value, long, order := int(n), len(text) > 2, r.style.formats().Order
	switch known := r.seen & dateParts; {
	case known == yearPart && len(text) == 3 && 1 <= value && value <= 366:
		r.dayOfYear, r.month, r.day = value, 1, 1
		return r.claim(monthPart | dayPart)
	case known == monthPart|dayPart, (long || order == YMD) && (known == 0 || known == monthPart && namedMonth):
		r.year, r.shortYear = value, !long
		return r.claim(yearPart)
	case known == yearPart|monthPart && namedMonth && long && r.shortYear: // what was taken for the year was the day
		r.day, r.year, r.shortYear = r.year, value, false
		return r.claim(dayPart)
	case known&monthPart == 0 && (known != 0 || order != DMY):
		r.month = value
		return r.claim(monthPart)
	}
	r.day = value
	return r.claim(dayPart)
}

func (r *momentReader) word(word string) error {
	if zone := zones().abbreviations[word]; zone != nil {
		if r.offset = offsetAt(time.Now().Unix(), zone()); !r.clockOnly {
			r.zone = zone()
		}
		return r.claim(zonePart)
	}
	switch word {
	case "at", "on":
		return nil
	case "am", "pm":
		r.meridiem = word
		return r.claim(meridiemPart)
	case "ad", "bc":
		r.bc = word == "bc"
		return r.claim(eraPart)
	case "t", "j", "jd", "julian":
		if r.label != "" || word == "t" && !r.clockOnly && !r.has(dateParts) {
			return errFormat
		}
		r.label = word[:1]
		return nil
	case "allballs":
		return r.claim(clockPart | zonePart)
	case "now":
		now := r.style.now()
		day, clock := now.In(r.style.Location()).Split()
		r.year, r.month, r.day = day.Date()
		r.micro, r.offset = int(clock), now.Offset(r.style.Location())
		return r.claim(dateParts | clockPart | zonePart)
	}
	if !r.clockOnly {
		if known, err := r.dateWord(word); known {
			return err
		}
	}
	zone, err := namedZone(word)
	if pgerr.Is(err, pgerr.InvalidParameterValue) {
		return errFormat
	}
	return r.setZone(zone, err)
}

var daysFromToday = map[string]Days{"yesterday": -1, "tomorrow": 1}

// dateWord reads the words that a time alone cannot have.
func (r *momentReader) dateWord(word string) (known bool, err error) {
	switch word {
	case "today", "tomorrow", "yesterday":
		today, _ := r.style.now().In(r.style.Location()).Split()
		r.year, r.month, r.day = (today + daysFromToday[word]).Date()
		return true, r.claim(dateParts)
	case "epoch", "infinity", "+infinity", "-infinity":
		r.year, r.month, r.day = 1970, 1, 1
		if word == "-infinity" {
			r.infinity = -1
		} else if word != "epoch" {
			r.infinity = 1
		}
		return true, r.claim(dateParts | clockPart | zonePart)
	}
	switch month := dateWords[word]; {
	case month == 0:
		return false, nil
	case month == weekdayWord:
		return true, r.claim(weekdayPart)
	case r.seen&(monthPart|dayPart) == monthPart && !r.namedMonth && 1 <= r.month && r.month <= 31:
		r.day, r.month, r.namedMonth = r.month, month, true // the number before was the day
		return true, r.claim(dayPart)
	default:
		r.month, r.namedMonth = month, true
		return true, r.claim(monthPart)
	}
}

func (r *momentReader) finish() error {
	if r.label != "" {
		return errFormat
	}
	if err := r.finishDate(); err != nil {
		return err
	}
	if r.meridiem != "" {
		if r.hour > 12 {
			return errField
		}
		if r.hour %= 12; r.meridiem == "pm" {
			r.hour += 12
		}
	}
	switch {
	case !r.clockOnly && r.has(dateParts):
		return nil
	case r.clockOnly && !r.withinDay():
		return errField
	case !r.clockOnly || !r.has(clockPart):
		return errFormat
	case r.zone != nil && !r.has(dateParts):
		if _, fixed := FixedOffset(r.zone); !fixed {
			return errFormat
		}
	}
	return nil
}

func (r *momentReader) finishDate() error {
	switch {
	case !r.has(yearPart) || r.julian:
	case r.shortYear && !r.bc:
		r.year = 1970 + (r.year+30)%100
	case r.year <= 0:
		return errField
	case r.bc:
		r.year = 1 - r.year
	}
	switch {
	case r.has(monthPart) && (r.month < 1 || r.month > 12), r.has(dayPart) && (r.day < 1 || r.day > 31):
		return errMonthOrDay
	case r.has(dateParts) && r.day > DaysInMonth(r.year, r.month):
		return errField
	case r.dayOfYear != 0:
		r.day = r.dayOfYear
	}
	return nil
}
