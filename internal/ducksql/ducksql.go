// Package ducksql spells names, types and values in DuckDB's SQL. All outside
// text that enters a statement for the engine goes through it.
package ducksql

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// RaisePrefix starts the message of an error made by Raise; the SQLSTATE and a colon follow.
const RaisePrefix = "lakegate:"

// Ident quotes a name.
func Ident(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// String quotes text. A NUL, which would end the statement, is spelled as a call.
func String(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.IndexByte(text, 0) < 0 {
		return quoted
	}
	return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
}

// Strings is a list of quoted texts.
func Strings(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = String(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Raise is an expression of any type that fails with the code. message is SQL.
func Raise(code pgerr.Code, message string) string {
	return "error('" + RaisePrefix + string(code) + ":' || " + message + ")"
}

// Cast converts by DuckDB's rules. It costs nothing if sql has the type already.
func Cast(sql string, t types.Type) string { return "CAST(" + sql + " AS " + Type(t) + ")" }

var typeNames = map[types.OID]string{
	types.Bool: "BOOLEAN", types.Bytea: "BLOB", types.UUID: "UUID",
	types.Int2: "SMALLINT", types.Int4: "INTEGER", types.Int8: "BIGINT",
	types.Float4: "FLOAT", types.Float8: "DOUBLE",
	types.Date: "DATE", types.Time: "TIME", types.Interval: "INTERVAL",
	types.Timestamp: "TIMESTAMP", types.TimestampTZ: "TIMESTAMPTZ",
	types.ObjectID: "BIGINT", types.TID: "BIGINT", types.RegProc: "BIGINT", types.RegClass: "BIGINT",
	types.RegType: "BIGINT", types.RegNamespace: "BIGINT", types.RegRole: "BIGINT", types.RegProcedure: "BIGINT",
}

// Type names the engine type that holds t in a query. Strings and JSON are all VARCHAR.
func Type(t types.Type) string {
	if name, ok := typeNames[t.OID]; ok {
		return name
	}
	switch {
	case t.OID == types.Numeric:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Digits, t.Scale)
	case t.OID.Elem() != 0:
		return Type(t.Elem()) + "[]"
	case t.Shape != "":
		var fields []string
		for i, field := range t.Fields() {
			fields = append(fields, FieldName(i)+" "+Type(field.Type))
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	}
	return "VARCHAR"
}

// FieldName names a field of the struct that holds a record.
func FieldName(i int) string { return "c" + strconv.Itoa(i) }

// Record makes a record of its fields.
func Record(fields []string) string {
	named := make([]string, len(fields))
	for i, field := range fields {
		named[i] = FieldName(i) + " := " + field
	}
	return "struct_pack(" + strings.Join(named, ", ") + ")"
}

// Field reads a field of a record.
func Field(record string, i int) string {
	return "struct_extract(" + record + ", '" + FieldName(i) + "')"
}

// Literal is a constant expression whose engine type is exactly Type(t).
func Literal(v types.Value, t types.Type) string { return Cast(untyped(v, t), t) }

func untyped(v types.Value, t types.Type) string {
	switch v := v.(type) {
	case nil:
		return "NULL"
	case bool:
		return strconv.FormatBool(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case float32:
		return String(strconv.FormatFloat(float64(v), 'g', -1, 32))
	case float64:
		return String(strconv.FormatFloat(v, 'g', -1, 64))
	case types.Decimal:
		return String(v.String())
	case string:
		return String(v)
	case []byte:
		return "unhex('" + hex.EncodeToString(v) + "')"
	case [16]byte:
		return String(hex.EncodeToString(v[:]))
	case types.Days:
		return finite(int64(v), math.MaxInt32, "DATE '1970-01-01' + %d")
	case types.Clock:
		return fmt.Sprintf("'%02d:%02d:%02d.%06d'", v/3600e6, v/60e6%60, v/1e6%60, v%1e6)
	case types.Micros:
		return finite(int64(v), math.MaxInt64, "make_timestamp(%d::BIGINT)")
	case types.Instant:
		return finite(int64(v), math.MaxInt64, "make_timestamptz(%d::BIGINT)")
	case types.Span:
		return fmt.Sprintf("to_months(%d) + to_days(%d) + to_microseconds(%d)", v.Months, v.Days, v.Micros)
	case []types.Value:
		items := make([]string, len(v))
		if t.OID == types.Record {
			for i, field := range t.Fields() {
				items[i] = Literal(v[i], field.Type)
			}
			return Record(items)
		}
		for i, item := range v {
			items[i] = Literal(item, t.Elem())
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	panic(fmt.Sprintf("%T is not a SQL value", v))
}

func finite(n, infinity int64, format string) string {
	switch n {
	case infinity:
		return "'infinity'"
	case -infinity:
		return "'-infinity'"
	}
	return fmt.Sprintf(format, n)
}
