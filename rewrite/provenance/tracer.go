package provenance

import (
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// firstID is above the ID of any column that the binder makes.
const firstID = 100_000_000

// Tracer changes one query in place. A column's terms can be used wherever the column can.
type Tracer struct {
	*Flow
	query  *bound.Select
	lastID int
	// known has the terms of columns, relations and subqueries, and links those of operators.
	known   map[question]Terms
	links   map[any]*Link
	wrapped map[any]*bound.Select
}

type question struct {
	about any
	kind  Kind
}

// New prepares to trace a query.
func New(query *bound.Select) *Tracer {
	return &Tracer{Flow: NewFlow(query), query: query, lastID: firstID, known: map[question]Terms{}, links: map[any]*Link{}, wrapped: map[any]*bound.Select{}}
}

// Cell returns the terms of an output, or with plan.RowID of the row. Their IDs refer to outputs, which it adds.
func (t *Tracer) Cell(position int, kind Kind) (terms Terms, err error) {
	defer recovered(&err)
	if position != plan.RowID {
		terms = t.column(t.query.Outputs[position].Column, kind)
	}
	if position == plan.RowID || kind == Context {
		terms = union(terms, t.row(t.query, kind))
	}
	return terms, nil
}

// Parts returns the terms of the rows that each of a link's rows is made of.
func (t *Tracer) Parts(link *Link) (_ Terms, err error) {
	defer recovered(&err)
	return t.row(link.From, Value), nil
}

// Merged returns the terms of several calls of Cell as one list.
func Merged(lists ...Terms) (_ Terms, err error) {
	defer recovered(&err)
	return union(lists...), nil
}

// Over returns a query of expressions on a relation's rows.
func (t *Tracer) Over(from bound.Relation, where *bound.Expr, exprs ...*bound.Expr) *bound.Select {
	s := &bound.Select{From: from, Where: where}
	for _, e := range exprs {
		t.addOutput(s, e)
	}
	return s
}

func (t *Tracer) newColumn(owner bound.Relation, like *bound.Expr) *bound.Column {
	t.lastID++
	c := &bound.Column{ID: t.lastID, Type: like.Type}
	t.owners[c] = owner
	return c
}

func (t *Tracer) addOutput(s *bound.Select, e *bound.Expr) *bound.Expr {
	c := t.newColumn(s, e)
	s.Outputs = append(s.Outputs, bound.Output{Column: c, Expr: e})
	return ref(c)
}

// output refers to an added output that computes e, adding it if need be.
func (t *Tracer) output(s *bound.Select, e *bound.Expr) *bound.Expr {
	if i := slices.IndexFunc(s.Outputs, func(o bound.Output) bool { return o.Column.ID > firstID && bound.Equal(o.Expr, e) }); i >= 0 {
		return ref(s.Outputs[i].Column)
	}
	return t.addOutput(s, e)
}

// export makes terms on a layer's input usable above it.
func (t *Tracer) export(s *bound.Select, terms Terms) Terms {
	return terms.changed(func(term Term) *bound.Expr {
		if term.IDs.Op == bound.Ref && (s.PassOn || outputIndex(s, term.IDs.Column) >= 0) {
			return term.IDs
		}
		return t.output(s, term.IDs)
	})
}

// below returns a layer between s and its input.
func (t *Tracer) below(s *bound.Select) *bound.Select {
	if t.wrapped[s] == nil {
		t.wrapped[s] = &bound.Select{From: s.From, Where: s.Where, PassOn: true}
		s.From, s.Where = t.wrapped[s], nil
	}
	return t.wrapped[s]
}

func (t *Tracer) once(about any, kind Kind, find func() Terms) Terms {
	terms, known := t.known[question{about, kind}]
	if !known {
		terms = find()
		t.known[question{about, kind}] = terms
	}
	return terms
}

// link returns the one link that a key stands for.
func (t *Tracer) link(key any, link Link) *Link {
	if t.links[key] == nil {
		t.links[key] = &link
	}
	return t.links[key]
}

// repeatable reports whether a layer's input can be queried by itself at another time, and give the same keys and the same rows for the other expressions.
func (t *Tracer) repeatable(s *bound.Select, keys []*bound.Expr, others ...*bound.Expr) bool {
	return !t.Rows(s.From).Has(Chance|Outside) && !t.Exprs(append(others, s.Where)...).Has(Chance|Outside) &&
		!t.Exprs(keys...).Has(Chance|Outside|Noise) && len(outerRefs(s)) == 0
}

// again returns an expression of the user's that is to be evaluated a second time.
func again(e *bound.Expr) *bound.Expr {
	if isVolatile(e) {
		refuse("a volatile function in a subquery, a window or a FILTER")
	}
	return e
}

func isVolatile(e *bound.Expr) bool { return bound.Find(e, (*bound.Expr).IsVolatile) != nil }

func (t *Tracer) exprs(kind Kind, exprs ...*bound.Expr) (terms Terms) {
	for _, e := range exprs {
		terms = append(terms, t.expr(e, kind)...)
	}
	return union(terms)
}

// deciding gives, as context, all the inputs of expressions that choose rows.
func (t *Tracer) deciding(kind Kind, exprs ...*bound.Expr) Terms {
	if kind == Value {
		return nil
	}
	return union(t.exprs(Value, exprs...), t.exprs(Context, exprs...))
}

func (t *Tracer) expr(e *bound.Expr, kind Kind) Terms {
	switch {
	case e == nil, e.Op == bound.Verbatim: // which is the tracer's own
		return nil
	case e.Op == bound.Ref:
		return t.column(e.Column, kind)
	case e.Query != nil:
		return t.once(e, kind, func() Terms { return t.subquery(e, kind) })
	case e.Op != bound.Case:
		return t.exprs(kind, e.Args...)
	}
	var terms Terms
	for i, arg := range e.Args {
		switch {
		case isCondition(e, i):
			terms = append(terms, t.deciding(kind, arg)...)
		case e.Value == bound.ByBranch && i%2 == 1:
			terms = append(terms, t.expr(arg, kind).when(e.Args[i-1])...)
		default:
			terms = append(terms, t.expr(arg, kind)...)
		}
	}
	return union(terms)
}

func (t *Tracer) column(c *bound.Column, kind Kind) Terms {
	return t.once(c, kind, func() Terms {
		switch r := t.owners[c].(type) {
		case *bound.Table:
			if kind == Value && r.Relation.Kind == catalog.KindTable {
				return Terms{{IDs: ref(r.RowID), Table: r.Relation, Column: c.Position, Times: 1}}
			}
		case *bound.CTERef:
			return t.throughCTE(r, t.column(bodyOf(r).Outputs[slices.Index(r.Columns, c)].Column, kind))
		case *bound.Values:
			return t.values(r, slices.Index(r.Columns, c), kind)
		case *bound.Functions:
			return t.exprs(kind, r.Calls...)
		case *bound.SetOp:
			return t.operands(r, slices.Index(r.Columns, c), kind)
		case *bound.Select:
			return t.computed(r, outputIndex(r, c), kind)
		}
		return nil
	})
}

func (t *Tracer) computed(s *bound.Select, position int, kind Kind) Terms {
	switch e := s.Outputs[position].Expr; {
	case s.Sets != nil:
		return t.aggregated(s, position, kind)
	case e.IsWindow():
		return t.export(s, t.window(s, callOf(e), kind))
	default:
		return t.export(s, t.merged(s, t.expr(e, kind)))
	}
}

func (t *Tracer) row(relation bound.Relation, kind Kind) Terms {
	return t.once(relation, kind, func() Terms {
		switch r := relation.(type) {
		case *bound.Table:
			return t.column(r.RowID, kind)
		case *bound.CTERef:
			return t.throughCTE(r, t.row(bodyOf(r), kind))
		case *bound.Functions:
			return t.deciding(kind, r.Calls...)
		case *bound.Marked:
			return t.row(r.Relation, kind)
		case *bound.Join:
			return union(t.row(r.Left, kind), t.row(r.Right, kind), t.deciding(kind, r.On))
		case *bound.SetOp:
			return t.operands(r, allRows, kind)
		case *bound.Select:
			return t.layer(r, kind)
		}
		return nil
	})
}

// input gives the terms of the rows that pass a layer's WHERE.
func (t *Tracer) input(s *bound.Select, kind Kind) Terms {
	return union(t.row(s.From, kind), t.deciding(kind, s.Where))
}

func (t *Tracer) layer(s *bound.Select, kind Kind) Terms {
	if s.Sets != nil {
		return t.groupRow(s, kind)
	}
	terms := t.export(s, t.merged(s, t.input(s, kind)))
	if picks(s) || isDistinct(s) {
		for _, e := range choosers(s) {
			terms = union(terms, t.export(s, t.deciding(kind, e)))
		}
	}
	return terms
}

// merged gives each row of a SELECT DISTINCT the terms of all that are equal to it.
func (t *Tracer) merged(s *bound.Select, terms Terms) Terms {
	if len(terms) == 0 || !isDistinct(s) {
		return terms
	}
	var keys []*bound.Expr
	for _, e := range s.DistinctOn {
		keys = append(keys, s.Outputs[outputIndex(s, e.Column)].Expr)
	}
	if !t.repeatable(s, keys) {
		refuse("DISTINCT over " + unrepeatableInput)
	}
	return t.link(s, Link{From: s.From, Where: s.Where, Key: Hash(keys...)}).term(Hash(keys...), terms)
}

const unrepeatableInput = "a file, a correlated subquery, or values that differ from run to run"

func bodyOf(reference *bound.CTERef) *bound.Select {
	if reference.CTE.Recursive {
		refuse("a recursive WITH query")
	}
	return reference.CTE.Query.(*bound.Select)
}

// throughCTE gives a reference the columns that terms on its query need.
func (t *Tracer) throughCTE(reference *bound.CTERef, terms Terms) Terms {
	body := bodyOf(reference)
	return terms.changed(func(term Term) *bound.Expr {
		position := outputIndex(body, term.IDs.Column)
		for len(reference.Columns) <= position {
			reference.Columns = append(slices.Clip(reference.Columns), t.newColumn(reference, ref(body.Outputs[len(reference.Columns)].Column)))
		}
		return ref(reference.Columns[position])
	})
}

// values adds a column for each term of each row.
func (t *Tracer) values(values *bound.Values, position int, kind Kind) (terms Terms) {
	for own := range values.Rows {
		terms = union(terms, t.expr(values.Rows[own][position], kind).changed(func(term Term) *bound.Expr {
			for i := range values.Rows {
				values.Rows[i] = append(slices.Clip(values.Rows[i]), onlyFor(i == own, term))
			}
			values.Columns = append(slices.Clip(values.Columns), t.newColumn(values, term.IDs))
			return ref(values.Columns[len(values.Columns)-1])
		}))
	}
	return terms
}

// onlyFor is a term's IDs, or a NULL of their type.
func onlyFor(own bool, term Term) *bound.Expr {
	if own {
		return term.IDs
	}
	return sql("CAST(NULL AS " + term.EngineType() + ")")
}
