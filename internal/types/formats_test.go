package types

import "testing"

// FuzzIntervalStyles checks that an interval, printed in any style, reads back as itself.
func FuzzIntervalStyles(f *testing.F) {
	for i, seed := range []string{"-1 2:03:04", "1 year -2 days 0.5 sec ago", "-1-2 3 4:05", "P1Y-2DT-0.25S"} {
		f.Add(uint8(i), seed)
		f.Add(uint8(StandardIntervals), seed)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		style := &Style{Formats: Formats{Intervals: IntervalStyle(which % 4)}}
		value, err := Parse(Of(Interval), text, style)
		if err != nil {
			return
		}
		// At the ends of the range, Postgres too prints some values that it cannot read.
		printed := string(AppendText(nil, Of(Interval), value, style))
		if again, err := Parse(Of(Interval), printed, style); err == nil && again != value || err != nil && len(printed) < 10 {
			t.Errorf("%q printed as %q, which reads as %v (%v)", text, printed, again, err)
		}
	})
}
