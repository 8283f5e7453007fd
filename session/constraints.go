package session

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/tenant"
)

func (s *Session) setConstraints(set *pg.ConstraintsSetStmt) *command {
	const tag = "SET CONSTRAINTS"
	return &command{run: func(ctx context.Context, _ *portal) (string, error) {
		if !s.txn.isBlock() {
			s.warn(errOutsideBlock(tag))
		}
		view, err := s.currentView(ctx)
		if err != nil {
			return "", err
		}
		var keys []catalog.OID
		for _, name := range set.Constraints {
			found, err := findConstraints(view.Access, name.GetRangeVar())
			if err != nil {
				return "", err
			}
			for _, c := range found {
				if keys = append(keys, c.OID); set.Deferred && !c.Deferrable {
					return "", pgerr.New(pgerr.WrongObjectType, `constraint "%s" is not deferrable`, c.Name)
				}
			}
		}
		return tag, s.txn.lake.SetConstraints(ctx, keys, set.Deferred)
	}}
}

// findConstraints returns all those of a name in the first schema that has any.
func findConstraints(access *tenant.Access, name *pg.RangeVar) (found []catalog.Constraint, err error) {
	schemas, err := access.Searched(name.Schemaname)
	if err != nil {
		return nil, err
	}
	if name.Schemaname != "" && schemas == nil {
		return nil, pgerr.New(pgerr.InvalidSchemaName, `schema "%s" does not exist`, name.Schemaname)
	}
	for _, schema := range schemas {
		for _, table := range access.Catalog.Relations() {
			for _, c := range table.Constraints {
				if table.Schema == schema.OID && c.Name == name.Relname && !c.IndexOnly && access.Lists(table) {
					found = append(found, c)
				}
			}
		}
		if found != nil {
			return found, nil
		}
	}
	return nil, pgerr.New(pgerr.UndefinedObject, `constraint "%s" does not exist`, name.Relname)
}
