package main

import (
	"context"
	"fmt"
	"time"

	"github.com/lakegate/lakegate/internal/testenv"
)

// watchMemory samples the gateway's resident memory until peak is called, which gives
// what it was at first and at most. Both are 0 where it cannot be measured.
func (r *run) watchMemory(gateway *testenv.Gateway) (peak func() (before, most int64)) {
	before, _ := gateway.Resident()
	ctx, stop := context.WithCancel(context.Background())
	r.Cleanup(stop)
	result := make(chan int64, 1)
	go func() {
		most := before
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			now, _ := gateway.Resident()
			most = max(most, now)
		}
		result <- most
	}()
	return func() (int64, int64) {
		stop()
		return before, <-result
	}
}

// reportSize prints a measured size beside its budget.
func (r *run) reportSize(what string, bytes, budget int64) {
	verdict := ""
	if bytes > budget {
		verdict = ": MISSED"
	}
	fmt.Printf("\nThe gateway's %s was %s MB, of %s allowed%s.\n", what, megabytes(bytes), megabytes(budget), verdict)
}
