package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// source is a bound FROM item with its names. The last item has all its fields.
type source struct {
	relation bound.Relation
	items    []*item
	// lateral says that it may refer to what comes before it, and varies that variesByRow holds too.
	lateral, varies bool
}

func (s source) whole() *item { return s.items[len(s.items)-1] }

// from binds a FROM list, joined to first if that is not nil, and adds its names to the current query.
func (b *Binder) from(first bound.Relation, list []*pg.Node) bound.Relation {
	defer b.in(clause{name: "FROM clause of their own query level"})()
	for _, entry := range list {
		next := b.fromItem(entry)
		checkNames(b.level.items, next.items)
		b.level.items = append(b.level.items, next.items...)
		if first == nil {
			first = next.relation
		} else {
			join := &bound.Join{Kind: bound.InnerJoin, Left: first, Right: next.relation}
			b.separate(join, next)
			first = join
		}
	}
	b.takeVarying() // those within FROM cannot see a number that is given to its rows
	return first
}

// nest starts to track which outputs of a query in FROM are read. So far only its own keys are.
func (b *Binder) nest(query *bound.Select) {
	for _, output := range query.Outputs {
		output.Column.Used = false
	}
	bound.FindIn(&bound.Select{Order: query.Order, DistinctOn: query.DistinctOn}, func(e *bound.Expr) bool {
		if isRef(e) {
			e.Column.Used = true
		}
		return false
	})
	b.level.nested = append(b.level.nested, query)
}

// dropUnread empties those outputs of FROM's queries that nothing reads and that have a subquery, which the engine would still run.
func (b *Binder) dropUnread() {
	for _, query := range b.level.nested {
		for i, output := range query.Outputs {
			if e := output.Expr; !output.Column.Used && bound.Find(e, isSubquery) != nil && bound.Find(e, (*bound.Expr).IsVolatile) == nil {
				query.Outputs[i].Expr = null(e.Type)
			}
		}
	}
}

func isSubquery(e *bound.Expr) bool { return e.Query != nil }

func checkNames(left, right []*item) {
	for _, x := range left {
		for _, y := range right {
			if x.name == y.name && x.name != "" && (x.relation == nil || y.relation == nil || x.relation == y.relation) {
				fail(nowhere, pgerr.DuplicateAlias, `table name "%s" specified more than once`, x.name)
			}
		}
	}
}

// fromItem binds an entry so that an outer join around it can tell whether it has a row.
func (b *Binder) fromItem(entry *pg.Node) source {
	lastOuter := b.lastID
	s := b.unmarked(entry)
	if query, isQuery := s.relation.(*bound.Select); isQuery {
		b.nest(query)
	}
	s.varies = s.lateral && variesByRow(s.relation, lastOuter)
	if whole := s.whole(); whole.name != "" {
		whole.present = b.newColumn("", boolType)
		whole.present.Level = b.level.depth
		s.relation = &bound.Marked{Relation: s.relation, Present: whole.present}
	}
	return s
}

func (b *Binder) unmarked(entry *pg.Node) source {
	b.countTables(1)
	switch n := entry.Node.(type) {
	case *pg.Node_RangeVar:
		relation, it := b.named(n.RangeVar)
		return source{relation: relation, items: []*item{b.aliased(it, n.RangeVar.Alias, "table")}}
	case *pg.Node_RangeSubselect:
		if !n.RangeSubselect.Lateral {
			defer b.seeing()()
		}
		query := b.query(n.RangeSubselect.Subquery.GetSelectStmt())
		it := &item{fields: b.fieldsOf(query.Columns()), opaque: true}
		return source{relation: query, items: []*item{b.aliased(it, n.RangeSubselect.Alias, "table")}, lateral: n.RangeSubselect.Lateral}
	case *pg.Node_RangeFunction:
		relation, it := b.functions(n.RangeFunction)
		return source{relation: relation, items: []*item{b.aliased(it, n.RangeFunction.Alias, "table")}, lateral: true}
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr)
	case *pg.Node_RangeTableSample:
		return b.sample(n.RangeTableSample)
	}
	refuse(nowhere, "a FROM item of the kind %s", nodeName(entry))
	return source{}
}

// aliased renames an item and its first fields.
func (b *Binder) aliased(it *item, alias *pg.Alias, noun string) *item {
	b.level.declared = append(b.level.declared, it.name, alias.GetAliasname())
	if alias == nil {
		return it
	}
	it.name, it.relation = alias.Aliasname, nil
	if available := len(it.visible()); len(alias.Colnames) > available {
		fail(nowhere, pgerr.InvalidColumnReference, `%s "%s" has %d columns available but %d columns specified`,
			noun, it.name, available, len(alias.Colnames))
	}
	for i, name := range stringsOf(alias.Colnames) {
		it.fields[i].name, it.fields[i].loose = name, false
	}
	return it
}

var joinKinds = map[pg.JoinType]bound.JoinKind{
	pg.JoinType_JOIN_INNER: bound.InnerJoin, pg.JoinType_JOIN_LEFT: bound.LeftJoin,
	pg.JoinType_JOIN_RIGHT: bound.RightJoin, pg.JoinType_JOIN_FULL: bound.FullJoin,
}

