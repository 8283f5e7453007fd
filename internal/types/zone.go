package types

import (
	_ "embed"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines with no zone files

	"github.com/lakegate/lakegate/internal/pgerr"
)

//go:embed zones.json
var zonesJSON []byte

// zoneEntry is a zone's name or, if Offset is set, an abbreviation.
type zoneEntry struct {
	Name   string
	Offset *int
	// Zone is set for an abbreviation whose offset has changed, and follows that zone's.
	Zone string
}

// zoneTable is keyed by names in lower case.
type zoneTable struct {
	named         map[string]func() (*time.Location, error)
	abbreviations map[string]func() *time.Location
	names         []string
}

var zones = sync.OnceValue(func() zoneTable {
	var entries []zoneEntry
	if err := json.Unmarshal(zonesJSON, &entries); err != nil {
		panic(err)
	}
	table := zoneTable{map[string]func() (*time.Location, error){}, map[string]func() *time.Location{}, nil}
	for _, e := range entries {
		if key := strings.ToLower(e.Name); e.Offset != nil {
			table.abbreviations[key] = sync.OnceValue(e.abbreviationZone)
		} else {
			table.names = append(table.names, e.Name)
			table.named[key] = sync.OnceValues(func() (*time.Location, error) { return time.LoadLocation(e.Name) })
		}
	}
	return table
})

// posixZone matches a zone such as UTC+3, whose offset counts west. The last group starts daylight saving rules.
var posixZone = regexp.MustCompile(`^(?:<[^>]*>|[^-+,0-9<]*)([-+]?)(\d{1,3})(?::([0-5]?\d)(?::([0-5]?\d))?)?([A-Za-z<].*)?$`)

const maxZoneHours = 167

func errUnknownZone(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// namedZone finds a zone by its name in any case, or reads a POSIX offset.
func namedZone(name string) (*time.Location, error) {
	if load := zones().named[strings.ToLower(name)]; load != nil {
		if zone, err := load(); err == nil {
			return zone, nil
		}
	}
	parts := posixZone.FindStringSubmatch(name)
	if parts == nil {
		return nil, errUnknownZone(name)
	}
	seconds := 0
	for _, part := range parts[2:5] {
		n, _ := strconv.Atoi(part) // a missing part is 0
		seconds = seconds*60 + n
	}
	switch {
	case seconds/3600 > maxZoneHours:
		return nil, errUnknownZone(name)
	case parts[5] != "":
		return nil, pgerr.Unsupported("a POSIX time zone with daylight saving rules")
	case parts[1] != "-":
		seconds = -seconds
	}
	return time.FixedZone(strings.ToUpper(name), seconds), nil
}

// LoadZone reads a TimeZone setting: a zone's name in any case, or an offset.
// As in Postgres, a plain number is hours east, while +05:30 and UTC+5 count west.
func LoadZone(name string) (*time.Location, error) {
	if hours, err := strconv.ParseFloat(name, 64); err == nil && math.Abs(hours) < maxZoneHours+1 {
		return OffsetZone(int(hours * 3600)), nil
	}
	zone, err := namedZone(name)
	if pgerr.Is(err, pgerr.InvalidParameterValue) {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, name)
	}
	return zone, err
}

// LookupZone reads the zone of AT TIME ZONE, which may also be an abbreviation such as PST.
func LookupZone(name string) (*time.Location, error) {
	if zone := zones().abbreviations[strings.ToLower(name)]; zone != nil {
		return zone(), nil
	}
	return namedZone(name)
}

// OffsetZone returns the zone that is a number of seconds east of UTC, named as Postgres names it.
func OffsetZone(offset int) *time.Location {
	east, westSign := string(AppendOffset(nil, offset)), "-"
	if offset < 0 {
		westSign = "+"
	}
	return time.FixedZone("<"+east+">"+westSign+east[1:], offset)
}

// FixedOffset returns the seconds east of UTC of a zone whose offset never changes.
func FixedOffset(zone *time.Location) (offset int, fixed bool) {
	t := time.Unix(0, 0).In(zone)
	_, offset = t.Zone()
	start, end := t.ZoneBounds()
	return offset, start.IsZero() && end.IsZero()
}

func offsetAt(unixSeconds int64, zone *time.Location) int {
	_, offset := time.Unix(unixSeconds, 0).In(zone).Zone()
	return offset
}

// Offset returns how many seconds the zone is east of UTC at that instant.
func (i Instant) Offset(zone *time.Location) int { return offsetAt(i.Time().Unix(), zone) }

// In returns what a clock in the zone shows. Infinity stays infinite.
func (i Instant) In(zone *time.Location) Micros {
	if !i.Finite() {
		return Micros(i)
	}
	return Micros(i) + Micros(i.Offset(zone))*MicrosPerSecond
}

// In returns the instant at which a clock in the zone shows m. As in Postgres, a time
// that is skipped takes the offset before the change, and one that repeats the offset after it.
func (m Micros) In(zone *time.Location) Instant {
	if !m.Finite() {
		return Instant(m)
	}
	local := m.Time().Unix()
	offset, after := offsetAt(local-secondsPerDay, zone), offsetAt(local+secondsPerDay, zone)
	if after != offset && offsetAt(local-int64(after), zone) == after {
		offset = after
	}
	return Instant(m) - Instant(offset)*MicrosPerSecond
}

// ZoneNames lists the named zones, in order.
func ZoneNames() []string { return slices.Clone(zones().names) }
