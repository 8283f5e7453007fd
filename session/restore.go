package session

import (
	"context"

	"github.com/lakegate/lakegate/ddl"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// restore is lake_restore. Like TRUNCATE, it waits for those who are writing the rows, and keeps others out until the commit.
func (s *Session) restore(ctx context.Context, args []types.Value) error {
	names, err := tableNames(args[0])
	if err != nil {
		return err
	}
	for ; ; s.view = nil {
		rewriter, err := s.rewriter(ctx)
		if err != nil {
			return err
		}
		all, err := rewriter.Restorations(names, args[1])
		if err != nil {
			return err
		}
		if err := s.revive(ctx, rewriter, all); err != nil {
			return err
		}
		planned, err := rewriter.Restore(all)
		if err != nil {
			return err
		}
		var held []*plan.TableRead
		for _, step := range planned.Steps {
			held = append(held, &plan.TableRead{Table: step.(*plan.Write).Table, Scope: step.(*plan.Write).Scope})
		}
		waited, err := s.txn.lake.Hold(ctx, held)
		if err == nil && !waited {
			_, _, err = s.txn.lake.Execute(funcs.WithEnv(ctx, rewriter.Env), planned)
		}
		if err != nil || !waited {
			return err
		}
	}
}

// tableNames reads a name, or an array of them.
func tableNames(arg types.Value) (names []string, err error) {
	list, isArray := arg.([]types.Value)
	if !isArray {
		list = []types.Value{arg}
	}
	for _, item := range list {
		name, isText := item.(string)
		if !isText {
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "the name of a table must not be null")
		}
		names = append(names, name)
	}
	return names, nil
}

// revive defines the tables that have been dropped, and lets the rewriter see them. Only an admin can have named one.
func (s *Session) revive(ctx context.Context, rewriter *rewrite.Rewriter, all []rewrite.Restoration) error {
	var dropped []ddl.Dropped
	for _, r := range all {
		if r.Into != nil {
			continue
		}
		// Unlike those of the restoration, these catalogs have the grants of their time.
		then, err := s.txn.lake.CatalogAt(ctx, r.From.Snapshot)
		if err != nil {
			return err
		}
		last, err := s.txn.lake.CatalogAt(ctx, r.Last.Snapshot)
		if err != nil {
			return err
		}
		dropped = append(dropped, ddl.Dropped{Table: then.Relation(r.From.Table.OID), Then: then, Last: last})
	}
	if len(dropped) == 0 {
		return nil
	}
	access := *rewriter.Env.Access
	changed, err := ddl.Revive(s.definitionEnv(rewriter), dropped)
	if err != nil {
		return err
	}
	if err := s.stageCatalog(access.Catalog, changed); err != nil {
		return err
	}
	access.Catalog = changed
	rewriter.Env = s.newView(&access)
	for i, r := range all {
		if r.Into == nil {
			all[i].Into = changed.Incarnation(r.From.Table)
		}
	}
	return nil
}
