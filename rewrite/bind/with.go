package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// cte is an entry of a WITH clause. Under RECURSIVE it is bound when it is first referred to.
type cte struct {
	*pg.CommonTableExpr
	owner *withClause
	state cteState
	bound *bound.CTE
	reads int
	// columns is nil for a write with no RETURNING.
	columns []*bound.Column
	// union is the level of a recursive query's UNION, and selfReferences counts those of its second term.
	union          *level
	selfReferences int
	// previous is what the second term reads of the CTE, if it does so in its own FROM.
	previous []*bound.Column
	// added counts the columns that SEARCH and CYCLE put after the query's own.
	added int
}

type cteState uint8

const (
	unbound cteState = iota
	inBody
	inFirstTerm
	inRecursiveTerm
	complete
)

type withClause struct {
	level     *level
	recursive bool
	// writes says that the statement has several steps, each of which may read a CTE.
	writes bool
	// done has each CTE after those that it reads.
	done []*bound.CTE
}

// with binds a WITH clause, and adds its names to the current query.
func (b *Binder) with(clause *pg.WithClause) []*bound.CTE {
	if clause == nil {
		return nil
	}
	b.countTables(len(clause.Ctes))
	owner := &withClause{level: b.level, recursive: clause.Recursive}
	var entries []*cte
	for _, entry := range clause.Ctes {
		c := &cte{CommonTableExpr: entry.GetCommonTableExpr(), owner: owner}
		if slices.ContainsFunc(entries, func(other *cte) bool { return other.Ctename == c.Ctename }) {
			fail(c.Location, pgerr.DuplicateAlias, `WITH query name "%s" specified more than once`, c.Ctename)
		}
		if c.Ctequery.GetSelectStmt() == nil {
			if owner.writes = true; b.level.depth > 1 {
				fail(c.Location, pgerr.FeatureNotSupported, "WITH clause containing a data-modifying statement must be at the top level")
			}
		}
		entries = append(entries, c)
	}
	if clause.Recursive {
		b.level.ctes = entries
	}
	for i, c := range entries {
		if c.state == unbound {
			b.bindCTE(c)
		}
		if !clause.Recursive {
			b.level.ctes = entries[:i+1]
		}
	}
	return owner.done
}

func (b *Binder) bindCTE(c *cte) {
	defer func(current *level) { b.level = current }(b.level)
	b.level = c.owner.level
	c.state = inBody
	c.bound = &bound.CTE{ID: b.newID(), Name: c.Ctename, Materialized: c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways}
	defer func(earlierReads int) {
		c.state, c.bound.Rank = complete, b.newID()
		// Inlining CTEs that read others would multiply the plan at each step.
		c.bound.Inlined = c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeNever && len(b.cteReads) == earlierReads
	}(len(b.cteReads))

	var query *bound.Select
	switch statement := c.Ctequery.GetSelectStmt(); {
	case statement == nil:
		if query = b.modify(c.Ctequery); query == nil {
			return
		}
	case c.owner.recursive && statement.Op == pg.SetOperation_SETOP_UNION && b.recursive(c, statement):
		c.owner.done = append(c.owner.done, c.bound)
		return
	default:
		c.state = inBody
		query = b.query(statement)
	}
	if c.SearchClause != nil || c.CycleClause != nil {
		fail(c.Location, pgerr.SyntaxError, "WITH query is not recursive")
	}
	if bound.FindIn(query, (*bound.Expr).IsVolatile) != nil {
		if c.bound.Materialized = true; c.owner.writes {
			query = b.addStep(bound.Step{Query: query}, query.Columns())
		}
	}
	c.bound.Query, c.columns = query, b.cteColumns(c, query)
	c.owner.done = append(c.owner.done, c.bound)
}

func (b *Binder) cteColumns(c *cte, query *bound.Select) []*bound.Column {
	columns := b.copies(query.Columns())
	if len(c.Aliascolnames) > len(columns) {
		fail(c.Location, pgerr.InvalidColumnReference, `WITH query "%s" has %d columns available but %d columns specified`,
			c.Ctename, len(columns), len(c.Aliascolnames))
	}
	for i, name := range stringsOf(c.Aliascolnames) {
		columns[i].Name = name
	}
	return columns
}

