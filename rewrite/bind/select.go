package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// selection is a SELECT while its clauses are bound.
type selection struct {
	*Binder
	rows
	statement *pg.SelectStmt
	list      []*target
	having    *bound.Expr
	order     []sorted
	distinct  []*target
	// keys are those of GROUP BY, and sets index them. sets is nil if there is no such clause.
	keys []*target
	sets [][]int
}

type sorted struct {
	*target
	direction bound.Direction
}

func (b *Binder) query(statement *pg.SelectStmt) *bound.Select {
	return b.convertOutputs(b.openQuery(statement), func(_ int, e *bound.Expr) *bound.Expr { return b.known(e) })
}

// convertOutputs applies a conversion to each of a query's outputs.
func (b *Binder) convertOutputs(query *bound.Select, convert func(int, *bound.Expr) *bound.Expr) *bound.Select {
	// What the query sorts or compares must stay as it is. That is never of unknown type.
	inPlace := len(query.Order) == 0 && len(query.DistinctOn) == 0
	converted, changed := make([]*bound.Expr, len(query.Outputs)), false
	for i := range query.Outputs {
		output := &query.Outputs[i]
		if inPlace || output.Expr.Type.OID == types.Unknown {
			if e := convert(i, output.Expr); e != output.Expr {
				output.Expr, output.Column.Type, output.Column.Origin = e, e.Type, bound.Origin{}
			}
			converted[i] = ref(output.Column)
			continue
		}
		converted[i] = convert(i, located(ref(output.Column), output.Expr.Location))
		changed = changed || converted[i].Op != bound.Ref
	}
	if !changed {
		return query
	}
	outer := &bound.Select{From: query}
	for i, e := range converted {
		outer.Outputs = append(outer.Outputs, b.output(query.Outputs[i].Column.Name, e))
	}
	return outer
}

// openQuery leaves literals and parameters in the select list for the caller to type.
func (b *Binder) openQuery(statement *pg.SelectStmt) *bound.Select {
	defer b.enter()()
	if statement.IntoClause != nil {
		fail(statement.IntoClause.Rel.Location, pgerr.SyntaxError, "SELECT ... INTO is not allowed here")
	}
	with := b.with(statement.WithClause)
	s := &selection{Binder: b, statement: statement}
	defer b.in(selectList)()
	switch {
	case len(statement.ValuesLists) > 0:
		values := b.values(statement.ValuesLists)
		s.over(values, values.Columns)
	case statement.Larg != nil:
		operation := b.setOperation(statement)
		s.over(operation, operation.Columns)
	default:
		s.rows.from = b.from(nil, statement.FromClause)
		b.defineWindows(statement.WindowClause)
		s.list = b.targets(statement.TargetList)
		listed := b.takeVarying()
		s.where = b.condition(statement.WhereClause, clause{name: "WHERE"})
		s.rows.from, b.level.varying = b.runForEachRow(s.rows.from, b.takeVarying()...), listed
		s.having = b.condition(statement.HavingClause, clause{name: "HAVING", aggregates: true})
	}
	s.orderBy()
	s.groupBy()
	s.distinctOn()
	offset := b.limit(statement.LimitOffset, "OFFSET", pgerr.InvalidRowCountInOffset) // first, as parameters get their types in that order
	limit := b.limit(statement.LimitCount, "LIMIT", pgerr.InvalidRowCountInLimit)

	query := s.limited(limit, offset)
	query.With = with
	b.dropUnread()
	if len(statement.LockingClause) > 0 {
		return s.lock(query)
	}
	return query
}

// over selects all the columns of a relation.
func (s *selection) over(relation bound.Relation, columns []*bound.Column) {
	it := &item{fields: s.fieldsOf(columns)}
	s.rows.from, s.level.items, s.list = relation, []*item{it}, targetsOf(it.fields, nowhere)
}

