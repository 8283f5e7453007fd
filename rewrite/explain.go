package rewrite

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/rewrite/explain"
)

// Explain describes what Statement plans, after the same checks. verb is the statement's first keyword.
func (r *Rewriter) Explain(tree *pg.Node, verb string, outlook func(*plan.TableRead) (plan.Outlook, error)) (*explain.Node, error) {
	statement, err := r.binder().Statement(tree)
	if err != nil {
		return nil, err
	}
	if _, err := r.plan(statement, r.Env.Access.Scope); err != nil {
		return nil, err
	}
	return explain.Statement(statement, verb, r.Env, outlook)
}
