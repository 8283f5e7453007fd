package meta

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/types"
)

// Other writers can add, drop, rename and widen the fields of a struct. A cast would pair those by name, so they are paired here by id.

func nestedFields(columns []*lakeColumn, snapshot int64) map[int64]Field {
	nested := map[int64]Field{}
	for _, f := range fieldsOf(slices.DeleteFunc(slices.Clone(columns), func(c *lakeColumn) bool { return len(c.children) == 0 }), snapshot) {
		nested[f.ID] = f
	}
	return nested
}

// WithFieldsOf gives the slice's nested columns the fields that they have in a later form of the table, where that serves them as jsonb.
func (s Slice) WithFieldsOf(later *Table) Slice {
	table := *s.Table
	table.Columns, table.nested = slices.Clone(table.Columns), maps.Clone(table.nested)
	for i, c := range table.Columns {
		if now, kept := later.column(c.ID); kept && now.Type.OID == types.JSONB && len(later.nested[c.ID].Children) > 0 {
			table.Columns[i].Stored, table.Columns[i].Type, table.nested[c.ID] = now.Stored, now.Type, later.nested[c.ID]
		}
	}
	s.Table = &table
	return s
}

// valueIn selects from a row of the table a column of a later form, as that stores it. missing is for one that was added since.
func (t *Table) valueIn(form *Table, later Column, missing string) string {
	value := cmp.Or(missing, "NULL")
	if c, kept := t.column(later.ID); kept {
		value = form.nested[c.ID].from(t.nested[c.ID], Alias+"."+ducksql.Ident(c.Name))
	}
	return fmt.Sprintf("CAST(%s AS %s)", value, later.Stored)
}

// from converts a value of an earlier form of the field, but for the types of its leaves.
func (f Field) from(old Field, value string) string {
	switch {
	case len(old.Children) == 0 || reflect.DeepEqual(f.Children, old.Children):
		return value
	case strings.HasSuffix(string(f.Stored), "]"):
		return fmt.Sprintf("list_transform(%s, lambda item: %s)", value, f.Children[0].from(old.Children[0], "item"))
	case strings.HasPrefix(string(f.Stored), "MAP("):
		return fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda item: %s))", value, f.Children.from(old.Children, "item"))
	}
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN %s END", value, f.Children.from(old.Children, value))
}

func (fields Fields) from(old Fields, value string) string {
	items := make([]string, len(fields))
	for i, f := range fields {
		item := cmp.Or(f.initial, "NULL")
		if kept := slices.IndexFunc(old, func(o Field) bool { return o.ID == f.ID }); kept >= 0 {
			item = f.from(old[kept], "struct_extract("+value+", "+ducksql.String(old[kept].Name)+")")
		}
		items[i] = ducksql.Ident(f.Name) + " := " + item
	}
	return "struct_pack(" + strings.Join(items, ", ") + ")"
}
