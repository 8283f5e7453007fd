package integration

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/rewrite/parse"
)

// allows reports whether PostgreSQL itself gives the gateway's answer to a query for some other order of the rows
// that SQL leaves open. It asks only outside a transaction, which a query that fails would end.
func (ref *reference) allows(t *testing.T, s statement, want, got answer) bool {
	tree, err := pg.Parse(s.sql)
	if err != nil || len(tree.Stmts) != 1 || tree.Stmts[0].Stmt.GetSelectStmt() == nil || want.status != 'I' || want.failure != nil || hasEffects.MatchString(s.sql) {
		return false
	}
	return ref.differsInTies(t, s, tree.Stmts[0].Stmt, want, got) || ref.givesWhenShuffled(t, s, tree.Stmts[0].Stmt, want, got)
}

var hasEffects = regexp.MustCompile(`(?i)\b(nextval|setval|random|insert|update|delete|into)\b`)

func (ref *reference) askTree(t *testing.T, query *pg.Node) answer {
	sql, _ := parse.Text(query) // no text gets no result
	return ref.ask(t, ref.conn, statement{sql: sql}, simpleMode)
}

// differsInTies breaks the ties of ORDER BY by all outputs, ascending and then descending. Where the two orders
// have had the same rows, a run of ties ends; the gateway must have had those rows there too.
func (ref *reference) differsInTies(t *testing.T, s statement, tree *pg.Node, want, got answer) bool {
	ordered := s.ordered(0)
	if s.unordered = true; !ordered || compare(s, want, got) != nil {
		return false
	}
	query := tree.GetSelectStmt()
	defer func(keys []*pg.Node) { query.SortClause = keys }(query.SortClause)
	keys := slices.Clip(query.SortClause)
	var orders []answer
	for _, direction := range []pg.SortByDir{pg.SortByDir_SORTBY_ASC, pg.SortByDir_SORTBY_DESC} {
		query.SortClause = keys
		for i := range want.results[0].columns {
			query.SortClause = append(query.SortClause, pg.MakeSortByNode(pg.MakeAConstIntNode(int64(i+1), -1), direction, pg.SortByNulls_SORTBY_NULLS_DEFAULT, -1))
		}
		if orders = append(orders, ref.askTree(t, tree)); compare(s, want, orders[len(orders)-1]) != nil {
			return false
		}
	}
	agree := func(a, b answer, from, to int) bool {
		part := func(a answer) result { return result{columns: a.results[0].columns, rows: a.results[0].rows[from:to]} }
		return compareResults(s, 0, part(a), part(b)) == nil
	}
	start := 0
	for end := 1; end <= len(want.results[0].rows); end++ {
		if agree(orders[0], orders[1], start, end) {
			if !agree(orders[0], got, start, end) {
				return false
			}
			start = end
		}
	}
	return true
}

// givesWhenShuffled reads the query's tables, and its unsorted subqueries, in random orders.
func (ref *reference) givesWhenShuffled(t *testing.T, s statement, tree *pg.Node, want, got answer) bool {
	const tries, triesToVary = 1500, 20
	for _, query := range parse.Nodes[*pg.SelectStmt](tree) {
		for i, entry := range query.FromClause {
			name := entry.GetRangeVar().GetRelname()
			switch sub := entry.GetRangeSubselect(); {
			case entry.GetRangeVar().GetAlias() != nil:
				name = entry.GetRangeVar().Alias.Aliasname
			case sub.GetAlias() != nil && len(sub.Subquery.GetSelectStmt().SortClause) == 0:
				name = sub.Alias.Aliasname
			}
			if name != "" {
				shuffled, err := pg.Parse(fmt.Sprintf(`SELECT FROM (SELECT * FROM t ORDER BY random()) AS "%s"`, strings.ReplaceAll(name, `"`, `""`)))
				must(t, err)
				query.FromClause[i] = shuffled.Stmts[0].Stmt.GetSelectStmt().FromClause[0]
				inner := query.FromClause[i].GetRangeSubselect().Subquery.GetSelectStmt()
				inner.FromClause[0] = entry
				if len(query.FromClause) == 1 { // there are fewer rows to sort
					inner.WhereClause, query.WhereClause = query.WhereClause, nil
				}
			}
		}
	}
	ref.ask(t, ref.conn, statement{sql: "SELECT setseed(0)"}, simpleMode)
	varies := false
	for try := 0; try < tries && (varies || try < triesToVary); try++ {
		other := ref.askTree(t, tree)
		if other.failure != nil || len(other.results) != 1 {
			return false
		}
		varies = varies || compare(s, want, other) != nil
		if compare(s, other, got) == nil {
			return true
		}
	}
	return false
}
