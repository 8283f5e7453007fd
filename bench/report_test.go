package main

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSeriesTable(t *testing.T) {
	const ms = time.Millisecond
	got := seriesTable([]series{
		{"gateway", []time.Duration{median([]time.Duration{3 * ms, 1 * ms}), median([]time.Duration{9 * ms, 1 * ms, 8 * ms})}},
		{"other", []time.Duration{1 * ms, 100 * ms}},
	})
	want := [][]string{
		{"ms", "gateway", "other"},
		{"Q1", "2.0", "1.0"},
		{"Q2", "8.0", "100.0"},
		{"total", "10.0", "101.0"},
		{"geometric mean", "4.0", "10.0"},
		{"over the gateway's", "1.00x", "2.50x"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
