package session

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/rowenc"
	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/rewrite"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// queryKind describes a statement that the rewriter plans whole. For any other the verb is "".
func queryKind(tree *pg.Node) (verb string, hasRows bool) {
	switch node := tree.Node.(type) {
	case *pg.Node_SelectStmt:
		return "SELECT", true
	case *pg.Node_InsertStmt:
		return "INSERT", len(node.InsertStmt.ReturningList) > 0
	case *pg.Node_UpdateStmt:
		return "UPDATE", len(node.UpdateStmt.ReturningList) > 0
	case *pg.Node_DeleteStmt:
		return "DELETE", len(node.DeleteStmt.ReturningList) > 0
	case *pg.Node_MergeStmt:
		return "MERGE", len(node.MergeStmt.ReturningList) > 0
	}
	return "", false
}

// query is SELECT, INSERT, UPDATE, DELETE or MERGE.
func (s *Session) query(tree *pg.Node) *command {
	verb, hasRows := queryKind(tree)
	return &command{bound: tree, hasRows: hasRows, repeatable: true, run: func(ctx context.Context, p *portal) (string, error) {
		rewriter, err := s.planner(ctx, p)
		if err != nil {
			return "", err
		}
		planned, columns, err := rewriter.Statement(tree)
		if err != nil {
			return "", err
		}
		if p.simple {
			p.shape = Shape{HasRows: hasRows, Columns: columns, Binary: make([]bool, len(columns))}
		} else if hasRows && !sameTypes(columns, p.shape.Columns) {
			return "", errResultChanged
		}
		env := rewriter.Env
		p.tenant, p.scoped = env.Access.Acting(), hasRows && touchesTables(planned)
		var recording *recording
		if len(planned.Steps) == 0 {
			rows, known := s.txn.lake.Known(ctx, planned.Result)
			if !known {
				rows, known, recording = s.recall(env, planned.Result)
			}
			if known {
				p.rows = &knownRows{verb: verb, encoder: valueEncoder{shape: p.shape, style: env.Style}, rows: rows}
				return "", nil
			}
		}
		count, result, err := s.runPlan(ctx, recording.watching(env), verb, planned)
		if err != nil || !hasRows {
			return countTag(verb, count), err
		}
		encoder := rowenc.DataRows(planned.Result.Columns, p.shape.Binary, env.Style)
		p.rows = &engineRows{verb: verb, encoder: encoder, result: result, recording: recording}
		return "", nil
	}}
}

func touchesTables(planned *plan.Statement) bool {
	return len(planned.Steps) > 0 || len(planned.Result.Reads) > 0
}

// runPlan hands a statement to the lake. Only one that touches no table may change the tenant.
func (s *Session) runPlan(ctx context.Context, view *funcs.Env, verb string, planned *plan.Statement) (count int64, result *lake.Result, err error) {
	if !touchesTables(planned) {
		free := *view
		free.Settings = statementSettings{settings: s.settings, catalog: view.Access.Catalog}
		view = &free
	}
	ctx = funcs.WithEnv(ctx, view)
	if len(planned.Steps) == 0 {
		result, err = s.txn.lake.Query(ctx, planned.Result)
		return 0, result, err
	}
	if err := s.requireWritable(lastingWrite(verb, planned)); err != nil {
		return 0, nil, err
	}
	return s.txn.lake.Execute(ctx, planned)
}

// stageRows runs the one write of a COPY or a definition.
func (s *Session) stageRows(ctx context.Context, rewriter *rewrite.Rewriter, write *plan.Write) (int64, error) {
	count, _, err := s.txn.lake.Execute(funcs.WithEnv(ctx, rewriter.Env), &plan.Statement{Steps: []plan.Step{write}})
	return count, err
}

var lockNames = [...]string{
	plan.ForKeyShare: "KEY SHARE", plan.ForShare: "SHARE", plan.ForNoKeyUpdate: "NO KEY UPDATE", plan.ForUpdate: "UPDATE",
}

// lastingWrite names a statement that changes or locks rows of a table that is not temporary, or returns "".
func lastingWrite(verb string, planned *plan.Statement) string {
	for _, step := range planned.Steps {
		switch step := step.(type) {
		case *plan.Write:
			if !step.Table.Temporary() {
				return verb
			}
		case *plan.Lock:
			for _, target := range step.Targets {
				switch {
				case target.Read.Table.Temporary():
				case verb == "SELECT":
					return "SELECT FOR " + lockNames[target.Strength]
				default:
					return verb
				}
			}
		}
	}
	return ""
}

// requireWritable refuses the named statement in a read-only transaction. It lets "" pass.
func (s *Session) requireWritable(name string) error {
	switch {
	case name == "":
	case s.settings.mode(readOnlySetting) == "on":
		return pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", name)
	case s.inThePast():
		return pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute %s while the session reads the past", name).WithHint("Use RESET %s.", asOfSetting)
	}
	return nil
}
