package bind

import (
	"fmt"
	"slices"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/parse"
)

func (b *Binder) subquery(link *pg.SubLink) *bound.Select {
	if b.level.clause.stored {
		fail(link.Location, pgerr.FeatureNotSupported, "cannot use subquery in %s", b.level.clause.name)
	}
	if b.subqueryDepth++; b.subqueryDepth > maxSubqueryDepth {
		tooComplex("Subqueries in expressions can be nested %d deep.", maxSubqueryDepth)
	}
	b.level.inSubLink = true
	lastOuter, earlierReads := b.lastID, len(b.cteReads)
	query := b.query(link.Subselect.GetSelectStmt())
	b.level.inSubLink = false
	b.subqueryDepth--
	if variesByRow(query, lastOuter) {
		b.level.varying = append(b.level.varying, query)
	}
	columns := mapped(outerColumns(query, lastOuter), func(c *bound.Column) int { return c.ID })
	ctes := slices.DeleteFunc(slices.Clone(b.cteReads[earlierReads:]), func(id int) bool { return id > lastOuter })
	query.Syntax = sync.OnceValue(func() string {
		text, err := parse.Text(link.Subselect)
		check(err, link.Location)
		return fmt.Sprint(text, columns, ctes)
	})
	return query
}

// outerColumns lists the columns that a relation reads from outside, which have IDs up to lastOuter.
func outerColumns(relation bound.Relation, lastOuter int) (columns []*bound.Column) {
	bound.RewriteAll(relation, func(e *bound.Expr) *bound.Expr {
		if e.Op == bound.Ref && e.Column.ID <= lastOuter {
			columns = append(columns, e.Column)
		}
		return nil
	})
	return columns
}

func (b *Binder) subLink(link *pg.SubLink) *bound.Expr {
	query, at := b.subquery(link), link.Location
	if link.SubLinkType == pg.SubLinkType_ANY_SUBLINK || link.SubLinkType == pg.SubLinkType_ALL_SUBLINK {
		operator := "="
		if len(link.OperName) > 0 {
			operator = b.builtinName(link.OperName, at)
		}
		return b.anyRow(operator, link.SubLinkType == pg.SubLinkType_ALL_SUBLINK, at, b.row(link.Testexpr), query)
	}
	if b.subqueryNames == nil {
		b.subqueryNames = map[*pg.SubLink]string{}
	}
	if link.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK {
		b.subqueryNames[link] = "exists"
		return located(subquery(bound.Exists, boolType, query), at)
	}
	if len(query.Outputs) != 1 {
		fail(at, pgerr.SyntaxError, "subquery must return only one column")
	}
	column := query.Outputs[0].Column
	if link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
		b.subqueryNames[link] = "array"
		return located(subquery(bound.Collect, arrayOf(column.Type, at), query, b.orderOfQuery(query)...), at)
	}
	b.subqueryNames[link] = column.Name
	return located(subquery(bound.Scalar, column.Type, query), at)
}

func checkWidth(at int32, row []*bound.Expr, query *bound.Select) {
	if len(query.Outputs) > len(row) {
		fail(at, pgerr.SyntaxError, "subquery has too many columns")
	}
	if len(query.Outputs) < len(row) {
		fail(at, pgerr.SyntaxError, "subquery has too few columns")
	}
}

// compareWithRow binds "(a, b) operator (SELECT …)".
func (b *Binder) compareWithRow(operator string, at int32, row []*bound.Expr, link *pg.SubLink) *bound.Expr {
	query := b.subquery(link)
	checkWidth(at, row, query)
	test := b.compareRows(operator, at, row, mapped(query.Columns(), ref))
	return located(subquery(bound.Scalar, boolType, rows{from: query}.selecting(b.output("", test))), test.Location)
}

var opposites = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

// anyRow binds "row operator ANY (query)". ALL is the denial of ANY with the opposite test.
func (b *Binder) anyRow(operator string, all bool, at int32, row []*bound.Expr, query *bound.Select) *bound.Expr {
	checkWidth(at, row, query)
	test := b.compareRows(operator, at, row, mapped(query.Columns(), ref))
	if opposite, plain := opposites[operator]; plain && len(row) == 1 {
		operands := b.comparable(test.Args...)
		if operands[1].Op != bound.Ref {
			query = rows{from: query}.selecting(b.output("", operands[1]))
		}
		e := subquery(bound.AnyRow, boolType, query, operands[0])
		if e.Value = operator; all {
			e.Value = opposite
		}
		return notIf(all, e)
	}
	exists := func(condition *bound.Expr) *bound.Expr {
		return subquery(bound.Exists, boolType, rows{query, condition}.selecting())
	}
	test = notIf(all, test)
	b.repeat(exists(test))
	return located(notIf(all, node(bound.TrueElse, boolType, exists(test), exists(isNull(test)))), test.Location)
}