func (b *Binder) join(e *pg.JoinExpr) source {
	kind := joinKinds[e.Jointype]
	keepsLeft, keepsRight := kind == bound.LeftJoin || kind == bound.FullJoin, kind == bound.RightJoin || kind == bound.FullJoin
	lastOuter := b.lastID
	left := b.joinInput(e.Larg, keepsRight)
	lastLeft := b.lastID
	done := b.seeing(slices.Concat(b.level.items, edited(left.items, func(it *item) { it.unreachable = keepsRight }))...)
	right := b.joinInput(e.Rarg, keepsLeft)
	done()
	checkNames(left.items, right.items)

	join := &bound.Join{Kind: kind, Left: left.relation, Right: right.relation}
	if !keepsRight {
		b.separate(join, right)
	}
	whole := &item{fields: slices.Concat(left.whole().fields, right.whole().fields)}
	items := slices.Concat(
		edited(left.items, func(it *item) { it.qualifiedOnly, it.nullable = true, it.nullable || keepsRight }),
		edited(right.items, func(it *item) { it.qualifiedOnly, it.nullable = true, it.nullable || keepsLeft }))
	if using := usingNames(e, left.whole(), right.whole()); len(using) > 0 {
		whole.fields = b.using(join, using, left.whole(), right.whole())
		if e.JoinUsingAlias != nil {
			merged := &item{name: e.JoinUsingAlias.Aliasname, fields: whole.fields[:len(using)], qualifiedOnly: true}
			checkNames(items, []*item{merged})
			items = append(items, merged)
		}
	} else {
		defer b.seeing(slices.Concat(left.items, right.items)...)()
		lastRight := b.lastID
		b.takeVarying()
		join.On = b.condition(e.Quals, clause{name: "JOIN/ON"})
		if b.separatePairs(join, b.takeVarying()); keepsRight {
			b.computeInInputs(join, lastOuter, lastLeft, lastRight)
		}
	}
	if kind == bound.LeftJoin && join.On != nil && (right.lateral || bound.Find(join.On, b.reachesOut) != nil) {
		// The engine takes any condition inside a lateral subquery, but few on an outer join that has one.
		join.Right, join.On = &bound.Select{From: join.Right, Where: join.On, PassOn: true}, nil
	}
	if e.Alias != nil {
		whole.fields, whole.opaque, items = whole.visible(), true, nil
	}
	return source{relation: join, items: append(items, b.aliased(whole, e.Alias, "join expression")), lateral: left.lateral || right.lateral}
}

// computeInInputs moves a join's subqueries and outer columns to the input whose columns they read, if that is only one.
// The engine takes neither in the condition of a FULL or RIGHT JOIN. The IDs are the last ones before, in the left and in the right.
func (b *Binder) computeInInputs(join *bound.Join, lastOuter, lastLeft, lastRight int) {
	left, right := rows{from: join.Left}, rows{from: join.Right}
	join.On = bound.Rewrite(join.On, func(e *bound.Expr) *bound.Expr {
		reads := func(after, last int) bool {
			return bound.Find(e, func(e *bound.Expr) bool { return isRef(e) && e.Column.ID > after && e.Column.ID <= last }) != nil
		}
		if !b.reachesOut(e) {
			return nil
		}
		input, output := &left, b.output("", e)
		if reads(lastLeft, lastRight) {
			input = &right
		}
		if input == &right && reads(lastOuter, lastLeft) || bound.Find(e, isPerPair) != nil {
			return e
		}
		input.addLayer([]bound.Output{output})
		return ref(output.Column)
	})
	join.Left, join.Right = left.from, right.from
}

// isPerPair reports a part of a join's condition that has no meaning outside it.
func isPerPair(e *bound.Expr) bool { return e.IsVolatile() || e.Op == bound.Shared }

func (b *Binder) joinInput(entry *pg.Node, nullable bool) source {
	defer func(l *level, outer bool) { l.inNullable = outer }(b.level, b.level.inNullable)
	b.level.inNullable = b.level.inNullable || nullable
	return b.fromItem(entry)
}

// reachesOut reports that e is a subquery, or a column of an outer query.
func (b *Binder) reachesOut(e *bound.Expr) bool { return e.Query != nil || b.level.isOuter(e) }

// edited returns changed copies of items.
func edited(items []*item, edit func(*item)) []*item {
	return mapped(items, func(it *item) *item {
		copied := *it
		edit(&copied)
		return &copied
	})
}

func usingNames(e *pg.JoinExpr, left, right *item) []string {
	names := stringsOf(e.UsingClause)
	if e.IsNatural {
		for _, f := range left.visible() {
			if slices.ContainsFunc(right.visible(), func(other field) bool { return other.name == f.name }) {
				names = append(names, f.name)
			}
		}
	}
	return names
}

// using sets the join's condition, and returns its fields: the merged ones first.
func (b *Binder) using(join *bound.Join, names []string, left, right *item) []field {
	var merged []field
	var tests []*bound.Expr
	leftRest, rightRest := slices.Clone(left.fields), slices.Clone(right.fields)
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			fail(nowhere, pgerr.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name)
		}
		x, y := takeField(&leftRest, name, "left").value(), takeField(&rightRest, name, "right").value()
		both := b.unify("JOIN/USING", x, y)
		tests = append(tests, b.operator("=", nowhere, x, y))
		value := both[0]
		switch join.Kind {
		case bound.RightJoin:
			value = both[1]
		case bound.FullJoin:
			value = node(bound.Coalesce, value.Type, both...)
		}
		merged = append(merged, field{name: name, value: func() *bound.Expr {
			b.spendOn(value)
			return value
		}})
	}
	join.On = and(tests...)
	return slices.Concat(merged, leftRest, rightRest)
}

func takeField(fields *[]field, name, side string) field {
	matches := func(f field) bool { return f.name == name }
	if !slices.ContainsFunc(*fields, matches) {
		matches = func(f field) bool { return f.resembles(name) }
	}
	i := slices.IndexFunc(*fields, matches)
	if i < 0 {
		fail(nowhere, pgerr.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side)
	}
	if slices.ContainsFunc((*fields)[i+1:], matches) {
		fail(nowhere, pgerr.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, side)
	}
	taken := (*fields)[i]
	*fields = slices.Delete(*fields, i, i+1)
	return taken
}
