package rewrite

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/plan"
)

// Fed plans a statement that may read an input. Like a COPY, it is where lineage ends.
func (r *Rewriter) Fed(tree *pg.Node, input *plan.Supplied) (*plan.Statement, error) {
	binder := r.binder()
	binder.Supplied = input
	statement, err := binder.Statement(tree)
	if err != nil {
		return nil, err
	}
	return r.plan(statement, r.Env.Access.Scope)
}
