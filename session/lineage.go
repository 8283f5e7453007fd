package session

import (
	"context"
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lineage"
	"github.com/lakegate/lakegate/rewrite"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/tenant"
)

// answerLineage is a lake.Answer. The reader is the statement's own, which ctx carries.
func (s *Session) answerLineage(ctx context.Context, function string, args []types.Value) (*plan.Query, func(), error) {
	reader := lineage.Reader{Lake: s.config.Lake, Txn: s.txn.lake, Env: funcs.EnvOf(ctx), Cache: &s.config.Registry.answers}
	return reader.Answer(ctx, function, args)
}

// capturer returns the body of lineage_capture, which is a CREATE TEMPORARY TABLE AS that even a read-only transaction may run.
func (s *Session) capturer(ctx context.Context) func(string) (string, error) {
	return func(text string) (name string, err error) {
		defer func() { err = withoutPosition(err) }()
		trees, err := rewrite.Parse(text)
		if err != nil {
			return "", err
		}
		if len(trees) != 1 || trees[0].GetSelectStmt() == nil {
			return "", pgerr.New(pgerr.InvalidParameterValue, "%s takes one SELECT", funcs.LineageCapture)
		}
		// The calling statement keeps its view, which lacks any table that it has captured already.
		calling := s.view
		defer func() { s.view = calling }()
		access := *calling.Access
		access.Catalog = access.Catalog.With(s.txn.lake.Catalog().Temporaries()...)
		s.view = new(*calling)
		s.view.Access = &access
		for n := 1; name == ""; n++ {
			if taken, _ := access.FindRelation(tenant.TempAlias, fmt.Sprint("lineage_capture_", n)); taken == nil {
				name = fmt.Sprint("lineage_capture_", n)
			}
		}
		into := &pg.IntoClause{Rel: &pg.RangeVar{Relname: name, Relpersistence: "t", Inh: true, Location: -1}}
		_, err = s.createTableAs(funcs.LineageCapture, trees[0], into, false).run(ctx, &portal{})
		return tenant.TempAlias + "." + name, err
	}
}

// withoutPosition keeps an error in a string's SQL from pointing into the statement's text.
func withoutPosition(err error) error {
	if err == nil {
		return nil
	}
	unplaced := *pgerr.From(err)
	unplaced.Position = 0
	return &unplaced
}
