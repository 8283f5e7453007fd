package lineage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/rewrite"
	"github.com/lakegate/lakegate/rewrite/provenance"
)

// node is a relation, or with no OID a file, and perhaps one of its columns. Its names are today's, unless it has been dropped.
type node struct {
	oid     catalog.OID
	name    string
	dropped bool
	column  string
	// gone marks a column that its table has lost, whose name another may have taken.
	gone bool
}

func (n node) relation() node { return node{oid: n.oid, name: n.name, dropped: n.dropped} }

// edge says that a step or a view makes target from source. A target with no column stands for all of them, and a source with none for its rows.
type edge struct {
	source, target node
	role           provenance.Role
	// snapshot and statement are nil for a view, and for what the reader may not see.
	snapshot, statement types.Value
}

// stepEdges lists a step's edges, with those of temporary tables passed through. It checks no rights.
func (t *tracer) stepEdges(d *plan.Derivation, views bool) (edges []rewrite.Edge) {
	var replay *rewrite.Replay
	if d.Form != "" {
		replay, _ = rewrite.NewReplay(t.ctx, d, t.Txn) // failing which, the tables are known still
	}
	if check(t.ctx.Err()); replay != nil {
		edges = replay.Edges(views)
	} else {
		for _, in := range d.Inputs {
			edges = append(edges, rewrite.Edge{Source: d.Relation(in.Table), Target: d.Target, SourceColumn: plan.RowID, TargetColumn: plan.RowID})
		}
	}
	through := map[catalog.OID][]rewrite.Edge{}
	for _, in := range d.Inputs {
		for _, id := range in.Earlier {
			if earlier := t.steps[id]; earlier != nil && catalog.IsTemporary(in.Table) && in.Table != d.Target.OID {
				through[in.Table] = append(through[in.Table], t.stepEdges(earlier, views)...)
			}
		}
	}
	for _, e := range edges {
		for _, inner := range through[e.Source.OID] {
			if inner.Target.OID == e.Source.OID && inner.TargetColumn == e.SourceColumn {
				inner.Target, inner.TargetColumn, inner.Role = e.Target, e.TargetColumn, inner.Role.Then(e.Role)
				edges = append(edges, inner)
			} else if inner.Target.OID != e.Source.OID && e.SourceColumn == plan.RowID {
				edges = append(edges, inner)
			}
		}
	}
	return kept(edges, func(e rewrite.Edge) bool {
		return e.Source.Kind != catalog.KindTable || !e.Source.Temporary() && (e.Source.OID != e.Target.OID || e.SourceColumn != e.TargetColumn)
	})
}

// nodeOf names a relation and a position in it, as a step had them. ok is false if the reader may not see them.
func (t *tracer) nodeOf(d *plan.Derivation, then *catalog.Relation, position int) (n node, ok bool) {
	number := wholeRow
	if position != plan.RowID {
		number, n.column = then.Columns[position].Number, then.Columns[position].Name
	}
	if now := t.access.Catalog.Incarnation(then); now != nil {
		if n.oid, n.name = now.OID, t.access.Catalog.FullName(now); number != wholeRow && now.Position(number) >= 0 {
			n.column = now.Columns[now.Position(number)].Name
		} else {
			n.gone = number != wholeRow
		}
		return n, t.right(then).shows(then, number)
	}
	n.oid, n.dropped, n.name = then.OID, true, d.Name
	if then.OID != d.Target.OID {
		schema := d.Schemas[slices.IndexFunc(d.Schemas, func(s *catalog.Schema) bool { return s.OID == then.Schema })]
		n.name = ident.Quote(schema.Name) + "." + ident.Quote(then.Name)
	} else if names, _ := ident.Split(d.Name, '.'); len(names) == 2 { // it may have been renamed before the commit
		then = new(*then)
		then.Name = names[1]
	}
	return n, t.right(then).shows(then, number)
}

// statementOf is a step's SQL, or nil if the reader may not see it.
func (t *tracer) statementOf(d *plan.Derivation) types.Value {
	switch {
	case !t.mayQuote(d) || d.Form == "":
		return nil
	case d.Form == plan.AsQuery:
		return "CREATE TABLE " + d.Name + " AS " + d.SQL
	case d.Form == plan.AsView:
		return "CREATE MATERIALIZED VIEW " + d.Name + " AS " + d.Target.View.SQL
	}
	return d.SQL
}

