package session

import (
	"sync/atomic"

	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// recording stores a result as it is sent, unless that turns out to depend on the moment. A nil one does nothing.
type recording struct {
	rows     *lake.Recording
	fleeting atomic.Bool
}

// recall asks the result cache for a query's rows, and otherwise may return a recording for them.
func (s *Session) recall(env *funcs.Env, query *plan.Query) (rows [][]types.Value, found bool, _ *recording) {
	if s.settings.now().text("lakegate.result_cache") == "off" {
		return nil, false, nil
	}
	rows, found, next := s.txn.lake.Recall(query, env.Identity())
	if next == nil {
		return rows, found, nil
	}
	return nil, false, &recording{rows: next}
}

// watching returns the Env to run the query with.
func (r *recording) watching(env *funcs.Env) *funcs.Env {
	if r == nil {
		return env
	}
	watched, style := *env, *env.Style
	watched.Style, style.Fleeting = &style, &r.fleeting
	return &watched
}

// add takes the next chunk, or nil at the end.
func (r *recording) add(chunk *vector.Chunk) {
	switch {
	case r == nil:
	case chunk != nil:
		r.rows.Add(chunk)
	case !r.fleeting.Load():
		r.rows.Keep()
	}
}
