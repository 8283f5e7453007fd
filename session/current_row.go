package session

import (
	"cmp"
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/tenant"
)

// withRowIDs prepares a cursor's query for WHERE CURRENT OF. To one that locks rows, it adds an output for the rowid of each locked table.
func withRowIDs(access *tenant.Access, tree *pg.Node) (_ *pg.Node, tables []catalog.OID) {
	if query := tree.GetSelectStmt(); len(query.LockingClause) == 0 || query.WithClause != nil {
		return tree, nil
	}
	tree = proto.Clone(tree).(*pg.Node)
	query, rowID := tree.GetSelectStmt(), plan.ColumnName(plan.RowID)
	for _, name := range tablesIn(query.FromClause...) {
		alias := cmp.Or(name.Alias.GetAliasname(), name.Relname)
		table, _ := findTable(access, name) // planning reports the error
		if table != nil && table.Kind == catalog.KindTable && table.ColumnIndex(rowID) < 0 && isLocked(query, alias) {
			column := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(alias), pg.MakeStrNode(rowID)}, -1)
			query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithNameAndVal("?column?", column, -1))
			tables = append(tables, table.OID)
		}
	}
	return tree, tables
}

// tablesIn lists the relations that a select list can name.
func tablesIn(from ...*pg.Node) (names []*pg.RangeVar) {
	for _, entry := range from {
		if name := entry.GetRangeVar(); name != nil {
			names = append(names, name)
		} else if join := entry.GetJoinExpr(); join != nil && join.Alias == nil {
			names = append(names, tablesIn(join.Larg, join.Rarg)...)
		}
	}
	return names
}

func isLocked(query *pg.SelectStmt, alias string) bool {
	return slices.ContainsFunc(query.LockingClause, func(clause *pg.Node) bool {
		names := clause.GetLockingClause().LockedRels
		return len(names) == 0 || slices.ContainsFunc(names, func(name *pg.Node) bool { return name.GetRangeVar().Relname == alias })
	})
}

// currentRow returns the rowid of a table's row that a cursor is on.
func (s *Session) currentRow(ctx context.Context, name string, table *catalog.Relation) (int64, error) {
	p := s.portals[name]
	if p == nil || p.closed() {
		return 0, errNoCursor(name)
	}
	i := slices.Index(p.locked, table.OID)
	switch {
	case len(p.locked) == 0:
		return 0, pgerr.Unsupported("WHERE CURRENT OF a cursor that locks no rows, or has a WITH clause,").WithHint("Declare the cursor FOR UPDATE.")
	case i < 0 || slices.Contains(p.locked[i+1:], table.OID):
		return 0, pgerr.New(pgerr.InvalidCursorState, `cursor "%s" does not have exactly one FOR UPDATE/SHARE reference to table "%s"`, name, table.Name)
	case !p.cursor.onRow():
		return 0, pgerr.New(pgerr.InvalidCursorState, `cursor "%s" is not positioned on a row`, name)
	}
	if err := s.checkResume(ctx, p); err != nil {
		return 0, err
	}
	row, _, err := p.cursor.row(ctx, p.cursor.position)
	if err != nil {
		return 0, err
	}
	return row[len(p.shape.Columns)+i].(int64), nil
}
