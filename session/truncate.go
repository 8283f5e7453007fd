package session

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/ddl"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/rewrite"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/rewrite/system"
	"github.com/lakegate/lakegate/tenant"
)

// truncate removes the rows that are in the session's scope, so a tenant empties only its own part of a table.
func (s *Session) truncate(statement *pg.TruncateStmt) *command {
	const tag = "TRUNCATE TABLE"
	return &command{writes: tag, repeatable: true, run: func(ctx context.Context, _ *portal) (string, error) {
		view, err := s.currentView(ctx)
		if err != nil {
			return "", err
		}
		emptied := truncation{access: view.Access}
		for _, name := range statement.Relations {
			table, err := findTable(view.Access, name.GetRangeVar())
			if err == nil {
				err = emptied.add(table)
			}
			if err != nil {
				return "", err
			}
		}
		if err := emptied.addReferrers(statement.Behavior == pg.DropBehavior_DROP_CASCADE, s.notice); err != nil {
			return "", err
		}
		if statement.RestartSeqs {
			if err := s.restartIdentity(view, emptied.parts); err != nil {
				return "", err
			}
		}
		return tag, s.txn.lake.Truncate(funcs.WithEnv(ctx, view), emptied.parts)
	}}
}

func (s *Session) restartIdentity(view *funcs.Env, parts []*plan.TableRead) error {
	tables := make([]*catalog.Relation, len(parts))
	for i, part := range parts {
		tables[i] = part.Table
	}
	changed, err := ddl.RestartIdentity(s.definitionEnv(&rewrite.Rewriter{Env: view}), tables)
	if err != nil {
		return err
	}
	return s.stageCatalog(view.Access.Catalog, changed)
}

// findTable resolves a name that must be a relation's.
func findTable(access *tenant.Access, name *pg.RangeVar) (*catalog.Relation, error) {
	relation, err := system.FindRelation(access, name.Schemaname, name.Relname)
	switch {
	case relation != nil || err != nil:
		return relation, err
	case name.Schemaname == "":
		return nil, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, name.Relname)
	}
	return nil, pgerr.New(pgerr.UndefinedTable, `relation "%s.%s" does not exist`, name.Schemaname, name.Relname)
}

// truncation collects what a TRUNCATE empties.
type truncation struct {
	access *tenant.Access
	parts  []*plan.TableRead
}

func (t *truncation) has(table catalog.OID) bool {
	return slices.ContainsFunc(t.parts, func(part *plan.TableRead) bool { return part.Table.OID == table })
}

func (t *truncation) add(table *catalog.Relation) error {
	if table.Kind != catalog.KindTable && table.Kind != catalog.KindSystem || table.Materialized() {
		return pgerr.New(pgerr.WrongObjectType, `"%s" is not a table`, table.Name)
	}
	if err := t.access.Require(t.access.Role.OID, table, catalog.Truncate); err != nil || t.has(table.OID) {
		return err
	}
	scope, err := t.access.Scope(table, true)
	t.parts = append(t.parts, &plan.TableRead{Table: table, Scope: scope})
	return err
}

// addReferrers adds, or without CASCADE refuses, the tables whose foreign keys point
// to those that are emptied. It names none that the session cannot see; the lake checks those.
func (t *truncation) addReferrers(cascade bool, notice func(*pgerr.Error)) error {
	relations := t.access.Catalog.Relations()
	for i := 0; i < len(t.parts); i++ {
		target := t.parts[i].Table
		refers := func(c catalog.Constraint) bool { return c.References != nil && c.References.Table == target.OID }
		for _, table := range relations {
			if !slices.ContainsFunc(table.Constraints, refers) || t.has(table.OID) || !t.access.Sees(table) {
				continue
			}
			if !cascade {
				return pgerr.New(pgerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
					WithDetail(`Table "%s" references "%s".`, table.Name, target.Name).
					WithHint(`Truncate table "%s" at the same time, or use TRUNCATE ... CASCADE.`, table.Name)
			}
			notice(pgerr.New(pgerr.SuccessfulCompletion, `truncate cascades to table "%s"`, table.Name))
			if err := t.add(table); err != nil {
				return err
			}
		}
	}
	return nil
}
