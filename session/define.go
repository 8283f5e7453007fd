package session

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/ddl"
	"github.com/lakegate/lakegate/rewrite"
)

// define runs a statement that changes only the catalog.
func (s *Session) define(tag string, tree *pg.Node) *command {
	return &command{writes: tag, repeatable: true, run: func(ctx context.Context, _ *portal) (string, error) {
		rewriter, err := s.rewriter(ctx)
		if err != nil {
			return "", err
		}
		changed, err := ddl.Apply(s.definitionEnv(rewriter), tree)
		if err != nil {
			return "", err
		}
		return tag, s.stageCatalog(rewriter.Env.Access.Catalog, changed)
	}}
}

func (s *Session) createTableAs(name string, tree *pg.Node, into *pg.IntoClause, ifNotExists bool) *command {
	return &command{bound: tree, writes: name, repeatable: true, run: func(ctx context.Context, p *portal) (string, error) {
		rewriter, err := s.planner(ctx, p)
		if err != nil {
			return "", err
		}
		query, columns, err := rewriter.Select(tree)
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
		write, err := rewriter.Fill(table, query)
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
