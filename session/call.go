package session

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// procedure is the body of one that CALL runs. Package bind has its signatures, and no argument is NULL.
// It checks the caller's rights. One that a rollback does not undo calls s.txn.requireAlone.
type procedure func(s *Session, ctx context.Context, args []types.Value) error

var procedures = map[string]procedure{
	"lake_restore":      (*Session).restore,
	"lake_erase_tenant": (*Session).eraseTenant,
	"lake_expire":       (*Session).expire,
}

// call is CALL.
func (s *Session) call(tree *pg.Node) *command {
	const tag = "CALL"
	return &command{bound: tree, writes: tag, repeatable: true, run: func(ctx context.Context, p *portal) (string, error) {
		rewriter, err := s.planner(ctx, p)
		if err != nil {
			return "", err
		}
		query, _, err := rewriter.Select(tree)
		if err != nil {
			return "", err
		}
		row, err := rewriter.Evaluate(query)
		if err != nil {
			return "", err
		}
		name := row[0].(string)
		if i := slices.IndexFunc(row, func(v types.Value) bool { return v == nil }); i >= 0 {
			return "", pgerr.New(pgerr.NullValueNotAllowed, "argument %d of %s must not be null", i, name)
		}
		return tag, procedures[name](s, ctx, row[1:])
	}}
}
