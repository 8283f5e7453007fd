package ddl

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/types"
)

// chooseName makes a name such as table_a_b_key as Postgres does, numbering the label until the name is free.
func chooseName(table string, columns []string, label string, taken func(string) bool) string {
	name := joinName(table, strings.Join(columns, "_"), label)
	for n := 1; taken(name); n++ {
		name = joinName(table, strings.Join(columns, "_"), label+strconv.Itoa(n))
	}
	return name
}

// joinName shortens the longer of the first two parts until the whole is a valid identifier.
func joinName(first, second, label string) string {
	room := ident.MaxBytes - len(label) - len("_")
	if second != "" {
		room -= len("_")
	}
	a, b := len(first), len(second)
	for a+b > room {
		if a > b {
			a--
		} else {
			b--
		}
	}
	if second == "" {
		return types.Clip(first, a) + "_" + label
	}
	return types.Clip(first, a) + "_" + types.Clip(second, b) + "_" + label
}

func (e *editor) relationTaken(schema catalog.OID) func(string) bool {
	return func(name string) bool { return e.Catalog.RelationNamed(schema, name) != nil }
}

// constraintTaken looks at the whole schema, although only one table's constraints must differ in name.
func (e *editor) constraintTaken(schema catalog.OID) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(e.Catalog.Relations(), func(r *catalog.Relation) bool {
			return r.Schema == schema && constraintNamed(r, name) != nil
		})
	}
}
