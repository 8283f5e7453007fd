package session

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/ddl"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/rewrite"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// define runs a statement of package ddl.
func (s *Session) define(tag string, tree *pg.Node) *command {
	return &command{writes: tag, repeatable: true, run: func(ctx context.Context, _ *portal) (string, error) {
		if ddl.IsConcurrent(tree) {
			if err := s.txn.requireAlone(tag + " CONCURRENTLY"); err != nil {
				return "", err
			}
		}
		rewriter, definition, err := s.planDefinition(ctx, tree)
		if err != nil {
			return "", err
		}
		seen := rewriter.Env.Access.Catalog
		for _, step := range definition.Steps {
			if err := s.stageCatalog(seen, step.Catalog); err != nil {
				return "", err
			}
			if err := s.runStep(ctx, rewriter, step); err != nil {
				return "", err
			}
			seen = step.Catalog
		}
		return tag, s.stageCatalog(seen, definition.Catalog)
	}}
}

// planDefinition starts again whenever it has had to wait for a table, which may have changed meanwhile.
func (s *Session) planDefinition(ctx context.Context, tree *pg.Node) (*rewrite.Rewriter, *ddl.Definition, error) {
	for {
		rewriter, err := s.rewriter(ctx)
		if err != nil {
			return nil, nil, err
		}
		var notices []*pgerr.Error
		env := s.definitionEnv(rewriter)
		env.Notice = func(notice *pgerr.Error) { notices = append(notices, notice) }
		definition, err := ddl.Apply(env, tree)
		stale := false
		if err == nil {
			stale, err = s.txn.lake.Hold(ctx, definition.Holds)
		}
		if !stale || err != nil {
			for _, notice := range notices {
				s.notice(notice)
			}
			return rewriter, definition, err
		}
		s.view = nil
	}
}

func (s *Session) runStep(ctx context.Context, rewriter *rewrite.Rewriter, step ddl.Step) error {
	// Functions see the statement's objects, with the session's own rights.
	access := *rewriter.Env.Access
	access.Catalog = step.Catalog
	ctx = funcs.WithEnv(ctx, s.newView(&access))
	if step.Write != nil {
		_, _, err := s.txn.lake.Execute(ctx, &plan.Statement{Steps: []plan.Step{step.Write}})
		return err
	}
	result, err := s.txn.lake.Query(ctx, step.Query)
	if err != nil {
		return err
	}
	defer result.Close()
	chunk, err := result.Next()
	if chunk == nil || chunk.Len == 0 {
		return err
	}
	return step.Refuse(chunk.AppendRow(nil, 0))
}

// dropTemporary drops the temporary relations that doomed picks. The transaction must have a snapshot.
func (s *Session) dropTemporary(doomed func(*catalog.Relation) bool) error {
	own := s.txn.lake.Catalog()
	if next := ddl.DropTemporary(own, doomed); next != own {
		return s.txn.lake.SetCatalog(next)
	}
	return nil
}

func (s *Session) createTableAs(name string, tree *pg.Node, into *pg.IntoClause, ifNotExists bool) *command {
	return &command{bound: tree, writes: name, repeatable: true, run: func(ctx context.Context, p *portal) (string, error) {
		rewriter, err := s.planner(ctx, p)
		if err != nil {
			return "", err
		}
		fill, columns, err := rewriter.Source(tree)
		if err != nil {
			return "", err
		}
		changed, table, err := ddl.CreateTableAs(s.definitionEnv(rewriter), into, ifNotExists, columns)
		if err != nil || table == nil {
			return name, err
		}
		if err := s.stageCatalog(rewriter.Env.Access.Catalog, changed); err != nil || into.SkipData {
			return name, err
		}
		// The snapshot stays where the query was planned.
		access := *rewriter.Env.Access
		access.Catalog = changed
		rewriter.Env = s.newView(&access)
		write, err := fill(rewriter.Env, table)
		if err != nil {
			return "", err
		}
		count, err := s.stageRows(ctx, rewriter, write)
		return countTag("SELECT", count), err
	}}
}

// splitInto returns a SELECT INTO without its INTO clause, and that clause. For another SELECT both are nil.
func splitInto(tree *pg.Node) (*pg.Node, *pg.IntoClause) {
	into := leftmost(tree).IntoClause
	if into == nil {
		return nil, nil
	}
	query := proto.CloneOf(tree)
	leftmost(query).IntoClause = nil
	return query, into
}

func leftmost(tree *pg.Node) *pg.SelectStmt {
	query := tree.GetSelectStmt()
	for query.Larg != nil {
		query = query.Larg
	}
	return query
}

func (s *Session) definitionEnv(rewriter *rewrite.Rewriter) *ddl.Env {
	return &ddl.Env{
		Rewriter:     rewriter,
		NewOID:       s.txn.lake.NewOID,
		CanReshape:   s.txn.lake.CanReshape,
		TenantColumn: s.config.Lake.TenantColumn(),
		CheckSetting: s.checkRoleSetting,
		Notice:       s.notice,
	}
}

// stageCatalog stages the changes that lead from seen, the catalog of a statement's view, to changed.
func (s *Session) stageCatalog(seen, changed *catalog.Catalog) error {
	if own := s.txn.lake.Catalog(); own != seen {
		// The view has newer privileges than the snapshot, and those are not this transaction's changes.
		var err error
		if changed, err = own.Apply(changed.Diff(seen)); err != nil {
			return err
		}
	}
	return s.txn.lake.SetCatalog(changed)
}

// runCommand plans a statement again if a definition that it waited for has overtaken it. Only in READ COMMITTED does a statement move on like that.
func (s *Session) runCommand(ctx context.Context, p *portal) (string, error) {
	var start lake.Savepoint
	if s.txn.lake != nil {
		start = s.txn.lake.Savepoint()
	}
	for command := p.statement.command; ; s.view = nil {
		tag, err := command.run(ctx, p)
		if !command.repeatable || !pgerr.Is(err, pgerr.SerializationFailure) || !s.overtaken() {
			return tag, err
		}
		if err := s.txn.lake.RollbackTo(start); err != nil {
			return "", err
		}
	}
}

func (s *Session) overtaken() bool {
	return s.view != nil && !s.view.AsOf && s.view.Snapshot != s.txn.lake.Snapshot() && s.view.Access.Catalog != s.txn.lake.Catalog()
}
