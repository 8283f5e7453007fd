package handler

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/ingest/script"
	"github.com/lakegate/lakegate/ingest/spec"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/rewrite/parse"
)

// statement is an INSERT or a MERGE in two parts. DuckDB runs its query, and the rest is an ordinary statement of the gateway's that reads the result.
type statement struct {
	line   int
	target []string
	alias  string
	// columns is empty if the statement lists none.
	columns []string
	byName  bool
	// replaces stands for INSERT OR REPLACE.
	merges, replaces bool
	// tail follows the query: ON CONFLICT, or all of a MERGE from its source's alias on.
	tail     string
	tailLine int
	*query
}

func readStatement(rest script.Tokens, batch string) (*statement, error) {
	s := &statement{line: rest[0].Line}
	var with script.Tokens
	if rest[0].Is("WITH") {
		with, rest = rest.Cut("INSERT")
	}
	if _, returning := rest.Cut("RETURNING"); returning != nil {
		return nil, spec.Mistakef(returning[0].Line, "RETURNING is not supported in a handler")
	}
	switch {
	case rest.Take("INSERT", "INTO"):
	case rest.Take("INSERT", "OR", "IGNORE", "INTO"):
		s.tail = "ON CONFLICT DO NOTHING"
	case rest.Take("INSERT", "OR", "REPLACE", "INTO"):
		s.replaces = true
	case rest.Take("MERGE", "INTO"):
		s.merges = true
	default:
		return nil, spec.Mistakef(s.line, "a handler's statements must be INSERT or MERGE, as in INSERT INTO events SELECT … FROM %s; use WITH for steps between", batch)
	}
	s.target = rest.TakeName()
	if s.alias = s.target[len(s.target)-1]; rest.Take("AS") || s.merges && !rest.At(0).Is("USING") {
		s.alias = rest.Next().Value()
	}
	var body script.Tokens
	if s.merges {
		body, rest = mergeSource(rest)
	} else {
		body, rest = s.readColumns(rest).Cut("ON", "CONFLICT")
	}
	if len(body) == 0 {
		return nil, spec.Mistakef(s.line, "the statement has no query")
	}
	if s.tailLine = s.line; len(rest) > 0 {
		s.tail, s.tailLine = rest.String(), max(rest[0].Line, s.line)
	}
	if with != nil {
		body = slices.Concat(with, body)
		body[len(with)].Space = " " + strings.Repeat("\n", body[len(with)].Line-with[len(with)-1].Line)
	}
	s.query = &query{tokens: body, bindings: map[string]*binding{}}
	return s, nil
}

func (s *statement) readColumns(rest script.Tokens) script.Tokens {
	if !rest.At(1).Is("SELECT", "FROM", "WITH", "VALUES", "(") {
		for _, item := range rest.TakeGroup().Items() {
			s.columns = append(s.columns, item[0].Value())
		}
	}
	s.byName = !rest.Take("BY", "POSITION") && rest.Take("BY", "NAME")
	return rest
}

// mergeSource returns the query of USING, and what follows it, starting with an alias.
func mergeSource(rest script.Tokens) (body, tail script.Tokens) {
	if !rest.Take("USING") || len(rest) == 0 {
		return nil, nil
	}
	alias := script.Token{Text: "source"}
	if body = rest.TakeGroup(); body == nil {
		whole := rest
		rest.TakeName()
		body = append(script.Tokens{{Text: "FROM", Line: whole[0].Line}}, whole[:len(whole)-len(rest)]...)
		alias = body[len(body)-1]
	}
	if rest.At(0).Is("ON") {
		rest = append(script.Tokens{alias}, rest...)
	}
	return body, rest
}

// outer is the gateway's part of the statement, for a query that gives these columns.
func (s *statement) outer(c *catalog.Catalog, table *catalog.Relation, columns []plan.SuppliedColumn) string {
	target := c.FullName(table) + " AS " + ducksql.Ident(strings.ToLower(s.alias))
	if s.merges {
		return "MERGE INTO " + target + " USING " + plan.SuppliedName + " " + s.tail
	}
	var names, assignments, key []string
	for _, column := range columns {
		name := ducksql.Ident(column.Name)
		names, assignments = append(names, name), append(assignments, name+" = excluded."+name)
	}
	if len(names) > 0 {
		target += " (" + strings.Join(names, ", ") + ")"
	}
	tail := s.tail
	if s.replaces && len(names) > 0 {
		if i := slices.IndexFunc(table.Constraints, func(c catalog.Constraint) bool { return c.IsPlainKey() }); i >= 0 {
			for _, position := range table.Constraints[i].Columns {
				key = append(key, ducksql.Ident(table.Columns[position].Name))
			}
			tail = "ON CONFLICT (" + strings.Join(key, ", ") + ") DO UPDATE SET " + strings.Join(assignments, ", ")
		}
	}
	return "INSERT INTO " + target + " SELECT * FROM " + plan.SuppliedName + " " + tail
}

// overwrittenKey returns the positions, among the columns, of the key of an upsert that only copies proposed values. For
// such an upsert, the first and the last row of each key have the effect of them all. For any other statement it is nil.
func overwrittenKey(outer string, table *catalog.Relation, columns []plan.SuppliedColumn) (key []int) {
	trees, err := parse.Statements(outer)
	if err != nil {
		return nil
	}
	conflict := trees[0].GetInsertStmt().GetOnConflictClause()
	if conflict.GetWhereClause() != nil || conflict.GetInfer().GetWhereClause() != nil || len(conflict.GetInfer().GetIndexElems()) == 0 ||
		slices.ContainsFunc(conflict.GetTargetList(), func(target *pg.Node) bool {
			fields := target.GetResTarget().GetVal().GetColumnRef().GetFields()
			return len(fields) != 2 || fields[0].GetString_().GetSval() != "excluded"
		}) {
		return nil
	}
	var names []string
	for _, element := range conflict.Infer.IndexElems {
		names = append(names, element.GetIndexElem().GetName())
	}
	if table.TenantColumn != "" {
		names = append(names, table.TenantColumn)
	}
	for _, name := range names {
		at := slices.IndexFunc(columns, func(c plan.SuppliedColumn) bool { return catalog.SameName(c.Name, name) })
		if at < 0 {
			return nil
		}
		key = append(key, at)
	}
	return key
}
