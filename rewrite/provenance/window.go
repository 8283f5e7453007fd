package provenance

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/rewrite/bound"
)

// window returns terms that are computed in the window's own layer.
func (t *Tracer) window(s *bound.Select, c call, kind Kind) Terms {
	switch {
	case c.readsOneRow():
		return union(t.readRow(c, t.expr(c.args[0], kind)), t.fallback(c, kind), t.overPartition(s, c, members{}, t.deciding(kind, c.over)))
	case c.ranks():
		inner := union(t.exprs(kind, c.order...), t.deciding(kind, c.partition...))
		return union(t.overPartition(s, c, members{}, inner), t.exprs(kind, c.args...))
	case kind == Context:
		return t.overFrame(s, c, members{}, union(t.deciding(kind, c.Args...), t.input(s, kind)))
	}
	return t.overFrame(s, c, c.members(), t.arguments(s, c))
}

// readRow calls the same function on the IDs.
func (t *Tracer) readRow(c call, terms Terms) Terms {
	return terms.changed(func(term Term) *bound.Expr { return c.sameOn(term.IDs) })
}

func (c call) sameOn(value *bound.Expr) *bound.Expr {
	if len(c.args) == 1 {
		return sql(c.name+"(%s) OVER %s", value, again(c.over))
	}
	return sql(c.name+"(%s, %s) OVER %s", value, again(c.args[1]), again(c.over))
}

// fallback gives the terms of the offset and of the default, which counts where there is no row to read.
func (t *Tracer) fallback(c call, kind Kind) (terms Terms) {
	if len(c.args) > 1 {
		terms = t.deciding(kind, c.args[1])
	}
	if len(c.args) > 2 {
		terms = union(terms, t.expr(c.args[2], kind).when(sql("(%s IS NULL)", c.sameOn(sql("true")))))
	}
	return terms
}

func (t *Tracer) requireRepeatable(s *bound.Select, c call, m members) {
	if !t.repeatable(s, append(slices.Clip(c.partition), m.extreme), c.Args...) {
		refuse("a window over " + unrepeatableInput)
	}
}

func (t *Tracer) overPartition(s *bound.Select, c call, m members, inner Terms) Terms {
	if len(inner) == 0 {
		return nil
	}
	t.requireRepeatable(s, c, m)
	key, ids := m.keyed(Hash(c.partition...), Hash(c.partition...))
	return t.link([2]any{c.Expr, m.of}, Link{From: s.From, Where: and(s.Where, m.condition), Key: key}).term(ids, inner)
}

// overFrame numbers the input's rows, so that a frame is a range of numbers.
func (t *Tracer) overFrame(s *bound.Select, c call, m members, inner Terms) Terms {
	switch {
	case len(inner) == 0 || c.wholePartition():
		return t.overPartition(s, c, m, inner)
	case strings.Contains(c.frameText(), "EXCLUDE"):
		refuse("a window frame with EXCLUDE")
	case c.countsRows() && len(c.order) == 0:
		refuse("a frame of ROWS with no ORDER BY")
	}
	t.requireRepeatable(s, c, m)
	order := slices.Concat([]*bound.Expr{ascending(Hash(c.partition...))}, c.order, t.tieBreakers(s.From))
	below := t.below(s)
	n := t.output(below, sql("row_number() OVER %s", &bound.Expr{Op: bound.Over, Args: order}))
	key, ids := m.keyed(Hash(), Hash())
	link := Link{From: below, Where: m.condition, Key: sql("{'n': %s, 'tie': %s}", n, key), Framed: true}
	return t.link([2]any{c.Expr, m.of}, link).term(sql("{'first': min(%[1]s) OVER %[2]s, 'last': max(%[1]s) OVER %[2]s, 'tie': %[3]s}", n, c.over, ids), inner)
}
