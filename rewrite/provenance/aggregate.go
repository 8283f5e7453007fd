package provenance

import (
	"slices"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// members says which of a group's rows count.
type members struct {
	// of is the aggregate that narrows them, if any.
	of        *bound.Expr
	condition *bound.Expr
	// extreme, if set, must equal the aggregate's result.
	extreme, distinct *bound.Expr
}

// members gives the rows whose arguments an aggregate or a window function used.
func (c call) members() members {
	m := members{of: c.Expr, condition: again(c.filter)}
	strict := c.args
	if c.is("string_agg") {
		strict = c.args[:1]
	} else if c.collects() {
		strict = nil
	}
	for _, arg := range strict {
		if !isVolatile(arg) {
			m.condition = and(m.condition, sql("(%s IS NOT NULL)", arg))
		}
	}
	if c.isExtreme() {
		m.extreme = again(c.args[0])
	} else if c.Distinct {
		m.distinct = again(c.args[0])
	}
	return m
}

// keyed returns a hash of a group's keys as its members compute it, given that and its result.
func (m members) keyed(member, group *bound.Expr) (key, ids *bound.Expr) {
	if m.extreme == nil {
		return member, group
	}
	return Hash(member, m.extreme), Hash(group, m.of)
}

// arguments gives the terms that an aggregate's value takes from one row. For count(*) that is the row.
func (t *Tracer) arguments(s *bound.Select, c call) Terms {
	if len(c.args) == 0 {
		return t.row(s.From, Value)
	}
	return t.exprs(Value, c.args...)
}

func (t *Tracer) aggregated(s *bound.Select, position int, kind Kind) Terms {
	e := s.Outputs[position].Expr
	switch {
	case position < s.Keys:
		return t.eachSet(s, members{}, func(set []int) Terms {
			if !slices.Contains(set, position) {
				return nil
			}
			return t.expr(e, kind)
		})
	case e.Op == bound.Grouping:
		return nil
	case kind == Context:
		return t.eachSet(s, members{}, func([]int) Terms { return t.deciding(kind, e.Args...) })
	}
	c := callOf(e)
	return t.eachSet(s, c.members(), func([]int) Terms { return t.arguments(s, c) })
}

func (t *Tracer) groupRow(s *bound.Select, kind Kind) Terms {
	return t.eachSet(s, members{}, func(set []int) Terms { return union(t.input(s, kind), t.deciding(kind, keysOf(s, set)...)) })
}

func keysOf(s *bound.Select, set []int) (keys []*bound.Expr) {
	for _, position := range set {
		keys = append(keys, s.Outputs[position].Expr)
	}
	return keys
}

// eachSet gives the rows of each grouping set the terms of their members.
func (t *Tracer) eachSet(s *bound.Select, m members, inner func(set []int) Terms) (all Terms) {
	for i, set := range s.Sets {
		if slices.ContainsFunc(s.Sets[:i], func(other []int) bool { return slices.Equal(other, set) }) {
			continue
		}
		terms := t.gathered(s, i, m, inner(set))
		if len(s.Sets) > 1 && s.Keys > 0 {
			terms = terms.when(belongsTo(s, set))
		}
		all = union(all, t.export(s, terms))
	}
	return all
}

// belongsTo holds for the rows of a grouping set.
func belongsTo(s *bound.Select, set []int) (condition *bound.Expr) {
	for position, output := range s.Outputs[:s.Keys] {
		test := "(%s = 1)"
		if slices.Contains(set, position) {
			test = "(%s = 0)"
		}
		condition = and(condition, sql(test, &bound.Expr{Op: bound.Grouping, Type: types.Of(types.Int4), Args: []*bound.Expr{ref(output.Column)}}))
	}
	return condition
}

// gathered returns terms whose IDs are aggregates.
func (t *Tracer) gathered(s *bound.Select, set int, m members, inner Terms) Terms {
	if len(inner) == 0 {
		return nil
	}
	keys := keysOf(s, s.Sets[set])
	var all []*bound.Expr
	for _, output := range s.Outputs {
		if output.Column.ID < firstID {
			all = append(all, output.Expr.Args...)
		}
	}
	if t.repeatable(s, append(keysOf(s, s.Sets[set]), m.extreme), all...) {
		if m.condition != nil && m.extreme == nil && m.distinct == nil { // so that one reading of the group serves all its aggregates
			inner, m = inner.when(m.condition), members{}
		}
		key, ids := m.keyed(Hash(keys...), sql("first(%s)", Hash(keys...)))
		link := Link{From: s.From, Where: and(s.Where, m.condition), Key: key, Distinct: m.distinct}
		if m.extreme == nil {
			link.Group = s
		}
		return t.link([3]any{s, set, m.of}, link).term(ids, inner)
	}
	// An aggregate of nothing but an outer query's columns would be that query's, so they are copied first.
	below := t.below(s)
	return inner.listed(func(term Term) *bound.Expr { return m.list(t.output(below, term.IDs)) })
}

func (m members) list(ids *bound.Expr) *bound.Expr {
	switch {
	case m.extreme != nil:
		pairs := sql("list({'key': %s, 'ids': %s}) FILTER (WHERE %s)", Hash(m.extreme), ids, m.condition)
		return sql("list_transform([{'best': %s, 'pairs': %s}], lambda whole: "+
			"list_transform(list_filter(whole.pairs, lambda pair: pair.key = whole.best), lambda pair: pair.ids))[1]", Hash(m.of), pairs)
	case m.condition != nil:
		return sql("list(%s) FILTER (WHERE %s)", ids, m.condition)
	}
	return sql("list(%s)", ids)
}