// recursive binds a UNION whose second term reads the CTE itself. It reports false if that term does not.
func (b *Binder) recursive(c *cte, statement *pg.SelectStmt) bool {
	defer b.enter()()
	with := b.with(statement.WithClause)
	c.state = inFirstTerm
	first := b.query(statement.Larg)
	c.columns = b.cteColumns(c, first)
	for _, column := range c.columns {
		if column.Origin = (bound.Origin{}); column.Type.Digits > 0 && column.Type.Mod < 0 {
			column.Type.Digits = types.MaxDigits // later rows may be larger
		}
	}
	own := slices.Clone(c.columns)
	seed := b.startTraversal(c, first, own)
	second := b.recursiveTerm(c, statement.Rarg)
	if c.selfReferences == 0 {
		return false
	}
	if len(statement.SortClause) > 0 || statement.LimitCount != nil || statement.LimitOffset != nil || len(statement.LockingClause) > 0 {
		fail(nowhere, pgerr.FeatureNotSupported, "ORDER BY, LIMIT, OFFSET and FOR UPDATE in a recursive query are not implemented")
	}
	widened := false
	for i, oid := range b.commonOIDs("UNION", []*bound.Select{first, second}) {
		column, later := c.columns[i], second.Outputs[i].Column.Type
		if oid != column.Type.OID || column.Type.Mod >= 0 && later.Mod != column.Type.Mod {
			check(pgerr.New(pgerr.DatatypeMismatch, `recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
				c.Ctename, i+1, column.Type, oid).WithHint("Cast the output of the non-recursive term to the correct type."), first.Outputs[i].Expr.Location)
		}
		if later.Scale > column.Type.Scale || later.Trim && !column.Type.Trim { // the places may grow at each step
			column.Type, widened = types.Of(oid), true
		}
		if !statement.All {
			checkEquality(first.Outputs[i].Expr)
		}
	}
	if widened {
		seed = b.startTraversal(c, first, own)
		second = b.recursiveTerm(c, statement.Rarg)
	}
	first, second = b.conform(seed, c.columns), b.conform(b.continueTraversal(c, second, statement.Rarg), c.columns)
	c.owner.done = append(c.owner.done, with...)
	c.bound.Recursive = true
	c.bound.Query = &bound.SetOp{Operator: setOperator(statement), Inputs: []*bound.Select{first, second}}
	return true
}

func (b *Binder) recursiveTerm(c *cte, term *pg.SelectStmt) *bound.Select {
	c.state, c.selfReferences, c.union, c.previous = inRecursiveTerm, 0, b.level, nil
	return b.openQuery(term)
}

// cteRef reads the CTE of that name, or returns nil if there is none.
func (b *Binder) cteRef(name *pg.RangeVar) (*bound.CTERef, []field) {
	for l := b.level; l != nil; l = l.parent {
		i := slices.IndexFunc(l.ctes, func(c *cte) bool { return c.Ctename == name.Relname })
		if i < 0 {
			continue
		}
		c := l.ctes[i]
		switch c.state {
		case unbound:
			b.bindCTE(c)
		case inBody:
			fail(c.Location, pgerr.InvalidRecursion, `recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, c.Ctename)
		case inFirstTerm:
			fail(name.Location, pgerr.InvalidRecursion, `recursive reference to query "%s" must not appear within its non-recursive term`, c.Ctename)
		case inRecursiveTerm:
			b.checkSelfReference(c, name.Location)
		}
		if c.columns == nil {
			fail(name.Location, pgerr.FeatureNotSupported, `WITH query "%s" does not have a RETURNING clause`, c.Ctename)
		}
		b.cteReads = append(b.cteReads, c.bound.ID)
		if c.reads++; c.reads > 1 && !c.bound.Inlined {
			c.bound.Materialized = true
		}
		reference := &bound.CTERef{CTE: c.bound, Columns: b.copies(c.columns)}
		fields := b.fieldsOf(reference.Columns)
		if c.state == inRecursiveTerm && b.level.parent == c.union {
			c.previous = reference.Columns
		}
		for i := len(fields) - c.added; i < len(fields); i++ {
			fields[i].hidden = c.state == inRecursiveTerm
		}
		return reference, fields
	}
	return nil, nil
}

func (b *Binder) checkSelfReference(c *cte, at int32) {
	if c.selfReferences++; c.selfReferences > 1 {
		fail(at, pgerr.InvalidRecursion, `recursive reference to query "%s" must not appear more than once`, c.Ctename)
	}
	b.level.recurses = true
	l := b.level
	for ; l != nil && l != c.union; l = l.parent {
		if l.inSubLink {
			fail(at, pgerr.InvalidRecursion, `recursive reference to query "%s" must not appear within a subquery`, c.Ctename)
		}
		if l.inNullable {
			fail(at, pgerr.InvalidRecursion, `recursive reference to query "%s" must not appear within an outer join`, c.Ctename)
		}
	}
	if l == nil {
		fail(at, pgerr.FeatureNotSupported, "mutual recursion between WITH items is not implemented")
	}
}
