package explain

import (
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// Formula spells a column in terms of those that are not in computed. With qualify, a table's column has the table's name.
func Formula(column *bound.Column, computed map[*bound.Column]*bound.Expr, qualify bool, env *funcs.Env) string {
	d := &describer{env: env, qualify: qualify, computed: computed, subqueries: map[*bound.Select]int{}}
	return (&speller{describer: d, room: maxParts}).spell(&bound.Expr{Op: bound.Ref, Type: column.Type, Column: column})
}
