package system

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/parse"
)

// viewText is pg_get_viewdef. It is NULL also for a view that names something hidden.
func (v *viewer) viewText(relation *catalog.Relation) types.Value {
	if relation == nil || relation.View == nil {
		return nil
	}
	statements, err := parse.Statements(relation.View.SQL)
	if err != nil {
		return nil
	}
	for _, name := range parse.Nodes[*pg.RangeVar](statements[0]) {
		oid, isRelation := relation.View.Reads[name.Location]
		switch read := v.relation(oid); {
		case !isRelation:
		case read == nil:
			return nil
		default:
			v.follow(name, read, relation.View.Columns[oid])
		}
	}
	text, err := parse.Text(statements[0])
	if err != nil {
		return nil
	}
	return " " + text + ";"
}

// follow gives a name in FROM the relation's present one, with aliases for the names that the query knows.
func (v *viewer) follow(name *pg.RangeVar, read *catalog.Relation, known []catalog.ViewColumn) {
	alias := name.Alias
	if alias == nil {
		alias = &pg.Alias{Aliasname: name.Relname}
	}
	if len(alias.Colnames) == 0 {
		alias.Colnames = formerNames(read, known)
	}
	if name.Relname != read.Name || len(alias.Colnames) > 0 {
		name.Alias = alias
	}
	if name.Relname = read.Name; name.Schemaname != "" || !onPath(v.access, read) {
		name.Schemaname = v.schema(read.Schema).Name
	}
}

// formerNames lists what a view calls a relation's columns, up to the last that has been renamed.
func formerNames(read *catalog.Relation, known []catalog.ViewColumn) []*pg.Node {
	var names []*pg.Node
	needed := 0
	for _, column := range read.Columns {
		i := slices.IndexFunc(known, func(c catalog.ViewColumn) bool { return c.Number == column.Number })
		if i < 0 {
			break
		}
		if names = append(names, pg.MakeStrNode(known[i].Name)); known[i].Name != column.Name {
			needed = len(names)
		}
	}
	return names[:needed]
}
