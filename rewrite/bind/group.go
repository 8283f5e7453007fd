package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// Postgres's limits.
const (
	maxGroupingSets = 4096
	maxCubeElements = 12
)

var groupBy = clause{name: "GROUP BY", sets: true}

func (s *selection) grouped() bool { return s.sets != nil || s.having != nil || s.level.aggregates }

func (s *selection) groupBy() {
	if len(s.statement.GroupClause) == 0 {
		return
	}
	defer s.in(groupBy)()
	s.sets = [][]int{nil}
	for _, entry := range s.statement.GroupClause {
		s.sets = product(s.sets, s.groupingSets(entry))
	}
	if s.statement.GroupDistinct {
		slices.SortFunc(s.sets, slices.Compare)
		s.sets = slices.CompactFunc(s.sets, slices.Equal)
	}
}

func product(left, right [][]int) (sets [][]int) {
	checkSetCount(len(left) * len(right))
	for _, x := range left {
		for _, y := range right {
			set := slices.Concat(x, y)
			slices.Sort(set)
			sets = append(sets, slices.Compact(set))
		}
	}
	return sets
}

func checkSetCount(count int) {
	if count > maxGroupingSets {
		fail(nowhere, pgerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)
	}
}

// groupingSets lists the sets that one entry stands for.
func (s *selection) groupingSets(entry *pg.Node) [][]int {
	set := entry.GetGroupingSet()
	if set == nil {
		return [][]int{s.groupKeys(entry)}
	}
	sets := [][]int{nil}
	switch set.Kind {
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		checkSetCount(len(set.Content))
		for _, element := range set.Content {
			sets = slices.Insert(sets, 0, slices.Concat(sets[0], s.groupKeys(element)))
		}
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		if len(set.Content) > maxCubeElements {
			fail(set.Location, pgerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)
		}
		for _, element := range set.Content {
			sets = product(sets, [][]int{s.groupKeys(element), nil})
		}
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		sets = nil
		for _, element := range set.Content {
			sets = append(sets, s.groupingSets(element)...)
			checkSetCount(len(sets))
		}
	}
	return sets
}

// groupKeys binds a key, or several in parentheses.
func (s *selection) groupKeys(entry *pg.Node) []int {
	if row := entry.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		return slices.Concat(mapped(row.Args, s.groupKeys)...)
	}
	t := s.find(entry, groupBy.name)
	key := t.expr
	if inner := bound.Find(key, s.level.ownsAggregate); inner != nil {
		fail(inner.Location, pgerr.GroupingError, "aggregate functions are not allowed in GROUP BY")
	}
	if inner := bound.Find(key, s.level.ownsWindow); inner != nil {
		fail(inner.Location, pgerr.WindowingError, "window functions are not allowed in GROUP BY")
	}
	checkEquality(located(key, startOf(entry, key)))
	if !slices.Contains(s.keys, t) { // two outputs are two keys, even if they are equal
		s.keys = append(s.keys, t)
	}
	return []int{slices.Index(s.keys, t)}
}

func (s *selection) keyIndex(e *bound.Expr) int {
	s.checkStopped()
	return slices.IndexFunc(s.keys, func(key *target) bool { return bound.Equal(key.expr, e) })
}

// aggregate adds the layer that groups, and makes the select list and HAVING refer to it.
func (s *selection) aggregate() {
	if s.sets == nil {
		s.sets = [][]int{nil}
	}
	keyTargets := s.keys
	s.keys = mapped(keyTargets, func(t *target) *target { return new(*t) }) // the select list is about to change
	outputs := mapped(s.keys, func(key *target) bound.Output { return s.output("", key.expr) })
	var aggregates []bound.Output
	keyOf := func(e *bound.Expr) *bound.Expr {
		if i := s.keyIndex(e); i >= 0 && (e.Op != bound.Const || len(s.sets) > 1) {
			return located(ref(outputs[i].Column), e.Location)
		}
		return nil
	}
	replace := func(e *bound.Expr) *bound.Expr {
		switch key := keyOf(e); {
		case key != nil:
			return key
		case s.level.ownsAggregate(e) && e.Op == bound.Grouping:
			return s.outputFor(&aggregates, node(bound.Grouping, e.Type, mapped(e.Args, func(arg *bound.Expr) *bound.Expr {
				if s.keyIndex(arg) < 0 {
					fail(arg.Location, pgerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")
				}
				return ref(outputs[s.keyIndex(arg)].Column)
			})...))
		case s.level.ownsAggregate(e):
			return s.outputFor(&aggregates, e)
		case e.Op == bound.Ref && e.Column.Level == s.level.depth:
			s.checkDependent(e)
			return s.outputFor(&aggregates, s.function("any_value", e.Location, e))
		}
		return nil
	}
	for _, t := range s.list {
		if i := slices.Index(keyTargets, t); i >= 0 && len(s.sets) > 1 {
			t.expr = located(ref(outputs[i].Column), t.expr.Location)
		} else {
			t.expr = bound.Rewrite(t.expr, replace)
		}
	}
	having := bound.Rewrite(s.having, replace)

	s.rows.from = s.runForEachRow(s.rows.from, s.takeVaryingIn(slices.Concat(outputs, aggregates))...)
	for i, key := range s.expandSets(&s.rows, mapped(s.keys, func(key *target) *bound.Expr { return key.expr })) {
		outputs[i].Expr = key
	}
	s.keepOrder(aggregates)
	layer := s.selecting(append(outputs, aggregates...)...)
	layer.Sets, layer.Keys = s.sets, len(s.keys)
	s.rows = rows{layer, having}
}

// checkDependent refuses a column that is not grouped by, unless its table's primary key is.
func (s *selection) checkDependent(e *bound.Expr) {
	table := e.Column.Table
	grouped := func(position int) bool {
		key := s.keyIndex(ref(table.Columns[position]))
		return !slices.ContainsFunc(s.sets, func(set []int) bool { return !slices.Contains(set, key) })
	}
	if table != nil && (table.Relation.TenantColumn == "" || s.Env.Access.Acting() != "" || grouped(table.Relation.TenantIndex())) {
		for _, key := range table.Relation.Constraints {
			ungrouped := func(position int) bool { return position != table.Relation.TenantIndex() && !grouped(position) }
			if key.Kind == catalog.PrimaryKey && !slices.ContainsFunc(key.Columns, ungrouped) {
				if s.defining != nil && s.view == nil && e.Column.Position >= 0 && s.defining.Columns[table.Relation.OID] != nil {
					s.defining.Columns[table.Relation.OID][e.Column.Position].ByKey = true
				}
				return
			}
		}
	}
	name := e.Column.Name
	for _, it := range s.level.items {
		if it.table == table && table != nil {
			name = it.name + "." + name
		}
	}
	fail(e.Location, pgerr.GroupingError, `column "%s" must appear in the GROUP BY clause or be used in an aggregate function`, name)
}
