package provenance

import "github.com/lakegate/lakegate/rewrite/bound"

// Sifts reports that rows of the hidden tables may decide which other rows a query uses, without being joined to them:
// through the optional side of an outer join, a subquery that tests or sums them up, or a LIMIT.
func Sifts(query *bound.Select, hidden func(*bound.Table) bool) (sifts bool) {
	reads := func(root bound.Relation) (found bool) {
		Walk(root, func(r bound.Relation) {
			table, isTable := r.(*bound.Table)
			found = found || isTable && hidden(table)
		}, nil)
		return found
	}
	Walk(query, func(relation bound.Relation) {
		switch r := relation.(type) {
		case *bound.Join:
			left, right := reads(r.Left), reads(r.Right)
			sifts = sifts || left != right && r.Kind == bound.FullJoin || r.Kind == bound.LeftJoin && right && !left || r.Kind == bound.RightJoin && left && !right
		case *bound.Select:
			sifts = sifts || picks(r) && reads(r)
		}
	}, func(e *bound.Expr) { sifts = sifts || e.Query != nil && reads(e.Query) })
	return sifts
}
