package main

import (
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// An operation is the nth of all, done by one of several clients.
type operation func(client int, n int64) error

// throughput warms a system up, and then measures it. count is of all operations. Any failure ends the run.
func (r *run) throughput(clients int, next operation) (count int64, perSecond float64) {
	var begun atomic.Int64
	r.repeat(clients, next, &begun, r.Duration/2)
	warm := begun.Load()
	took := timed(func() { r.repeat(clients, next, &begun, r.Duration) })
	return begun.Load(), float64(begun.Load()-warm) / took.Seconds()
}

func (r *run) repeat(clients int, next operation, begun *atomic.Int64, duration time.Duration) {
	var running errgroup.Group
	start := time.Now()
	for client := range clients {
		running.Go(func() (err error) {
			for err == nil && time.Since(start) < duration {
				err = next(client, begun.Add(1))
			}
			return err
		})
	}
	r.check(running.Wait())
}