func (b *Binder) values(lists []*pg.Node) *bound.Values {
	defer b.in(clause{name: "VALUES"})()
	values := &bound.Values{Rows: mapped(lists, func(list *pg.Node) []*bound.Expr { return b.exprs(list.GetList().Items) })}
	for _, row := range values.Rows {
		if len(row) != len(values.Rows[0]) {
			fail(row[0].Location, pgerr.SyntaxError, "VALUES lists must all be the same length")
		}
	}
	checkTargets(len(values.Rows[0]))
	for i := range values.Rows[0] {
		column := b.unify("VALUES", mapped(values.Rows, func(row []*bound.Expr) *bound.Expr { return row[i] })...)
		for row, e := range column {
			values.Rows[row][i] = e
		}
		values.Columns = append(values.Columns, b.newColumn("column"+strconv.Itoa(i+1), column[0].Type))
	}
	return values
}

// find resolves an entry of ORDER BY, GROUP BY or DISTINCT ON: an output's name or position, or else an expression.
func (s *selection) find(entry *pg.Node, clauseName string) *target {
	s.checkStopped()
	found := s.findOutput(entry, clauseName)
	if found == nil {
		e := s.known(s.expr(entry))
		if i := slices.IndexFunc(s.list, func(t *target) bool { return bound.Equal(t.expr, e) }); i >= 0 {
			return s.list[i]
		}
		found = &target{expr: e, hidden: true}
		s.list = append(s.list, found)
		checkTargets(len(s.list))
	}
	found.expr = s.known(found.expr)
	return found
}

func (s *selection) findOutput(entry *pg.Node, clauseName string) (found *target) {
	if c := entry.GetAConst(); c != nil {
		if c.GetIval() == nil {
			fail(c.Location, pgerr.SyntaxError, "non-integer constant in %s", clauseName)
		}
		position := int(c.GetIval().Ival)
		if position < 1 || position > len(s.list) || s.list[position-1].hidden {
			fail(c.Location, pgerr.InvalidColumnReference, "%s position %d is not in select list", clauseName, position)
		}
		return s.list[position-1]
	}
	reference := entry.GetColumnRef()
	if len(reference.GetFields()) != 1 {
		return nil
	}
	name := stringsOf(reference.Fields)[0]
	if clauseName == groupBy.name && findField(s.level.items, name, false, false, reference.Location) != nil {
		return nil
	}
	for _, t := range s.list {
		switch {
		case t.hidden || t.name != name:
		case found == nil:
			found = t
		case !bound.Equal(found.expr, t.expr):
			fail(reference.Location, pgerr.AmbiguousColumn, `%s "%s" is ambiguous`, clauseName, name)
		}
	}
	return found
}