// graph lists the edges that the reader may see: those of the views that there are, and of each kind of step, the last.
func (t *tracer) graph(root *catalog.Relation) (edges []edge) {
	add := func(d *plan.Derivation, e rewrite.Edge, snapshot, statement types.Value) {
		source, seen := t.nodeOf(d, e.Source, e.SourceColumn)
		if target, alsoSeen := t.nodeOf(d, e.Target, e.TargetColumn); seen && alsoSeen && source != target {
			edges = append(edges, edge{source, target, e.Role, snapshot, statement})
		}
	}
	steps := t.readSteps(meta.StepFilter{Latest: true})
	if root.Temporary() {
		own, _ := t.sessionSteps(root)
		steps = append(steps, mapped(own, func(d *plan.Derivation) meta.Step { return meta.Step{Derivation: d} })...)
	} else if t.Txn.HasSteps(root.OID) {
		check(uncommitted(root).WithHint("Commit first."))
	}
	for _, step := range kept(steps, func(step meta.Step) bool { return t.mayKnow(step.Derivation) }) {
		var snapshot types.Value
		if step.Stored != 0 {
			snapshot = step.Stored
		}
		for _, e := range t.stepEdges(step.Derivation, true) {
			if e.Target.Kind == catalog.KindTable {
				add(step.Derivation, e, snapshot, t.statementOf(step.Derivation))
			} else if t.access.Catalog.Relation(e.Target.OID) == nil {
				add(step.Derivation, e, nil, nil)
			}
		}
		if target, seen := t.nodeOf(step.Derivation, step.Target, plan.RowID); seen && t.access.IsAdmin() {
			for _, external := range step.Externals {
				edges = append(edges, edge{source: node{name: external.String()}, target: target, snapshot: snapshot, statement: t.statementOf(step.Derivation)})
			}
		}
	}
	env := *t.Env
	env.Access = t.access
	for _, view := range t.access.Catalog.Relations() {
		if view.Kind != catalog.KindView || !t.right(view).readable {
			continue
		}
		var statement types.Value
		if t.access.IsAdmin() || t.access.AtHome(t.access.Catalog.Schema(view.Schema)) {
			statement = "CREATE VIEW " + t.access.Catalog.FullName(view) + " AS " + view.View.SQL
		}
		own, _ := (&rewrite.Rewriter{Env: &env, Context: t.ctx}).ViewEdges(view) // one that cannot be read has none
		for _, e := range kept(own, func(e rewrite.Edge) bool { return e.Target == view }) {
			add(nil, e, nil, statement)
		}
	}
	return edges
}

// reached is an edge, with the columns that it was reached by, and the fewest steps that it lies from the start.
type reached struct {
	edge
	distance int64
}

// search follows edges from a node, upstream by OID. Downstream a table also inherits the edges of those that it has replaced.
func (c *call) search(start node, edges []edge) []reached {
	down, depth := c.goesDown(), c.count("depth", 0)
	live := map[string]bool{}
	for _, relation := range c.access.Catalog.Relations() {
		live[c.access.Catalog.FullName(relation)] = true
	}
	found, seen := map[[5]string]reached{}, map[node]bool{start: true}
	for level, distance := []node{start}, int64(1); len(level) > 0 && (depth == 0 || distance <= depth); distance++ {
		var next []node
		for _, from := range level {
			for _, e := range edges {
				for _, e := range c.leading(e, from, down, live) {
					to := e.source
					if down {
						to = e.target
					}
					k := [5]string{e.source.name, e.source.column, e.target.name, e.target.column, e.role.String()}
					if earlier, known := found[k]; !known || earlier.distance == distance {
						found[k] = reached{e, distance}
					}
					if !seen[to] {
						seen[to], next = true, append(next, to)
					}
				}
			}
		}
		level = next
	}
	keys := slices.SortedFunc(maps.Keys(found), func(a, b [5]string) int {
		return cmp.Or(cmp.Compare(found[a].distance, found[b].distance), slices.Compare(a[:], b[:]))
	})
	return mapped(keys, func(k [5]string) reached { return found[k] })
}

// leading returns an edge if it leads on from a node, once for each column of the target that it stands for.
func (c *call) leading(e edge, from node, down bool, live map[string]bool) []edge {
	if !down {
		if e.target.oid != from.oid || from.oid == 0 || (e.target.column != from.column || e.target.gone != from.gone) && e.target.column != "" {
			return nil
		}
		e.target.column = from.column
		return []edge{e}
	}
	same := e.source.oid == from.oid || e.source.dropped && e.source.name == from.name
	if !same || e.source.column != from.column || e.source.gone != from.gone || e.target.dropped && live[e.target.name] {
		return nil
	}
	if target := c.access.Catalog.Relation(e.target.oid); e.target.column == "" && from.column != "" {
		if target == nil {
			return nil
		}
		return mapped(target.Columns, func(column catalog.Column) edge {
			e.target.column = column.Name
			return e
		})
	}
	return []edge{e}
}

func (c *call) tableEdges() string {
	root := c.relation()
	edges := mapped(c.graph(root), func(e edge) edge {
		return edge{source: e.source.relation(), target: e.target.relation(), snapshot: e.snapshot, statement: e.statement}
	})
	start, _ := c.nodeOf(nil, root, plan.RowID)
	found := c.search(start, kept(slices.Compact(edges), func(e edge) bool { return e.source != e.target }))
	return c.constant(mapped(found, func(e reached) []types.Value {
		return []types.Value{e.source.name, e.target.name, e.distance, e.snapshot, e.statement}
	}))
}

func (c *call) columnEdges() string {
	root, name := c.relation(), c.args["col"].(string)
	if root.ColumnIndex(name) < 0 {
		check(pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, root.Name))
	}
	start, _ := c.nodeOf(nil, root, root.ColumnIndex(name))
	found := c.search(start, kept(c.graph(root), func(e edge) bool { return e.source.column != "" }))
	return c.constant(mapped(found, func(e reached) []types.Value {
		return []types.Value{e.source.name, e.source.column, e.target.name, e.target.column, typeOf(e.role), e.role.String(), e.distance}
	}))
}

func typeOf(role provenance.Role) string {
	if role.Direct() {
		return "DIRECT"
	}
	return "INDIRECT"
}
