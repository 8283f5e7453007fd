package provenance

import (
	"maps"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// Role is the part that an input plays. The first three are direct, each more so than the next.
type Role uint8

// The roles, which are OpenLineage's subtypes.
const (
	Identity Role = iota
	Transformation
	Aggregation
	Join
	GroupBy
	Filter
	Sort
	Window
	Conditional
)

var roleNames = [...]string{"IDENTITY", "TRANSFORMATION", "AGGREGATION", "JOIN", "GROUP_BY", "FILTER", "SORT", "WINDOW", "CONDITIONAL"}

func (r Role) String() string { return roleNames[r] }

// Direct reports that the output's value is computed from the input's.
func (r Role) Direct() bool { return r <= Aggregation }

// Then is the role of an input that plays r for something that plays outer.
func (r Role) Then(outer Role) Role {
	if r.Direct() || !outer.Direct() {
		return max(min(r, Aggregation), outer)
	}
	return r
}

// Hazard is a reason why running a query again may give other rows.
type Hazard uint8

// The hazards.
const (
	// Chance is a volatile function, a choice among unordered rows, or the state of the system.
	Chance Hazard = 1 << iota
	// Noise is a value that depends on the order in which the engine's threads meet the rows.
	Noise
	// Outside is a file or another database.
	Outside
)

// Edge is an input: a relation's column, its rows as such if Column is plan.RowID, or else a Hazard.
type Edge struct {
	Relation *catalog.Relation
	Column   int
	Hazard   Hazard
	Role     Role
}

// Edges is a set.
type Edges map[Edge]bool

// Has reports whether any of the hazards is among the inputs.
func (edges Edges) Has(hazards Hazard) bool {
	return edges.Any(func(e Edge) bool { return e.Hazard&hazards != 0 })
}

// Any reports whether an edge passes the test.
func (edges Edges) Any(test func(Edge) bool) bool {
	for e := range edges {
		if test(e) {
			return true
		}
	}
	return false
}

func (edges Edges) add(role Role, more Edges) Edges {
	for e := range more {
		e.Role = e.Role.Then(role)
		edges[e] = true
	}
	return edges
}

// Flow finds which columns a query's columns and rows depend on, from the tree alone.
type Flow struct {
	owners owners
	// Views, if not nil, makes views count as inputs, and gathers their queries.
	Views map[*catalog.Relation]*bound.Select

	columns   map[*bound.Column]Edges
	relations map[bound.Relation]Edges
	// recursive has what is known so far of a recursive CTE's columns, and lastly of its rows.
	recursive map[*bound.CTE][]Edges
}

// NewFlow prepares to answer for the parts of a query.
func NewFlow(query *bound.Select) *Flow {
	return &Flow{owners: ownersIn(query), columns: map[*bound.Column]Edges{}, relations: map[bound.Relation]Edges{}, recursive: map[*bound.CTE][]Edges{}}
}

// Column gives the inputs of a column. The caller must not change them.
func (f *Flow) Column(c *bound.Column) Edges {
	if f.columns[c] == nil {
		edges := f.column(c)
		f.columns[c] = edges
	}
	return f.columns[c]
}

func (f *Flow) column(c *bound.Column) Edges {
	switch r := f.owners[c].(type) {
	case *bound.Table:
		if r.Relation.Kind != catalog.KindTable {
			return Edges{{Hazard: Chance}: true}
		}
		return Edges{{Relation: r.Relation, Column: c.Position}: true}
	case *bound.Source:
		return Edges{{Hazard: Outside}: true}
	case *bound.CTERef:
		return f.cte(r.CTE, slices.Index(r.Columns, c))
	case *bound.Values:
		edges, position := Edges{}, slices.Index(r.Columns, c)
		for _, row := range r.Rows {
			edges.add(Identity, f.Exprs(row[position]))
		}
		return edges
	case *bound.Functions:
		return f.Exprs(r.Calls...)
	case *bound.SetOp:
		return f.operands(r, slices.Index(r.Columns, c))
	case *bound.Select:
		if position := outputIndex(r, c); f.stopsAt(r) && position < len(r.View.Columns) {
			return Edges{{Relation: r.View, Column: position}: true}
		}
		return f.Output(r, outputIndex(r, c))
	}
	return Edges{}
}

// Output is Column for a query's output, even if that is a view's.
func (f *Flow) Output(s *bound.Select, position int) Edges {
	e := s.Outputs[position].Expr
	edges := f.Exprs(e)
	if e.Op == bound.Call && e.Match.Func.Name == "count" && len(e.Match.Args) == 0 {
		for edge := range f.Rows(s.From) {
			if edge.Role == Identity {
				edges.add(Aggregation, Edges{edge: true})
			}
		}
	}
	return edges
}

func (f *Flow) stopsAt(s *bound.Select) bool {
	if f.Views != nil && s.View != nil {
		f.Views[s.View] = s
		return true
	}
	return false
}

// allRows stands for the rows, in the place of a column's position.
const allRows = -1

func (f *Flow) operands(operation *bound.SetOp, position int) Edges {
	edges := Edges{}
	for i, input := range operation.Inputs {
		switch subtracted := i > 0 && strings.HasPrefix(operation.Operator, "EXCEPT"); {
		case position != allRows && !subtracted:
			edges.add(Identity, f.Column(input.Outputs[position].Column))
		case position == allRows && operation.Operator == unionAll:
			edges.add(Identity, f.Rows(input))
		case position == allRows && subtracted:
			edges.add(Filter, f.Rows(input)).add(Filter, f.Exprs(refs(input.Columns())...))
		case position == allRows:
			edges.add(Identity, f.Rows(input)).add(GroupBy, f.Exprs(refs(input.Columns())...))
		}
	}
	return edges
}

func (f *Flow) cte(cte *bound.CTE, position int) Edges {
	operation, recursive := cte.Query.(*bound.SetOp)
	switch {
	case !recursive && position == allRows:
		return f.Rows(cte.Query)
	case !recursive:
		return f.Column(cte.Query.(*bound.Select).Outputs[position].Column)
	}
	width := len(operation.Inputs[0].Outputs) + 1
	if f.recursive[cte] == nil {
		f.recursive[cte] = make([]Edges, width)
		for grown := true; grown; {
			grown = false
			clear(f.columns)
			clear(f.relations)
			for i, known := range f.recursive[cte] {
				next := f.operands(operation, i-1)
				maps.Copy(next, known)
				f.recursive[cte][i], grown = next, grown || len(next) > len(known)
			}
		}
	}
	return Edges{}.add(Identity, f.recursive[cte][position+1])
}

// Exprs gives the inputs of expressions, of which some may be nil.
func (f *Flow) Exprs(exprs ...*bound.Expr) Edges {
	edges := Edges{}
	for _, e := range exprs {
		f.expr(edges, Identity, e)
	}
	return edges
}

func (f *Flow) expr(edges Edges, role Role, e *bound.Expr) {
	if e == nil || e.Op == bound.Verbatim {
		return
	}
	if hazard := hazardOf(e); hazard != 0 {
		edges.add(role, Edges{{Hazard: hazard}: true})
	}
	if e.Op == bound.Ref {
		edges.add(role, f.Column(e.Column))
	}
	if e.Query != nil {
		if edges.add(Filter.Then(role), f.Rows(e.Query)); e.Op != bound.Exists {
			edges.add(partRole(e, 0).Then(role), f.Column(e.Query.Outputs[0].Column))
		}
	}
	for i, arg := range e.Args {
		f.expr(edges, partRole(e, i).Then(role), arg)
	}
}

// partRole is the role of an expression's argument.
func partRole(e *bound.Expr, i int) Role {
	switch {
	case e.Op == bound.Case && isCondition(e, i):
		return Conditional
	case e.Op == bound.Case && e.Value == bound.ByBranch, e.Op == bound.Scalar:
		return Identity
	case e.Op == bound.Filter:
		return Filter
	case e.Op == bound.Over:
		return Window
	case e.Op == bound.Sort:
		return Sort
	case e.Op == bound.Grouping:
		return GroupBy
	case e.Op == bound.Call && (e.Match.Func.Kind == funcs.Aggregate || e.Match.Func.Kind == funcs.OrderedSet):
		return Aggregation
	}
	return Transformation
}

func isCondition(cases *bound.Expr, i int) bool { return i%2 == 0 && i < len(cases.Args)-1 }

// Rows gives what decides which rows a relation has. The rows of the tables that they are made of have the role Identity.
func (f *Flow) Rows(relation bound.Relation) Edges {
	if f.relations[relation] == nil {
		edges := f.rows(relation)
		f.relations[relation] = edges
	}
	return f.relations[relation]
}

func (f *Flow) rows(relation bound.Relation) Edges {
	switch r := relation.(type) {
	case *bound.Table:
		return f.Column(r.RowID)
	case *bound.Source:
		return Edges{{Hazard: Outside}: true}
	case *bound.CTERef:
		return f.cte(r.CTE, allRows)
	case *bound.Functions:
		return Edges{}.add(Join, f.Exprs(r.Calls...))
	case *bound.Marked:
		return f.Rows(r.Relation)
	case *bound.Join:
		return Edges{}.add(Identity, f.Rows(r.Left)).add(Identity, f.Rows(r.Right)).add(Join, f.Exprs(r.On))
	case *bound.SetOp:
		return f.operands(r, allRows)
	case *bound.Select:
		if f.stopsAt(r) {
			return Edges{{Relation: r.View, Column: plan.RowID}: true}
		}
		return f.Layer(r)
	}
	return Edges{}
}

// Layer is Rows for a query, even if that is a view's.
func (f *Flow) Layer(s *bound.Select) Edges {
	edges := Edges{}.add(Identity, f.Rows(s.From)).add(Filter, f.Exprs(s.Where, s.Limit, s.Offset)).add(GroupBy, f.Exprs(s.DistinctOn...))
	for i, output := range s.Outputs {
		if i < s.Keys {
			edges.add(GroupBy, f.Exprs(output.Expr))
		} else if output.Expr.IsSet() {
			edges.add(Join, f.Exprs(output.Expr))
		}
	}
	for edge := range f.Exprs(s.Order...) {
		if edge.Hazard == 0 || picks(s) {
			edges[edge] = true
		}
	}
	if picks(s) && len(s.Order) == 0 {
		edges[Edge{Hazard: Chance, Role: Filter}] = true
	}
	return edges
}

// sessionPrefixes start the names of the functions that read the session or the catalogs.
var sessionPrefixes = []string{"pg_", "has_", "current_s", "inet_", "to_reg", "obj_description", "col_description", "shobj_description", "format_type", "version"}

// hazardOf looks at the top of an expression alone.
func hazardOf(e *bound.Expr) Hazard {
	if e.Op == bound.Draw { // whose seed may be another each time
		return Chance
	} else if e.Op != bound.Call {
		return 0
	}
	c := callOf(e)
	switch aggregates := e.Match.Func.Kind == funcs.Aggregate; {
	case unrepeatable(e), c.over != nil && len(c.order) == 0 && c.countsRows():
		return Chance
	case c.readsOneRow() && !c.countsRows(), c.is("any_value"), aggregates && c.collects() && len(c.sort) == 0:
		return Noise
	case aggregates && !c.isExtreme() && (e.Type.OID == types.Float4 || e.Type.OID == types.Float8):
		return Noise
	}
	return 0
}

// unrepeatable reports that e itself is a call that only its own statement may make.
func unrepeatable(e *bound.Expr) bool {
	return e.IsVolatile() || e.Op == bound.Call && e.Match.Func.Kind == funcs.Scalar &&
		slices.ContainsFunc(sessionPrefixes, func(prefix string) bool { return strings.HasPrefix(e.Match.Func.Name, prefix) })
}

// collects reports that an aggregate lists its rows.
func (c call) collects() bool { return strings.Contains(c.name, "_agg") }

// countsRows reports that a window function tells apart rows that sort alike.
func (c call) countsRows() bool {
	return c.is("row_number", "ntile", "lag", "lead") || !c.ranks() && strings.HasPrefix(c.frameText(), "ROWS") && !c.wholePartition()
}

func (c call) wholePartition() bool {
	return c.frame == nil && len(c.order) == 0 || strings.HasSuffix(c.frameText(), "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING")
}
