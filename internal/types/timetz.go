package types

import (
	"encoding/binary"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// ZonedClock is what the text of a timetz says.
type ZonedClock struct {
	Clock Clock
	// Offset is in seconds east of UTC.
	Offset int
}

// String is the value of type timetz.
func (z ZonedClock) String() string { return string(AppendOffset(AppendClock(nil, z.Clock), z.Offset)) }

// UTC is the time in UTC, in microseconds. It may lie outside a day.
func (z ZonedClock) UTC() int64 { return int64(z.Clock) - int64(z.Offset)*MicrosPerSecond }

// ParseZonedClock reads a timetz. With no zone it has the session's offset on the date given, or today.
func ParseZonedClock(text string, style *Style) (ZonedClock, error) {
	r := momentReader{style: style, clockOnly: true}
	if err := r.read(text); err != nil {
		return ZonedClock{}, explainDatetime(err, TimeTZ.String(), text)
	}
	zone := r.zone
	if r.seen&zonePart == 0 {
		zone = style.Location()
	}
	if zone != nil {
		day, _ := style.now().In(zone).Split()
		if r.has(dateParts) {
			day = Days(min(max(dayNumber(r.year, r.month, r.day), int64(MinDays)), int64(MaxMicros/MicrosPerDay)))
		}
		local := Micros(day)*MicrosPerDay + Micros(r.clock())
		r.offset = int((local - Micros(local.In(zone))) / MicrosPerSecond)
	}
	return ZonedClock{r.clock(), r.offset}.Checked()
}

func fitZonedClock(t Type, text string) (string, error) {
	if t.Mod < 0 {
		return text, nil
	}
	z, err := ParseZonedClock(text, nil)
	z.Clock = Clock(roundMicros(int64(z.Clock), t.Mod))
	return z.String(), err
}

// Checked fails for an offset that the type's text cannot have.
func (z ZonedClock) Checked() (ZonedClock, error) {
	const limit = 16 * 3600
	if z.Offset <= -limit || z.Offset >= limit {
		return z, pgerr.New(pgerr.InvalidTimeZoneDisplacement, "time zone displacement out of range")
	}
	return z, nil
}

func (r *binaryReader) zonedClock() (ZonedClock, error) {
	micros, west := r.uint(8), r.int32()
	if micros > MicrosPerDay {
		return ZonedClock{}, errRange("time")
	}
	return ZonedClock{Clock(micros), -int(west)}.Checked()
}

func appendZonedClockBinary(dst []byte, z ZonedClock) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(z.Clock)), uint32(-z.Offset))
}
