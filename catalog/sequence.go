package catalog

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// Sequence holds a sequence's options. How far it has got is outside transactions, and so not in the model.
type Sequence struct {
	Type      OID   `json:"type"`
	Start     int64 `json:"start"`
	Increment int64 `json:"increment"`
	Min       int64 `json:"min"`
	Max       int64 `json:"max"`
	Cache     int64 `json:"cache"`
	Cycle     bool  `json:"cycle,omitempty"`
	// Counter is a random name for the sequence's progress, which begins at First. A restart takes a new name.
	Counter string `json:"counter"`
	First   int64  `json:"first"`
	// Table and Column, a number, name the column that owns the sequence, if one does.
	Table  OID   `json:"table,omitempty"`
	Column int16 `json:"column,omitempty"`
}

// Progress is how far a sequence has got. Unless Called is set, Last is also its next value.
type Progress struct {
	Last   int64 `json:"last"`
	Called bool  `json:"called,omitempty"`
}

// Advance moves on by count values, or by fewer where the sequence reaches its bound. It goes round
// only with its first step, and says how many steps it took, which is 0 if the sequence is used up.
func (s *Sequence) Advance(from Progress, count int64) (to Progress, taken int64) {
	if !from.Called {
		from.Called, taken = true, 1
	}
	// Unsigned arithmetic spans the distance between any two values.
	room, stride, origin := uint64(max(s.Max, from.Last))-uint64(from.Last), uint64(s.Increment), s.Min
	if s.Increment < 0 {
		room, stride, origin = uint64(from.Last)-uint64(min(s.Min, from.Last)), -stride, s.Max
	}
	steps := int64(min(room/stride, uint64(count-taken)))
	if taken+steps == 0 && s.Cycle {
		return s.Advance(Progress{Last: origin}, count)
	}
	from.Last += steps * s.Increment
	return from, taken + steps
}

// Length is about how many values the sequence has, up to the largest bigint.
func (s *Sequence) Length() int64 {
	stride := uint64(max(s.Increment, -s.Increment))
	return int64(min((uint64(s.Max)-uint64(s.Min))/stride, math.MaxInt64))
}

// Exhausted is the error for a sequence that has no next value.
func (r *Relation) Exhausted() error {
	bound, limit := "maximum", r.Sequence.Max
	if r.Sequence.Increment < 0 {
		bound, limit = "minimum", r.Sequence.Min
	}
	return pgerr.New(pgerr.SequenceGeneratorLimitExceeded, `nextval: reached %s value of sequence "%s" (%d)`, bound, r.Name, limit)
}

// drawing matches a call of nextval in a stored default, where a sequence goes by its OID.
var drawing = regexp.MustCompile(`nextval\('(\d+)'::regclass\)`)

// SpellDefault returns the column's default, as pg_attrdef has it, with each sequence under the name that it is given.
func (c Column) SpellDefault(name func(OID) string) string {
	call := func(sequence OID) string {
		return "nextval('" + strings.ReplaceAll(name(sequence), "'", "''") + "'::regclass)"
	}
	if c.Sequence != 0 {
		return call(c.Sequence)
	}
	return drawing.ReplaceAllStringFunc(c.Default, func(found string) string {
		oid, _ := strconv.ParseUint(drawing.FindStringSubmatch(found)[1], 10, 32)
		return call(OID(oid))
	})
}

// Sequences lists those that the column's default draws on.
func (c Column) Sequences() (oids []OID) {
	if c.Sequence != 0 || strings.Contains(c.Default, "nextval") {
		c.SpellDefault(func(oid OID) string {
			oids = append(oids, oid)
			return ""
		})
	}
	return oids
}
