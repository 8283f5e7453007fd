package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

func (r *run) tpchSuite() *suite {
	b := tpch.New(r, r.Scale)
	s := &suite{run: r, queries: b.Varied, answers: map[string][][]string{}}
	s.data = dataset{name: "tpch", tables: b.Tables, fill: func(admin wireClient) { r.check(b.Fill(context.Background(), admin.conn)) }}
	for i, answer := range b.Answers {
		s.answers[b.Queries[i]] = answer
	}
	return s
}

func measureTPCH(r *run) {
	s, work := r.tpchSuite(), fmt.Sprintf("TPC-H SF%g", r.Scale)
	lake := r.loadedLake(s.data)
	ours, _ := s.gateway(lake)
	theirs := s.plainDuckDB(lake)
	r.scoreTime(work, ours.warm, "DuckDB", theirs.warm, 2)
	s.otherServers(work, ours.warm, 8)
	r.scoreTime(work+", first run", ours.first, "DuckDB's first", theirs.first, 1/1.2)
	s.report()
}

func measureRemoteTPCH(r *run) {
	r.Lake, r.latency = "postgres-s3", 20*time.Millisecond
	s, work := r.tpchSuite(), fmt.Sprintf("TPC-H SF%g, S3 + 20 ms", r.Scale)
	lake := r.loadedLake(s.data)
	ours, _ := s.gateway(lake)
	theirs := s.plainDuckDB(lake)
	r.scoreTime(work, ours.warm, "DuckDB", theirs.warm, 2)
	r.scoreTime(work+", first run", ours.first, "DuckDB's first", theirs.first, 1/1.2)
	s.report()
}

// measureLargeTPCH compares ten times the data, under a memory limit, with the gateway's own time.
func measureLargeTPCH(r *run) {
	const growth, limit = 10, 4e9
	small, large := *r, *r
	small.dir, large.Scale = filepath.Join(r.dir, "small"), growth*r.Scale
	r.check(os.MkdirAll(small.dir, 0o755))

	base := small.tpchSuite()
	before, _ := base.gateway(small.loadedLake(base.data))
	s := large.tpchSuite()
	lake := large.loadedLake(s.data)
	ours, memory := s.gateway(lake, "--memory-limit", fmt.Sprint(int64(limit)))
	theirs := s.plainDuckDB(lake)
	work := fmt.Sprintf("TPC-H SF%g in 4 GB", large.Scale)
	r.scoreTime(work, ours.warm, fmt.Sprintf("own SF%g", r.Scale), before.warm, 1.0/12)
	r.scoreTime(work, ours.warm, "DuckDB, no limit", theirs.warm, 0)
	s.report()
	r.reportSize("peak memory", memory, limit)
}
