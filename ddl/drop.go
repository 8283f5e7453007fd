package ddl

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
)

func (e *editor) drop(s *pg.DropStmt) error {
	if err := only(s, "objects", "remove_type", "behavior", "missing_ok"); err != nil {
		return err
	}
	find := e.relationToDrop
	if s.RemoveType == pg.ObjectType_OBJECT_SCHEMA {
		find = e.schemaToDrop
	}
	var targets []catalog.Owned
	for _, name := range s.Objects {
		target, err := find(s, name)
		if err != nil {
			return err
		}
		if target != nil {
			targets = append(targets, target)
		}
	}
	dependents := findDependents(e.Catalog, targets)
	if err := e.report(targets, dependents, s.Behavior == pg.DropBehavior_DROP_CASCADE); err != nil {
		return err
	}
	for _, target := range targets {
		e.Catalog = e.Catalog.Without(target.ID())
	}
	for _, d := range dependents {
		e.Catalog = e.Catalog.Without(d.relation.OID)
	}
	return nil
}

// schemaToDrop returns nil for a schema that IF EXISTS skips.
func (e *editor) schemaToDrop(s *pg.DropStmt, node *pg.Node) (catalog.Owned, error) {
	name := node.GetString_().GetSval()
	schema := e.FindSchema(name)
	switch {
	case name == systemSchema:
		return nil, errRequired("schema " + name)
	case schema == nil:
		return nil, e.skip(s.MissingOk, errNoSchema(name))
	}
	if err := e.requireOwner(schema); err != nil {
		return nil, err
	}
	if schema.OID == catalog.PublicSchema {
		return nil, pgerr.Unsupported("dropping schema public").WithHint(`It is the lake's schema "main", which always exists.`)
	}
	return schema, nil
}

// relationToDrop returns nil for a relation that IF EXISTS skips.
func (e *editor) relationToDrop(s *pg.DropStmt, node *pg.Node) (catalog.Owned, error) {
	const maxParts = 3
	parts, noun := stringsOf(node.GetList().GetItems()), nouns[s.RemoveType]
	if len(parts) > maxParts {
		return nil, pgerr.New(pgerr.SyntaxError, "improper relation name (too many dotted names): %s", strings.Join(parts, "."))
	}
	parts = append(make([]string, maxParts-len(parts)), parts...)
	relation, missing, err := e.findRelation(&pg.RangeVar{Catalogname: parts[0], Schemaname: parts[1], Relname: parts[2]})
	switch {
	case err != nil:
		return nil, err
	case missing != nil:
		if missing.Code == pgerr.UndefinedTable {
			missing = pgerr.New(pgerr.UndefinedTable, `%s "%s" does not exist`, noun, parts[2])
		}
		return nil, e.skip(s.MissingOk, missing)
	case relation.Noun() != noun:
		return nil, errNotA(relation, noun).WithHint("Use DROP %s to remove a %s.", strings.ToUpper(relation.Noun()), relation.Noun())
	}
	return relation, e.requireOwner(relation, e.Catalog.Schema(relation.Schema).Owner)
}

func errRequired(object string) error {
	return pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s because it is required by the database system", object)
}

// dependent is a relation that cannot outlive its cause.
type dependent struct {
	relation *catalog.Relation
	cause    catalog.Owned
}

// findDependents lists what else must go with the targets, in the order in which Postgres reports it.
func findDependents(c *catalog.Catalog, targets []catalog.Owned) []dependent {
	neededBy := map[catalog.OID][]*catalog.Relation{}
	for _, relation := range slices.Backward(c.Relations()) {
		for _, oid := range catalog.Needs(relation) {
			neededBy[oid] = append(neededBy[oid], relation)
		}
	}
	seen := map[catalog.OID]bool{}
	for _, target := range targets {
		seen[target.ID()] = true
	}
	var found []dependent
	var visit func(catalog.Owned)
	visit = func(cause catalog.Owned) {
		for _, relation := range neededBy[cause.ID()] {
			if !seen[relation.OID] {
				seen[relation.OID] = true
				visit(relation)
				found = append(found, dependent{relation, cause})
			}
		}
	}
	for _, target := range targets {
		visit(target)
	}
	slices.Reverse(found)
	return found
}

// report refuses a drop that has dependents, or with CASCADE announces them. It names
// only what the session can list, and lets no tenant drop what is another's.
func (e *editor) report(targets []catalog.Owned, dependents []dependent, cascade bool) error {
	if len(dependents) == 0 {
		return nil
	}
	refusal := pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop desired object(s) because other objects depend on them")
	if len(targets) == 1 {
		refusal.Message = fmt.Sprintf("cannot drop %s because other objects depend on it", e.describe(targets[0]))
	}
	if e.Acting() != "" && slices.ContainsFunc(dependents, func(d dependent) bool { return !e.Sees(d.relation) }) {
		return refusal.WithHint("Ask a superuser to drop it.")
	}
	var lines []string
	for _, d := range dependents {
		switch {
		case !e.Lists(d.relation):
		case cascade:
			lines = append(lines, "drop cascades to "+e.describe(d.relation))
		case e.Lists(d.cause):
			lines = append(lines, e.describe(d.relation)+" depends on "+e.describe(d.cause))
		}
	}
	switch {
	case !cascade:
		return refusal.WithDetail("%s", detailOf(lines)).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	case len(lines) == 1:
		e.Notice(pgerr.New(pgerr.SuccessfulCompletion, "%s", lines[0]))
	case len(lines) > 1:
		e.Notice(pgerr.New(pgerr.SuccessfulCompletion, "drop cascades to %d other objects", len(lines)).WithDetail("%s", detailOf(lines)))
	}
	return nil
}

// detailOf joins a list of objects, cut where Postgres cuts it.
func detailOf(lines []string) string {
	const maxLines = 100
	if len(lines) > maxLines {
		lines = append(lines[:maxLines:maxLines], fmt.Sprintf("and %d more", len(lines)-maxLines))
	}
	return strings.Join(lines, "\n")
}
