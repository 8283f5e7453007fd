package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
)

var errMergeTwice = pgerr.New(pgerr.CardinalityViolation, "MERGE command cannot affect row a second time").
	WithHint("Ensure that not more than one source row matches any one target row.")

func (b *Binder) merge(statement *pg.MergeStmt) *bound.Select {
	if statement.WithClause.GetRecursive() {
		fail(nowhere, pgerr.SyntaxError, "WITH RECURSIVE is not supported for MERGE statement")
	}
	c := b.target(statement.WithClause, statement.Relation, 0)
	c.merges, c.plan.Repeats, c.plan.RepeatError = true, true, errMergeTwice
	source := rows{from: b.from(nil, []*pg.Node{statement.SourceRelation})}
	sourceItems := b.level.items
	checkNames(sourceItems, []*item{c.item})
	both := append(slices.Clone(sourceItems), c.item)
	b.level.items = both

	present := b.output("", constant(true, types.Bool))
	source.addLayer([]bound.Output{present})
	join := &bound.Join{Kind: bound.InnerJoin, Left: source.from, Right: c.table, On: b.condition(statement.JoinCondition, clause{name: "JOIN/ON"})}
	if c.shows != nil {
		join.Right = rows{c.table, c.shows}.selectingAll()
	}
	b.separatePairs(join, b.takeVarying())
	c.rows.from = join
	noSource, noTarget := isNull(ref(present.Column)), isNull(ref(c.table.RowID))

	settled := map[pg.MergeMatchKind]bool{}
	for _, entry := range statement.MergeWhenClauses {
		when := entry.GetMergeWhenClause()
		if settled[when.MatchKind] {
			fail(nowhere, pgerr.SyntaxError, "unreachable WHEN clause specified after unconditional WHEN clause")
		}
		settled[when.MatchKind] = when.Condition == nil
		switch when.MatchKind {
		case pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_TARGET:
			c.when(when, noTarget, sourceItems)
		case pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_SOURCE:
			c.when(when, noSource, []*item{c.item})
		default:
			c.when(when, not(or(noSource, noTarget)), both)
		}
	}
	_, keepsSource := settled[pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_TARGET]
	_, keepsTarget := settled[pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_SOURCE]
	switch {
	case keepsSource && keepsTarget:
		join.Kind = bound.FullJoin
	case keepsSource:
		join.Kind = bound.LeftJoin
	case keepsTarget:
		join.Kind = bound.RightJoin
	}
	return c.finish(statement.ReturningList, append(sourceItems, nil)...)
}

// when adds the branch of a WHEN clause, for the rows that meet match.
func (c *change) when(when *pg.MergeWhenClause, match *bound.Expr, visible []*item) {
	defer c.seeing(visible...)()
	b := branch{condition: match, action: skip}
	if condition := c.condition(when.Condition, clause{name: "WHEN"}); condition != nil {
		b.condition = choose(match, condition, constant(false, types.Bool))
	}
	switch need := c.item.need; when.CommandType {
	case pg.CmdType_CMD_INSERT:
		in := c.newInsertion(when.TargetList, when.Override)
		b.action, b.values = plan.Insert, in.fill(in.valuesRow(when.Values, false))
		need.Privileges |= catalog.Insert
	case pg.CmdType_CMD_UPDATE:
		b.action, b.values = plan.Update, c.assignments(when.TargetList)
		need.Privileges |= catalog.Update
	case pg.CmdType_CMD_DELETE:
		b.action = plan.Delete
		need.Privileges |= catalog.Delete
	default:
		need.Privileges |= catalog.Select
	}
	c.branches = append(c.branches, b)
}