func (s *selection) orderBy() {
	for _, entry := range s.statement.SortClause {
		by := entry.GetSortBy()
		t := s.find(by.Node, "ORDER BY")
		if t.hidden && s.statement.Larg != nil {
			check(pgerr.New(pgerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
				WithDetail("Only result column names can be used, not expressions or functions."), t.expr.Location)
		}
		s.order = append(s.order, sorted{t, s.sortBy(by, located(t.expr, startOf(by.Node, t.expr))).Value.(bound.Direction)})
	}
}

// startOf is where a clause names a target.
func startOf(entry *pg.Node, e *bound.Expr) int32 {
	switch n := entry.Node.(type) {
	case *pg.Node_ColumnRef:
		return n.ColumnRef.Location
	case *pg.Node_AConst:
		return n.AConst.Location
	}
	return e.Location
}

func (s *selection) distinctOn() {
	clause := s.statement.DistinctClause
	if len(clause) == 0 {
		return
	}
	if s.wholeDistinct() {
		for _, key := range s.order {
			if key.hidden {
				fail(key.expr.Location, pgerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
			}
		}
		for _, t := range s.list {
			if !t.hidden {
				t.expr = s.known(t.expr)
				checkEquality(t.expr)
				s.distinct = append(s.distinct, t)
			}
		}
		return
	}
	s.distinct = mapped(clause, func(entry *pg.Node) *target { return s.find(entry, "DISTINCT ON") })
	others := slices.IndexFunc(s.order, func(key sorted) bool { return !slices.Contains(s.distinct, key.target) })
	for i, t := range s.distinct {
		at := startOf(clause[i], t.expr)
		checkEquality(located(t.expr, at))
		if others >= 0 && !slices.ContainsFunc(s.order[:others], func(key sorted) bool { return key.target == t }) {
			fail(at, pgerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
		}
	}
}

// build lays the query out in the order of its evaluation: groups, windows, sets, and then the outputs.
// needed, if not nil, is how many of the first rows will be read.
func (s *selection) build(needed *bound.Expr) *bound.Select {
	if s.grouped() {
		s.aggregate()
	}
	s.rows.from = s.runForEachRow(s.rows.from, s.takeVarying()...)
	if s.level.hasWindows {
		s.hoist(s.level.ownsWindow)
	}
	postponed := s.sortFirst(needed)
	if s.level.hasSets {
		s.hoistSets()
	}
	s.computeKeys(func(t *target) bool { return !t.hidden && funcs.HasSortKey(t.expr.Type) })
	var sequence *bound.Expr
	if (postponed || s.level.hasSets) && len(s.order)+len(s.distinct) > 0 && s.rows.from != nil && !s.wholeDistinct() {
		sequence = s.numberRows(&s.rows)
	}
	query := s.selecting()
	for _, t := range s.list {
		if !t.hidden {
			output := s.output(t.name, t.expr)
			t.column, query.Outputs = output.Column, append(query.Outputs, output)
		}
	}
	query.DistinctOn = mapped(s.distinct, (*target).value)
	query.Order = mapped(s.order, func(key sorted) *bound.Expr { return sortKey(key.value(), key.direction) })
	if sequence != nil {
		query.Order = append(query.Order, ascending(sequence))
	}
	return query
}

// hoist moves the parts of the select list that pass a test into a layer of their own. It reports whether there were any.
func (s *selection) hoist(test func(*bound.Expr) bool) bool {
	var outputs []bound.Output
	for _, t := range s.list {
		t.expr = bound.Rewrite(t.expr, func(e *bound.Expr) *bound.Expr {
			if !test(e) {
				return nil
			}
			return s.outputFor(&outputs, e)
		})
	}
	s.addLayer(outputs)
	return len(outputs) > 0
}

// hoistSets gives set-returning calls their layers, those in the arguments of others first.
func (s *selection) hoistSets() {
	innermost := func(e *bound.Expr) bool { return s.level.ownsSet(e) && findInArgs(e, s.level.ownsSet) == nil }
	for more := true; more; {
		more = s.hoist(innermost)
	}
}

// expandSets is hoistSets for other expressions than a select list's.
func (b *Binder) expandSets(r *rows, exprs []*bound.Expr) []*bound.Expr {
	if !b.level.hasSets {
		return exprs
	}
	s := &selection{Binder: b, rows: *r, list: mapped(exprs, func(e *bound.Expr) *target { return &target{expr: e} })}
	s.hoistSets()
	*r = s.rows
	return mapped(s.list, func(t *target) *bound.Expr { return t.expr })
}

// outputFor refers to the output that computes e, adding it if need be.
func (b *Binder) outputFor(outputs *[]bound.Output, e *bound.Expr) *bound.Expr {
	b.checkStopped()
	i := slices.IndexFunc(*outputs, func(output bound.Output) bool { return bound.Equal(output.Expr, e) })
	if i < 0 || bound.Find(e, (*bound.Expr).IsVolatile) != nil {
		i, *outputs = len(*outputs), append(*outputs, b.output("", e))
	}
	return located(ref((*outputs)[i].Column), e.Location)
}

// wholeDistinct reports a DISTINCT with no ON.
func (s *selection) wholeDistinct() bool {
	return len(s.statement.DistinctClause) > 0 && s.statement.DistinctClause[0].Node == nil
}
