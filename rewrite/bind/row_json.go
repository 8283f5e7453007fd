package bind

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// rowsAsJSON lists the functions that only turn a row into JSON, and so can take its JSON instead. No other takes a row.
var rowsAsJSON = strings.Fields(`row_to_json to_json to_jsonb json_agg jsonb_agg json_agg_strict jsonb_agg_strict
	json_object_agg jsonb_object_agg json_build_array jsonb_build_array json_build_object jsonb_build_object`)

// argument binds an argument of the named function.
func (b *Binder) argument(function string, arg *pg.Node) *bound.Expr {
	if !slices.Contains(rowsAsJSON, function) {
		return b.expr(arg)
	}
	if row := arg.GetRowExpr(); row != nil {
		var members []*bound.Expr
		for i, value := range b.row(arg) {
			members = append(members, constant("f"+strconv.Itoa(i+1), types.Text), b.known(value))
		}
		return b.apply(funcs.Row(oidsOf(members)), row.Location, members)
	}
	it := b.wholeRow(arg.GetColumnRef())
	if it == nil {
		return b.expr(arg)
	}
	at := arg.GetColumnRef().Location
	it.checkReachable(at)
	var members []*bound.Expr
	for _, f := range it.visible() {
		members = append(members, constant(f.name, types.Text), b.known(located(f.value(), at)))
	}
	row := b.apply(funcs.Row(oidsOf(members)), at, members)
	if !it.nullable {
		return row
	}
	// A missing row is NULL, unlike one whose fields all are.
	rowID := slices.IndexFunc(it.fields, func(f field) bool { return f.hidden })
	if rowID < 0 {
		refuse(at, "a whole row of anything but a table, on the nullable side of an outer join,")
	}
	return choose(isNull(located(it.fields[rowID].value(), at)), null(row.Type), row)
}

// wholeRow returns the FROM item that t.* names, or that t names if no column does, and else nil.
func (b *Binder) wholeRow(reference *pg.ColumnRef) *item {
	if reference == nil {
		return nil
	}
	names, at := stringsOf(reference.Fields), reference.Location
	if len(names) > 1 {
		if !isStar(reference) {
			return nil
		}
		return b.findItem(names[:len(names)-1], at)
	}
	named := false
	for l := b.level; l != nil; l = l.parent {
		if findField(l.items, names[0], false, false, at) != nil {
			return nil
		}
		named = named || slices.ContainsFunc(l.items, func(it *item) bool { return it.name == names[0] })
	}
	if !named {
		return nil
	}
	return b.findItem(names, at)
}
