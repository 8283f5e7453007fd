package funcs

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// CheckAlike refuses to compare or mix records whose fields differ in number or type. Other types pass.
func CheckAlike(a, b types.Type) error {
	x, y := a.Fields(), b.Fields()
	if x == nil || y == nil {
		return nil
	}
	for i := range min(len(x), len(y)) {
		if textual(x[i].Type.OID) != textual(y[i].Type.OID) {
			return pgerr.New(pgerr.DatatypeMismatch, "cannot compare dissimilar column types %s and %s at record column %d", x[i].Type.OID, y[i].Type.OID, i+1)
		}
		if err := CheckAlike(x[i].Type, y[i].Type); err != nil {
			return err
		}
	}
	if len(x) != len(y) {
		return pgerr.New(pgerr.DatatypeMismatch, "cannot compare record types with different numbers of columns")
	}
	return nil
}

func textual(oid types.OID) types.OID {
	if oid == types.Unknown {
		return types.Text
	}
	return oid
}

// commonRecord is CommonType for records, or arrays of them. If they are not alike, the cast to it fails.
func commonRecord(branches []Arg) types.Type {
	first := branches[0].Type
	branches = filter(branches, func(b Arg) bool { return b.Type.Shape != "" && CheckAlike(first, b.Type) == nil })
	fields := slices.Clone(first.Fields())
	for i := range fields {
		var parts []Arg
		for _, b := range branches {
			parts = append(parts, Arg{Type: b.Type.Fields()[i].Type})
		}
		fields[i].Type = CommonType(parts)
	}
	if common := types.RecordOf(fields).Shape; common != first.Shape || slices.ContainsFunc(branches, func(b Arg) bool { return b.Type.Row != first.Row }) {
		first.Shape, first.Row = common, 0
	}
	return first
}

// castRecord converts between records that are alike.
func castRecord(from Arg, to types.Type) (string, error) {
	if CheckAlike(from.Type, to) != nil {
		return "", pgerr.Unsupported("mixing rows of different types")
	}
	return ducksql.Cast(from.SQL, to), nil
}

// recordKey applies a key to each field, or returns sql itself if that changes none.
func recordKey(sql string, t types.Type, key func(sql string, t types.Type) string) string {
	var keys []string
	changed := false
	for i, f := range t.Fields() {
		field := ducksql.Field("fields", i)
		keys = append(keys, key(field, f.Type))
		changed = changed || keys[i] != field
	}
	keyed := "lambda fields: CASE WHEN fields IS NOT NULL THEN row(" + strings.Join(keys, ", ") + ") END"
	switch {
	case !changed:
		return sql
	case t.OID == types.Record:
		return "list_transform([" + sql + "], " + keyed + ")[1]"
	}
	return "list_transform(" + sql + ", " + keyed + ")"
}
