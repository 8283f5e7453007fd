package rewrite

import (
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bind"
)

// Restoration is a table whose rows are to be made what they were.
type Restoration = bind.Restoration

// Restorations resolves the arguments of lake_restore. point is a snapshot's id or a time.
func (r *Rewriter) Restorations(names []string, point types.Value) ([]Restoration, error) {
	return r.binder().Restorations(names, point)
}

// Restore plans a write for each table, which must exist. Foreign keys do not react, and must hold afterwards.
func (r *Rewriter) Restore(all []Restoration) (*plan.Statement, error) {
	statement, err := r.binder().Restore(all)
	if err != nil {
		return nil, err
	}
	planned, err := r.plan(statement, r.Env.Access.Scope)
	if err == nil {
		planned.React = nil
	}
	return planned, err
}
