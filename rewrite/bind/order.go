package bind

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// Postgres hands a sorted subquery's rows to an aggregate in their order, and queries count on it.
// The engine's threads each take a part, so the aggregate must be told the order.

// exposeOrder adds outputs so that a query's order can be repeated outside it, and returns the keys for that.
func (b *Binder) exposeOrder(query *bound.Select) []*bound.Expr {
	for i, key := range query.Order {
		if e := key.Args[0]; e.Op != bound.Ref || !slices.Contains(query.Columns(), e.Column) {
			output := b.output("", e)
			query.Outputs = append(query.Outputs, output)
			query.Order[i] = sortKey(ref(output.Column), key.Value.(bound.Direction))
		}
	}
	return slices.Clone(query.Order)
}

// orderOf returns keys, on a relation's columns, for the order that some ORDER BY within gives its rows.
// It adds the columns that they need.
func (b *Binder) orderOf(relation bound.Relation) []*bound.Expr {
	switch r := relation.(type) {
	case *bound.Marked:
		return b.orderOf(r.Relation)
	case *bound.Select:
		return b.orderOfQuery(r)
	case *bound.CTERef:
		if query, isSelect := r.CTE.Query.(*bound.Select); isSelect {
			keys := b.orderOfQuery(query)
			columns := query.Columns()
			r.Columns = slices.Concat(r.Columns, b.copies(columns[len(r.Columns):]))
			return rekeyed(keys, func(e *bound.Expr) *bound.Column { return r.Columns[slices.Index(columns, e.Column)] })
		}
	}
	return nil
}

func (b *Binder) orderOfQuery(query *bound.Select) []*bound.Expr {
	if len(query.Order) > 0 || query.Sets != nil || len(query.DistinctOn) > 0 {
		return b.exposeOrder(query)
	}
	return rekeyed(b.orderOf(query.From), func(e *bound.Expr) *bound.Column {
		output := b.output("", e)
		query.Outputs = append(query.Outputs, output)
		return output.Column
	})
}

// rekeyed returns keys with the same directions, on other columns.
func rekeyed(keys []*bound.Expr, column func(*bound.Expr) *bound.Column) []*bound.Expr {
	return mapped(keys, func(key *bound.Expr) *bound.Expr {
		return sortKey(ref(column(key.Args[0])), key.Value.(bound.Direction))
	})
}

// keepOrder gives the order of the query's rows to those aggregates that collect values and have none of their own.
func (s *selection) keepOrder(aggregates []bound.Output) {
	var order []*bound.Expr
	for i, aggregate := range aggregates {
		e := *aggregate.Expr
		collects := e.Op == bound.Call && e.Match.Func.Kind == funcs.Aggregate && strings.Contains(e.Match.Func.Name, "_agg")
		if !collects || e.Distinct || slices.ContainsFunc(e.Args, func(arg *bound.Expr) bool { return arg.Op == bound.Sort }) {
			continue
		}
		if order == nil {
			order = s.orderOf(s.rows.from)
		}
		e.Args = slices.Concat(e.Args, order)
		aggregates[i].Expr = &e
	}
}

// isKey reports that the query sorts or compares its rows by a target.
func (s *selection) isKey(t *target) bool {
	return slices.Contains(s.distinct, t) || slices.ContainsFunc(s.order, func(key sorted) bool { return key.target == t })
}

// computeKeys gives a layer to those keys that pass a test. The engine cannot sort by a function of a volatile output.
func (s *selection) computeKeys(test func(*target) bool) {
	var keys []*target
	for _, t := range s.list {
		if test(t) && s.isKey(t) {
			keys = append(keys, t)
		}
	}
	for i, e := range s.compute(&s.rows, mapped(keys, func(t *target) *bound.Expr { return t.expr })...) {
		keys[i].expr = located(e, keys[i].expr.Location)
	}
}

// sortFirst sorts and limits the rows ahead of the select list, where Postgres does and it would show:
// nextval then counts in the order of the result, and DISTINCT ON keeps all of a set. It reports whether it did.
func (s *selection) sortFirst(needed *bound.Expr) bool {
	has := func(inKey bool, test func(*bound.Expr) bool) bool {
		return slices.ContainsFunc(s.list, func(t *target) bool { return bound.Find(t.expr, test) != nil && s.isKey(t) == inKey })
	}
	if len(s.order) == 0 || s.rows.from == nil || s.wholeDistinct() || s.level.hasSets && has(true, s.level.ownsSet) {
		return false
	}
	if !has(false, (*bound.Expr).IsVolatile) && (!s.level.hasSets || len(s.distinct) == 0) {
		return false
	}
	s.computeKeys(func(*target) bool { return true })
	layer := s.selectingAll()
	layer.DistinctOn = mapped(s.distinct, func(t *target) *bound.Expr { return t.expr })
	layer.Order = mapped(s.order, func(key sorted) *bound.Expr { return sortKey(key.expr, key.direction) })
	if !s.level.hasSets {
		layer.Limit = needed
	}
	s.rows, s.distinct = rows{from: layer}, nil
	return true
}
