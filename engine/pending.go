package engine

// #include <unistd.h>
import "C"

import (
	"time"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// A thread with no task waits for the others for spin, and then in naps of a sixteenth of the wait so far, up to longestNap.
const (
	spin       = 50 * time.Microsecond
	napShare   = 16
	longestNap = 2 * time.Millisecond
)

// execute prepares a statement and works on it until it has a result. DuckDB's own loop would
// spin for as long as a worker has the statement's only task, and so take a whole core from others.
func (s *Stream) execute(sql string, begin func(duckdb.PreparedStatement, *duckdb.PendingResult) duckdb.State) error {
	if err := s.checkSingle(sql); err != nil {
		return err
	}
	if duckdb.Prepare(s.statement.conn.raw, sql, &s.prepared) != duckdb.StateSuccess {
		return s.statement.failure(duckdb.PrepareError(s.prepared))
	}
	s.statement.planned()
	var pending duckdb.PendingResult
	defer duckdb.DestroyPending(&pending)
	if begin(s.prepared, &pending) != duckdb.StateSuccess || !await(pending) {
		return s.statement.failure(duckdb.PendingError(pending))
	}
	if duckdb.ExecutePending(pending, &s.result) != duckdb.StateSuccess {
		return s.statement.failure(duckdb.ResultError(&s.result))
	}
	return nil
}

func await(pending duckdb.PendingResult) (succeeded bool) {
	for worked := time.Now(); ; {
		switch duckdb.PendingExecuteTask(pending) {
		case duckdb.PendingStateResultReady:
			return true
		case duckdb.PendingStateError:
			return false
		case duckdb.PendingStateResultNotReady:
			worked = time.Now()
		default:
			if waited := time.Since(worked); waited > spin {
				C.usleep(C.useconds_t(min(waited/napShare, longestNap).Microseconds())) // Go's timers are too coarse
			}
		}
	}
}
