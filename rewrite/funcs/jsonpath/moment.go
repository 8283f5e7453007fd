package jsonpath

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// moment is a date, a time or a timestamp. The parts that its type lacks are zero.
type moment struct {
	oid    types.OID
	local  types.Micros
	offset int
}

func (m *moment) hasDate() bool { return m.oid != types.Time && m.oid != types.TimeTZ }
func (m *moment) hasZone() bool { return m.oid == types.TimestampTZ || m.oid == types.TimeTZ }

var (
	isoMoment = regexp.MustCompile(`^(?:(\d{4}-\d\d-\d\d)(?:$|[ T]\b|T))?(?:((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?)` +
		`(Z|([-+])(0?\d|1[0-5])(:[0-5]\d)?)?)?$`)
	// nearlyISO covers the looser spellings that Postgres may take.
	nearlyISO = regexp.MustCompile(`^\s*[-+]?\d+\s*[-:]`)

	momentMethods = map[string]types.OID{
		"date": types.Date, "time": types.Time, "time_tz": types.TimeTZ, "timestamp": types.Timestamp, "timestamp_tz": types.TimestampTZ,
	}
)

func toMoment(n *types.PathNode, it Item, next sink) error {
	if len(n.Args) > 0 {
		return pgerr.Unsupported("an argument of the jsonpath method .%s()", n.Name)
	}
	if !it.is(types.JSONString) {
		return pgerr.New(pgerr.InvalidJSONDatetime, "jsonpath item method .%s() can only be applied to a string", n.Name)
	}
	m, err := parseMoment(it.Text)
	if err != nil {
		return err
	}
	switch want := cmp.Or(momentMethods[n.Name], m.oid); {
	case want == m.oid:
	case want == types.Timestamp && m.oid == types.Date, want == types.Date && m.oid == types.Timestamp:
		day, _ := m.local.Split()
		m.oid, m.local = want, types.Micros(day)*types.MicrosPerDay
	default:
		return pgerr.Unsupported("the jsonpath method .%s() on a %s", n.Name, m.oid)
	}
	result := scalar(types.JSONString, m.String())
	result.moment = m
	return next(result)
}

func parseMoment(text string) (*moment, error) {
	unrecognized := pgerr.New(pgerr.InvalidJSONDatetime, `datetime format is not recognized: "%s"`, text)
	found := isoMoment.FindStringSubmatch(text)
	if found == nil || text == "" || strings.HasSuffix(text, "T") || strings.HasPrefix(text, "0000") {
		if nearlyISO.MatchString(text) {
			return nil, pgerr.Unsupported(`in a jsonpath, a date or time that is not spelled in full ISO form, as "%s",`, text)
		}
		return nil, unrecognized
	}
	date, clock, zone := found[1], found[2], found[3]
	m := &moment{oid: map[[3]bool]types.OID{
		{true, false, false}: types.Date, {true, true, false}: types.Timestamp, {true, true, true}: types.TimestampTZ,
		{false, true, false}: types.Time, {false, true, true}: types.TimeTZ,
	}[[3]bool{date != "", clock != "", zone != ""}]}
	if sign, hours, minutes := found[4], found[5], found[6]; sign != "" {
		zone = fmt.Sprintf("%s%02s%s", sign, hours, cmp.Or(minutes, ":00"))
	}
	t, err := time.Parse(time.RFC3339, cmp.Or(date, "1970-01-01")+"T"+cmp.Or(clock, "00:00:00")+cmp.Or(zone, "Z"))
	if err != nil {
		return nil, unrecognized
	}
	_, m.offset = t.Zone()
	m.local = types.Micros(t.UnixMicro() + int64(m.offset)*types.MicrosPerSecond)
	return m, nil
}

func (m *moment) String() string {
	const date, clock, zone = "2006-01-02", "15:04:05.999999", "-07:00"
	layout := map[types.OID]string{
		types.Date: date, types.Time: clock, types.TimeTZ: clock + zone, types.Timestamp: date + "T" + clock, types.TimestampTZ: date + "T" + clock + zone,
	}[m.oid]
	return m.instant(nil).Time().In(time.FixedZone("", m.offset)).Format(layout)
}

// instant reads a moment that has no zone of its own in the one given, or else in UTC.
func (m *moment) instant(zone *time.Location) types.Instant {
	if zone != nil && !m.hasZone() {
		return m.local.In(zone)
	}
	return types.Instant(m.local) - types.Instant(m.offset)*types.MicrosPerSecond
}

// compare orders two moments that both have a date, or both have none.
func (m *moment) compare(other *moment, zone *time.Location) (int, error) {
	if m.hasZone() == other.hasZone() {
		zone = nil
	} else if zone == nil || !m.hasDate() {
		return 0, pgerr.Unsupported("comparing a %s with a %s here", m.oid, other.oid).
			WithHint("The functions whose names end in _tz compare dates and timestamps in the session's time zone.")
	}
	order := cmp.Compare(m.instant(zone), other.instant(zone))
	if m.oid == types.TimeTZ {
		order = cmp.Or(order, cmp.Compare(other.offset, m.offset))
	}
	return order, nil
}
