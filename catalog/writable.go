package catalog

import "slices"

// Route is how a write to a relation reaches a table.
type Route struct {
	// Views are those that it passes through, from the outermost.
	Views []*Relation
	Table *Relation
	// Positions has the table's column for each of the relation's, or -1 for one that is computed.
	Positions []int
}

// RouteOf returns nil for a relation that cannot be written to.
func (c *Catalog) RouteOf(r *Relation) *Route {
	route := &Route{Table: r, Positions: make([]int, len(r.Columns))}
	for i := range route.Positions {
		route.Positions[i] = i
	}
	for view := r; view.View != nil; view = route.Table {
		base := c.Relation(view.View.Reads[view.View.Base])
		if view.Kind != KindView || view.View.Sources == nil || base == nil || slices.Contains(route.Views, view) {
			return nil
		}
		route.Views, route.Table = append(route.Views, view), base
		for i, position := range route.Positions {
			if position >= 0 {
				route.Positions[i] = base.Position(view.View.Sources[position])
			}
		}
	}
	if route.Table.Kind != KindTable {
		return nil
	}
	return route
}

// TakesValues reports whether any column can be assigned to. Otherwise rows can only be deleted.
func (r *Route) TakesValues() bool {
	return r != nil && slices.ContainsFunc(r.Positions, func(position int) bool { return position >= 0 })
}
