package print

import (
	"maps"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// The engine runs a subquery for all rows, whichever branch of CASE or COALESCE it is in.
// What is here keeps the subquery from failing on the rows that take another branch.

// turn is one of the tests that lead to a branch.
type turn struct {
	test *bound.Expr
	// outcome is what the test gave, such as " IS NULL".
	outcome string
}

func (p *printer) cases(e *bound.Expr) string {
	defer func(outer []turn) { p.branch = outer }(p.branch)
	var sql strings.Builder
	sql.WriteString("(CASE")
	args := e.Args
	for ; len(args) > 1; args = args[2:] {
		sql.WriteString(" WHEN " + p.filter(args[0]))
		p.branch = append(p.branch, turn{args[0], " IS TRUE"})
		sql.WriteString(" THEN " + p.sql(args[1]))
		p.branch[len(p.branch)-1].outcome = " IS NOT TRUE"
	}
	return sql.String() + " ELSE " + p.sql(args[0]) + " END)"
}

func (p *printer) coalesce(args []*bound.Expr) string {
	defer func(outer []turn) { p.branch = outer }(p.branch)
	return "coalesce(" + joined(args, ", ", func(arg *bound.Expr) string {
		sql := p.sql(arg)
		p.branch = append(p.branch, turn{arg, " IS NULL"})
		return sql
	}) + ")"
}

// maxMaskTurns and maxMaskLength bound the SQL that stands for one outer column.
const maxMaskTurns, maxMaskLength = 8, 2048

// leaveBranch enters a subquery, in which the outer columns that the branch's tests read are NULL for the rows of other branches.
// It stops at a test that needs any other column, since the engine would then run the subquery for more distinct values.
func (p *printer) leaveBranch(query *bound.Select) (reenter func()) {
	branch, masks := p.branch, p.masks
	p.branch = nil
	var tested []*bound.Column
	var opening, closing string
	for _, t := range branch[:min(len(branch), maxMaskTurns)] {
		columns, usable := testedColumns(t.test, query)
		if !usable {
			break
		}
		tested = append(tested, columns...)
		opening, closing = opening+"CASE WHEN "+p.sql(t.test)+t.outcome+" THEN ", closing+" END"
	}
	if len(tested) > 0 && len(opening) <= maxMaskLength {
		p.masks = map[*bound.Column]string{}
		maps.Copy(p.masks, masks)
		for _, column := range tested {
			p.masks[column] = "(" + opening + p.name(column) + closing + ")"
		}
	}
	return func() { p.branch, p.masks = branch, masks }
}

// testedColumns lists a test's columns, and reports whether the test can be repeated with only those that a query reads.
func testedColumns(test *bound.Expr, query *bound.Select) (columns []*bound.Column, usable bool) {
	obstacle := bound.Find(test, func(e *bound.Expr) bool {
		if e.Op != bound.Ref || slices.Contains(columns, e.Column) {
			return e.Query != nil || e.IsVolatile() || e.Op == bound.Shared || e.Op == bound.Item
		}
		columns = append(columns, e.Column)
		return bound.FindIn(query, func(read *bound.Expr) bool { return read.Column == e.Column }) == nil
	})
	return columns, obstacle == nil
}

// optionalScalar fails for a second row only where its value is used.
func (p *printer) optionalScalar(query *bound.Select) string {
	found := p.parameter()
	summary := "(SELECT {'rows': count(*), 'value': first(" + p.name(query.Outputs[0].Column) + ")} FROM " + p.from(query) + ")"
	failure := ducksql.Raise(pgerr.CardinalityViolation, ducksql.String("more than one row returned by a subquery used as an expression"))
	return "list_transform([" + summary + "], lambda " + found + ": CASE WHEN struct_extract(" + found + ", 'rows') > 1 THEN " + failure +
		" ELSE struct_extract(" + found + ", 'value') END)[1]"
}
