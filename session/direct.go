package session

import (
	"context"
	"fmt"

	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/rewrite"
)

// Direct is a transaction that the gateway runs for itself, with no client.
type Direct struct {
	// Txn is for savepoints, offsets and queries in the engine's dialect.
	*lake.Txn
	session *Session
}

// Transact runs work as a role, and commits unless it fails.
func Transact(ctx context.Context, l *lake.Lake, roleName string, work func(*Direct) error) error {
	return asRole(ctx, l, roleName, func(s *Session) error {
		return s.requestStep(func(ctx context.Context) error {
			if _, err := s.currentView(ctx); err != nil {
				return err
			}
			if err := work(&Direct{s.txn.lake, s}); err != nil {
				return err
			}
			return s.commit(ctx)
		})
	})
}

// Run runs one SELECT, INSERT, UPDATE, DELETE or MERGE, and returns all its rows. input may be nil.
func (d *Direct) Run(ctx context.Context, sql string, input *plan.Supplied) ([][]types.Value, error) {
	trees, err := rewrite.Parse(sql)
	if err != nil {
		return nil, err
	}
	if len(trees) != 1 {
		return nil, fmt.Errorf("%d statements were given in place of one", len(trees))
	}
	if d.session.overtaken() {
		d.session.view = nil
	}
	rewriter, err := d.session.rewriter(ctx)
	if err != nil {
		return nil, err
	}
	planned, err := rewriter.Fed(trees[0], input)
	if err != nil {
		return nil, err
	}
	verb, _ := queryKind(trees[0])
	_, result, err := d.session.runPlan(ctx, rewriter.Env, verb, planned)
	if result == nil {
		return nil, err
	}
	return allRows(result)
}

// Ask returns all the rows of a query in the engine's dialect.
func (d *Direct) Ask(ctx context.Context, sql plan.Text, reads ...plan.Read) ([][]types.Value, error) {
	result, err := d.Query(ctx, &plan.Query{SQL: sql, Reads: reads})
	if err != nil {
		return nil, err
	}
	return allRows(result)
}

func allRows(result *lake.Result) (rows [][]types.Value, err error) {
	defer result.Close()
	for {
		chunk, err := result.Next()
		if chunk == nil || err != nil {
			return rows, err
		}
		for row := range chunk.Len {
			rows = append(rows, chunk.AppendRow(nil, row))
		}
	}
}
