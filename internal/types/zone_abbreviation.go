package types

import (
	"encoding/binary"
	"math"
	"time"
)

// abbreviationZone has, at each instant, the offset that the abbreviation last stood for. One that its zone never uses stands for the zone.
func (e zoneEntry) abbreviationZone() *time.Location {
	zone, err := time.LoadLocation(e.Zone)
	if e.Zone == "" || err != nil {
		return time.FixedZone(e.Name, *e.Offset)
	}
	var starts, offsets []int32
	for t := time.Unix(math.MinInt32, 0).In(zone); !t.IsZero() && t.Unix() < math.MaxInt32; _, t = t.ZoneBounds() {
		if name, offset := t.Zone(); name == e.Name && (offsets == nil || int32(offset) != offsets[len(offsets)-1]) {
			starts, offsets = append(starts, int32(t.Unix())), append(offsets, int32(offset))
		}
	}
	if offsets == nil {
		return zone
	}
	if zone, err = time.LoadLocationFromTZData(e.Name, zoneFile(e.Name, starts[1:], offsets)); err != nil {
		panic(err)
	}
	return zone
}

// zoneFile spells a zone in the TZif format, which is Go's only way to make one. Each change goes to the next offset.
func zoneFile(name string, changes, offsets []int32) []byte {
	file := append([]byte("TZif"), make([]byte, 16)...)
	for _, n := range append([]int32{0, 0, 0, int32(len(changes)), int32(len(offsets)), int32(len(name) + 1)}, changes...) {
		file = binary.BigEndian.AppendUint32(file, uint32(n))
	}
	for i := range changes {
		file = append(file, byte(i+1))
	}
	for _, offset := range offsets {
		file = append(binary.BigEndian.AppendUint32(file, uint32(offset)), 0, 0)
	}
	return append(append(file, name...), 0)
}
