package main

import (
	"fmt"
	"os"
	"time"
)

// A score compares the gateway with a baseline on one kind of work.
type score struct {
	Work, Ours, Baseline, Theirs string
	// Speedup is how many times as fast the gateway is. Target is the least that it should be, or 0.
	Speedup, Target float64
}

// Met reports whether the target holds.
func (s score) Met() bool { return s.Speedup >= s.Target }

// Ratio spells the speedup.
func (s score) Ratio() string { return ratio(s.Speedup) }

func ratio(speedup float64) string {
	if speedup < 1 {
		return fmt.Sprintf("%.2fx slower", 1/speedup)
	}
	return fmt.Sprintf("%.2fx", speedup)
}

// A scorecard collects the scores of all workloads.
type scorecard []score

func (r *run) scoreTime(work string, ours time.Duration, baseline string, theirs time.Duration, target float64) {
	spell := func(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
	if max(ours, theirs) > 10*time.Millisecond && min(ours, theirs) > time.Millisecond {
		spell = func(d time.Duration) string { return fmt.Sprintf("%.0f ms", d.Seconds()*1000) }
	}
	*r.scores = append(*r.scores, score{work, spell(ours), baseline, spell(theirs), float64(theirs) / float64(ours), target})
}

func (r *run) scoreRate(work string, ours float64, baseline string, theirs, target float64) {
	*r.scores = append(*r.scores, score{work, fmt.Sprintf("%.0f/s", ours), baseline, fmt.Sprintf("%.0f/s", theirs), ours / theirs, target})
}

// report prints the scores, and draws them if it is given a path.
func (c scorecard) report(chart string) error {
	if len(c) == 0 {
		return nil
	}
	table := [][]string{{"work", "gateway", "baseline", "", "ratio", "target", ""}}
	for _, s := range c {
		row := []string{s.Work, s.Ours, s.Baseline, s.Theirs, s.Ratio(), "", ""}
		if s.Target > 0 {
			row[5] = ratio(s.Target)
		}
		if !s.Met() {
			row[6] = "MISSED"
		}
		table = append(table, row)
	}
	fmt.Println()
	if err := printTable(table); err != nil || chart == "" {
		return err
	}
	drawing, err := c.draw()
	if err != nil {
		return err
	}
	return os.WriteFile(chart, drawing, 0o644)
}
