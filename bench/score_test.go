package main

import (
	"encoding/xml"
	"strings"
	"testing"
	"time"
)

func TestScoresAreJudgedAndDrawn(t *testing.T) {
	r := &run{scores: &scorecard{}}
	r.scoreTime("a <b>", 130*time.Millisecond, "first", 100*time.Millisecond, 1/1.2)
	r.scoreRate("c", 30, "second", 10, 2)
	slow, fast := (*r.scores)[0], (*r.scores)[1]
	if slow.Met() || slow.Ratio() != "1.30x slower" || !fast.Met() || fast.Ratio() != "3.00x" {
		t.Errorf("got %+v", *r.scores)
	}
	drawing, err := r.scores.draw()
	var chart struct {
		Labels []string `xml:"g>text"`
	}
	if err != nil || xml.Unmarshal(drawing, &chart) != nil || strings.Join(chart.Labels, "|") != "a <b> |1.30x slower|c |3.00x" {
		t.Errorf("got %q (%v) from\n%s", chart.Labels, err, drawing)
	}
}
