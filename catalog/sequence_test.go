package catalog

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestABlockEndsWhereItsStepsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		s := Sequence{Min: -r.Int64N(20), Max: 1 + r.Int64N(20), Increment: (1 + r.Int64N(5)) * (1 - 2*r.Int64N(2)), Cycle: r.IntN(2) == 0}
		from := Progress{Last: s.Min + r.Int64N(s.Max-s.Min+1), Called: r.IntN(2) == 0}
		end, count := s.Advance(from, 1+r.Int64N(10))
		at := from
		for step := range count {
			next, taken := s.Advance(at, 1)
			if taken != 1 || next.Last < s.Min || next.Last > s.Max || step > 0 && next.Last != at.Last+s.Increment {
				t.Fatalf("%+v went from %+v to %+v", s, at, next)
			}
			at = next
		}
		if at != end {
			t.Fatalf("%+v: %d steps from %+v end at %+v, and their block at %+v", s, count, from, at, end)
		}
	}
}

func TestASequenceSpansAllBigints(t *testing.T) {
	s := Sequence{Min: math.MinInt64, Max: math.MaxInt64, Increment: math.MaxInt64}
	if end, count := s.Advance(Progress{Last: s.Min}, 10); end.Last != math.MaxInt64-1 || count != 3 {
		t.Errorf("%d steps end at %+v", count, end)
	}
}
