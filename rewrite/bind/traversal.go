package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// SEARCH and CYCLE add columns to both terms of a recursive query: an order, and then a mark and a path.

// startTraversal adds those columns to the first term, and to own to make the CTE's.
func (b *Binder) startTraversal(c *cte, first *bound.Select, own []*bound.Column) *bound.Select {
	if c.SearchClause == nil && c.CycleClause == nil {
		return first
	}
	c.columns, c.added = own, 0
	first = b.traversed(c, b.selectAll(first, first.Columns()), nil)
	added := b.copies(first.Columns()[len(own):])
	c.columns, c.added = slices.Concat(own, added), len(added)
	return first
}

// continueTraversal adds them to the second term, which goes no further from a row that closes a cycle.
func (b *Binder) continueTraversal(c *cte, second *bound.Select, term *pg.SelectStmt) *bound.Select {
	if c.added == 0 {
		return second
	}
	if term.Larg != nil {
		fail(nowhere, pgerr.SyntaxError, "with a SEARCH or CYCLE clause, the right side of the UNION must be a SELECT")
	}
	if c.previous == nil || len(term.GroupClause) > 0 || term.HavingClause != nil || term.LimitCount != nil || term.LimitOffset != nil {
		refuse(nowhere, "SEARCH or CYCLE with a recursive term that groups or limits its rows, or reads the query in a subquery,")
	}
	own := second.Columns()
	second = b.convertOutputs(second, func(_ int, e *bound.Expr) *bound.Expr { return b.known(e) })
	var previous []*bound.Expr
	for _, column := range c.previous[len(own):] {
		output := b.output("", ref(column))
		second.Outputs, previous = append(second.Outputs, output), append(previous, ref(output.Column))
	}
	return b.traversed(c, b.selectAll(second, own), previous)
}

// traversed appends the added columns to a term's own, given their values in the row before, if there is one.
func (b *Binder) traversed(c *cte, term *bound.Select, previous []*bound.Expr) *bound.Select {
	own := c.columns[:len(c.columns)-c.added]
	for i, column := range own {
		output := &term.Outputs[i]
		output.Expr = b.cast(output.Expr, column.Type, funcs.Implicit)
		output.Column.Name, output.Column.Type = column.Name, column.Type
	}
	add := func(name string, e *bound.Expr, at int32) {
		if slices.ContainsFunc(term.Outputs, func(output bound.Output) bool { return output.Column.Name == name }) {
			fail(at, pgerr.SyntaxError, `column name "%s" already used in WITH query column list`, name)
		}
		term.Outputs = append(term.Outputs, b.output(name, e))
	}
	extended := func(position int, row *bound.Expr) *bound.Expr {
		if previous == nil {
			return node(bound.Array, arrayOf(row.Type, nowhere), row)
		}
		return b.operator("||", nowhere, previous[position], row)
	}
	if search := c.SearchClause; search != nil {
		keys := namedOutputs(term.Outputs[:len(own)], search.SearchColList, "search", search.Location)
		if search.SearchBreadthFirst {
			depth := &target{name: "*DEPTH*", expr: bigint(0)}
			if previous != nil {
				depth.expr = b.operator("+", nowhere, fieldAt(previous[0], 0), bigint(1))
			}
			add(search.SearchSeqColumn, b.record(append([]*target{depth}, keys...), nowhere), search.Location)
		} else {
			add(search.SearchSeqColumn, extended(0, b.record(keys, nowhere)), search.Location)
		}
	}
	if cycle := c.CycleClause; cycle != nil {
		row := b.record(namedOutputs(term.Outputs[:len(own)], cycle.CycleColList, "cycle", cycle.Location), nowhere)
		marks := b.unify("CYCLE", b.expr(cycle.CycleMarkValue), b.expr(cycle.CycleMarkDefault))
		mark, path := marks[1], len(previous)-1
		checkEquality(row)
		checkEquality(located(mark, nowhere))
		if previous != nil {
			mark = choose(b.quantified("=", false, nowhere, row, previous[path]), marks[0], marks[1])
			term.Where = b.operator("<>", nowhere, previous[path-1], marks[0])
		}
		add(cycle.CycleMarkColumn, mark, cycle.Location)
		add(cycle.CyclePathColumn, extended(path, row), cycle.Location)
	}
	return term
}

// namedOutputs finds the columns that a clause lists.
func namedOutputs(outputs []bound.Output, list []*pg.Node, clause string, at int32) (found []*target) {
	names := stringsOf(list)
	for i, name := range names {
		position := slices.IndexFunc(outputs, func(output bound.Output) bool { return output.Column.Name == name })
		if position < 0 {
			fail(at, pgerr.SyntaxError, `%s column "%s" not in WITH query column list`, clause, name)
		}
		if slices.Contains(names[:i], name) {
			fail(at, pgerr.DuplicateColumn, `%s column "%s" specified more than once`, clause, name)
		}
		found = append(found, &target{name: name, expr: outputs[position].Expr})
	}
	return found
}
