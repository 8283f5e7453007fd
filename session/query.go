package session

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/rowenc"
	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/rewrite"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

func (s *Session) selectRows(tree *pg.Node) *command {
	return &command{bound: tree, hasRows: true, run: func(ctx context.Context, p *portal) (string, error) {
		rewriter, err := s.planner(ctx, p)
		if err != nil {
			return "", err
		}
		query, columns, err := rewriter.Select(tree)
		if err != nil {
			return "", err
		}
		if p.simple {
			p.shape = Shape{HasRows: true, Columns: columns, Binary: make([]bool, len(columns))}
		} else if !sameTypes(columns, p.shape.Columns) {
			return "", errResultChanged
		}
		p.tenant, p.scoped = rewriter.Env.Access.Acting(), len(query.Reads) > 0
		result, err := s.startQuery(ctx, rewriter, query)
		if err != nil {
			return "", err
		}
		encoder := rowenc.DataRows(query.Columns, p.shape.Binary, rewriter.Env.Style)
		p.rows = &engineRows{verb: "SELECT", encoder: encoder, result: result}
		return "", nil
	}}
}

func (s *Session) insert(tree *pg.Node) *command {
	return &command{bound: tree, writes: "INSERT", repeatable: true, run: func(ctx context.Context, p *portal) (string, error) {
		rewriter, err := s.planner(ctx, p)
		if err != nil {
			return "", err
		}
		write, err := rewriter.Insert(tree.GetInsertStmt())
		if err != nil {
			return "", err
		}
		count, err := s.stageRows(ctx, rewriter, write)
		return countTag("INSERT 0", count), err
	}}
}

// startQuery runs a plan. Only one that reads nothing may change the tenant.
func (s *Session) startQuery(ctx context.Context, rewriter *rewrite.Rewriter, query *plan.Query) (*lake.Result, error) {
	env := *rewriter.Env
	if len(query.Reads) == 0 {
		env.Settings = statementSettings{settings: s.settings, role: env.Access.Role}
	}
	return s.txn.lake.Query(funcs.WithEnv(ctx, &env), query)
}

func (s *Session) stageRows(ctx context.Context, rewriter *rewrite.Rewriter, write *plan.Write) (int64, error) {
	count, _, err := s.txn.lake.Execute(funcs.WithEnv(ctx, rewriter.Env), &plan.Statement{Steps: []plan.Step{write}})
	return count, err
}
