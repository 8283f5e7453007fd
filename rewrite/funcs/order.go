package funcs

import (
	"cmp"
	"slices"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/types"
)

// Key returns SQL that DuckDB finds equal exactly where Postgres finds the values equal.
// It is sql itself for all types but interval, jsonb and bpchar with no width, and the arrays and records that hold them.
func Key(sql string, t types.Type) string {
	switch t.OID {
	case types.BPChar:
		return pick(t.KeepsSpaces(), "rtrim("+sql+", ' ')", sql)
	case types.BPChar.Array():
		return pick(t.Elem().KeepsSpaces(), "list_transform("+sql+", lambda element: rtrim(element, ' '))", sql)
	case types.Interval:
		// DuckDB's own order is wrong where months, days and time differ in sign.
		return "epoch_us(" + sql + ")"
	case types.JSONB:
		return goKey("jsonb_key", sql)
	case types.Interval.Array(), types.JSONB.Array():
		return "list_transform(" + sql + ", lambda element: " + Key("element", t.Elem()) + ")"
	}
	return recordKey(sql, t, Key)
}

func goKey(impl, sql string) string {
	site := &Site{Name: "key", Result: types.Of(types.Bytea), impl: impl}
	return site.open(false) + ", " + sql + ")"
}

// textSortKeys names the Go functions that order the types that are held as text.
var textSortKeys = map[types.OID]string{types.Inet: "network_key", types.CIDR: "network_key", types.TimeTZ: "timetz_key"}

// SortKey returns SQL that sorts as Postgres sorts the values. It is Key, but for textSortKeys
// and for an enum, which counts by its position.
func SortKey(sql string, t types.Type, env *Env) (key string, err error) {
	if t.Shape != "" {
		key = recordKey(sql, t, func(field string, t types.Type) string {
			key, fieldErr := SortKey(field, t, env)
			err = cmp.Or(err, fieldErr)
			return key
		})
		return key, err
	}
	if impl := textSortKeys[t.OID]; impl != "" {
		return goKey(impl, sql), nil
	} else if impl = textSortKeys[t.OID.Elem()]; impl != "" {
		return "list_transform(" + sql + ", lambda element: " + goKey(impl, "element") + ")", nil
	}
	if !scalarOf(t.OID).IsEnum() {
		return Key(sql, t), nil
	}
	enum, err := env.Style.Enum(scalarOf(t.OID))
	if err != nil {
		return "", err
	}
	labels := ducksql.Literal(valuesOf(enum.Labels), types.Of(types.Text).Array())
	if t.OID.IsEnum() {
		return "list_position(" + labels + ", " + sql + ")", nil
	}
	return "list_transform(" + sql + ", lambda element: list_position(" + labels + ", element))", nil
}

// needsKey reports that DuckDB's order of a type is not Postgres's.
func needsKey(t types.Type) bool {
	inField := slices.ContainsFunc(t.Fields(), func(f types.Field) bool { return needsKey(f.Type) })
	return inField || Key("", t) != "" || scalarOf(t.OID).IsEnum() || textSortKeys[scalarOf(t.OID)] != ""
}

// HasSortKey reports that SortKey is more than the value.
func HasSortKey(t types.Type) bool { return needsKey(t) }

// sortList sorts SQL for a list of values of type t.
func sortList(list string, t types.Type, env *Env, descending, nullsFirst bool) (string, error) {
	direction := pick(descending, "'DESC'", "'ASC'")
	if !needsKey(t) {
		return "list_sort(" + list + ", " + direction + pick(nullsFirst, ", 'NULLS FIRST')", ", 'NULLS LAST')"), nil
	}
	key, err := SortKey("unsorted", t, env)
	greater := pick(descending == nullsFirst, "unsorted IS NULL", "unsorted IS NOT NULL")
	keyed := "list_transform(" + list + ", lambda unsorted: struct_pack(n := " + greater + ", k := " + key + ", v := unsorted))"
	return "list_transform(list_sort(" + keyed + ", " + direction + "), lambda keyed: keyed.v)", err
}

// RenderExtreme is GREATEST or LEAST, of values of type t that commas separate.
func RenderExtreme(greatest bool, list string, t types.Type, env *Env) (string, error) {
	if !needsKey(t) {
		return pick(greatest, "greatest", "least") + "(" + list + ")", nil
	}
	sorted, err := sortList("list_value("+list+")", t, env, greatest, false)
	return "list_extract(" + sorted + ", 1)", err
}

func pick(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}
