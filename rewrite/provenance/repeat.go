package provenance

import (
	"slices"

	"github.com/lakegate/lakegate/rewrite/bound"
)

// BreakTies makes LIMIT, DISTINCT ON and windows choose by rowid among rows that sort alike,
// so that the query gives the same rows each time. It reports whether there was any such choice.
func (t *Tracer) BreakTies() (any bool, err error) {
	defer recovered(&err)
	var layers []*bound.Select
	Walk(t.query, func(r bound.Relation) {
		if s, ok := r.(*bound.Select); ok {
			layers = append(layers, s)
		}
	}, nil)
	for _, s := range layers {
		switch {
		case !picks(s) || len(s.Order) == 0:
		case isDistinct(s):
			s.Order, any = append(slices.Clip(s.Order), ascending(Hash(s.DistinctOn...))), true
		default:
			s.Order, any = slices.Concat(s.Order, t.tieBreakers(s.From)), true
		}
		for i := range s.Outputs {
			if e := s.Outputs[i].Expr; e.IsWindow() && callOf(e).countsRows() && len(callOf(e).order) > 0 {
				s.Outputs[i].Expr, any = callOf(e).orderedBy(t.tieBreakers(s.From)), true
			}
		}
	}
	return any, nil
}

// tieBreakers are sort keys that tell a relation's rows apart.
func (t *Tracer) tieBreakers(from bound.Relation) (keys []*bound.Expr) {
	for _, term := range t.row(from, Value) {
		if !term.List {
			keys = append(keys, ascending(sql("%s", term.IDs)))
		}
	}
	return keys
}

// orderedBy returns a window function with more sort keys. A frame that counts peers does not affect those that it is used for.
func (c call) orderedBy(keys []*bound.Expr) *bound.Expr {
	over, changed := *c.over, *c.Expr
	if over.Args = slices.Concat(c.partition, c.order, keys); c.frame != nil && !c.ranks() && !c.is("lag", "lead") {
		over.Args = append(over.Args, c.frame)
	}
	changed.Args = append(slices.Clone(c.Args[:len(c.Args)-1]), &over)
	return &changed
}

// Disarm turns into NULL each call that only the original statement may make.
func Disarm(query *bound.Select) {
	Walk(query, nil, func(e *bound.Expr) {
		if unrepeatable(e) {
			*e = bound.Expr{Op: bound.Const, Type: e.Type}
		}
	})
}

// Keys returns outputs that tell all the query's rows apart, if they copy the keys of a layer that groups. Otherwise that is nil.
func (t *Tracer) Keys(width int) (positions []int, group *bound.Select) {
	copies := map[*bound.Column]int{}
	for position, c := range t.query.Columns()[:width] {
		for _, copied := range t.copied(c, false) {
			copies[copied] = position
		}
	}
	for from := bound.Relation(t.query); ; {
		switch r := from.(type) {
		case *bound.Marked:
			from = r.Relation
		case *bound.Select:
			if len(r.Sets) > 1 || slices.ContainsFunc(r.Outputs, func(o bound.Output) bool { return o.Expr.IsSet() }) {
				return nil, nil
			}
			if from = r.From; r.Sets == nil {
				continue
			}
			for _, key := range r.Columns()[:r.Keys] {
				position, copied := copies[key]
				if positions = append(positions, position); !copied {
					return nil, nil
				}
			}
			return positions, r
		default:
			return nil, nil
		}
	}
}

// copied lists a column and those that it is a plain copy of, from the top down.
// With separable, it stops at a layer whose rows depend on rows that have another value in the column.
func (t *Tracer) copied(c *bound.Column, separable bool) []*bound.Column {
	chain := []*bound.Column{c}
	for {
		s, computed := t.owners[c].(*bound.Select)
		if !computed || separable && len(s.Sets) > 1 {
			return chain
		}
		e := s.Outputs[outputIndex(s, c)].Expr
		for e.Op == bound.Cast && e.Args[0].Type == e.Type {
			e = e.Args[0]
		}
		if e.Op != bound.Ref {
			return chain
		}
		c = e.Column
		chain = append(chain, c)
	}
}

// Source returns the table's column that an output copies, if rows of the table that have
// another value there have no effect on the query's rows that have that value. Otherwise it is nil.
func (t *Tracer) Source(position int) *bound.Column {
	separable := true
	Walk(t.query, func(r bound.Relation) {
		switch r := r.(type) {
		case *bound.Select:
			separable = separable && !picks(r) && !slices.ContainsFunc(r.Outputs, func(o bound.Output) bool { return o.Expr.IsWindow() })
		case *bound.Join:
			separable = separable && r.Kind == bound.InnerJoin
		}
	}, nil)
	chain := t.copied(t.query.Outputs[position].Column, true)
	if last := chain[len(chain)-1]; separable && last.Table != nil {
		return last
	}
	return nil
}
