// Package column converts between the DuckDB types that are stored and the engine types that queries use.
package column

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

// Stored is a DuckDB type, spelled as DESCRIBE does.
type Stored string

// span holds an interval, since Parquet's own loses microseconds and negative values.
const span Stored = `STRUCT("months" INTEGER, "days" INTEGER, "micros" BIGINT)`

// For returns the type in which a new table stores t.
func For(t types.Type) Stored {
	switch {
	case t.OID.Elem() != 0:
		return For(t.Elem()) + "[]"
	case t.OID == types.Record:
		var fields []string
		for _, field := range t.Fields() {
			fields = append(fields, ducksql.Ident(field.Name)+" "+string(For(field.Type)))
		}
		return Stored("STRUCT(" + strings.Join(fields, ", ") + ")")
	case t.OID == types.JSON, t.OID == types.JSONB:
		return "JSON"
	case t.OID == types.Interval:
		return span
	case t.OID == types.TimestampTZ:
		return "TIMESTAMP WITH TIME ZONE"
	}
	return Stored(ducksql.Type(t))
}

var nearest = map[Stored]types.OID{
	"BOOLEAN": types.Bool, "VARCHAR": types.Text, "BLOB": types.Bytea, "UUID": types.UUID, "JSON": types.JSON,
	"TINYINT": types.Int2, "UTINYINT": types.Int2, "SMALLINT": types.Int2,
	"USMALLINT": types.Int4, "INTEGER": types.Int4, "UINTEGER": types.Int8, "BIGINT": types.Int8,
	"FLOAT": types.Float4, "DOUBLE": types.Float8,
	"DATE": types.Date, "TIME": types.Time, "TIME_NS": types.Time, "INTERVAL": types.Interval,
	"TIMESTAMP": types.Timestamp, "TIMESTAMP_S": types.Timestamp, "TIMESTAMP_MS": types.Timestamp,
	"TIMESTAMP_NS": types.Timestamp, "TIMESTAMP WITH TIME ZONE": types.TimestampTZ, "VARIANT": types.JSONB,
}

var wideIntegers = map[Stored]int32{"UBIGINT": 20, "HUGEINT": types.MaxDigits, "UHUGEINT": types.MaxDigits}

// Nearest returns the Postgres type of a column that the gateway did not declare.
func (s Stored) Nearest() types.Type {
	if element, ok := s.element(); ok {
		if t := element.Nearest(); t.OID.Elem() == 0 && !element.nested() {
			return t.Array()
		}
	}
	if oid, ok := nearest[s]; ok {
		return types.Of(oid)
	}
	if s.nested() {
		return types.Of(types.JSONB)
	}
	if s.isSpan() {
		return types.Of(types.Interval)
	}
	digits, scale := wideIntegers[s], int32(0)
	if _, err := fmt.Sscanf(string(s), "DECIMAL(%d,%d)", &digits, &scale); err == nil || digits > 0 {
		if t, err := types.Declare(types.Numeric, []int32{digits, scale}); err == nil {
			return t
		}
	}
	return types.Of(types.Text)
}

func (s Stored) element() (Stored, bool) {
	element, ok := strings.CutSuffix(string(s), "[]")
	return Stored(element), ok
}

func (s Stored) isSpan() bool {
	return strings.ReplaceAll(string(s), `"`, "") == strings.ReplaceAll(string(span), `"`, "")
}

func (s Stored) nested() bool {
	text := string(s)
	return !s.isSpan() && (strings.HasSuffix(text, "]") || strings.HasPrefix(text, "STRUCT(") || strings.HasPrefix(text, "MAP("))
}

// CanHoldTenant reports whether comparing the stored values is comparing tenant ids.
func (s Stored) CanHoldTenant() bool {
	switch s.Nearest().OID {
	case types.Int2, types.Int4, types.Int8, types.UUID:
		return true
	}
	return s == "VARCHAR"
}

// Read converts a stored value to the engine type of t.
func (s Stored) Read(value string, t types.Type) string {
	element, isList := s.element()
	switch {
	case t.OID == types.Record:
		var fields []string
		for _, field := range t.Fields() {
			fields = append(fields, For(field.Type).Read("struct_extract("+value+", "+ducksql.String(field.Name)+")", field.Type))
		}
		return unlessNull(value, ducksql.Record(fields))
	case isList && (t.Elem().OID == types.Interval || t.Shape != ""), isList && t.Elem().OID == types.JSONB && element != "JSON":
		return transform(value, element.Read("item", t.Elem()))
	case s.isSpan():
		return fmt.Sprintf("(to_months(%[1]s['months']) + to_days(%[1]s['days']) + to_microseconds(%[1]s['micros']))", "("+value+")")
	case t.OID == types.JSONB && s != "JSON":
		return NormalJSON.Name + "(" + s.toJSON(value) + ")"
	}
	return ducksql.Cast(value, t)
}

// Write converts a value of t's engine type for storing. It fails for one that would not be kept.
func (s Stored) Write(value string, t types.Type) string {
	element, isList := s.element()
	switch {
	case t.OID == types.Record:
		var fields []string
		for i, field := range t.Fields() {
			fields = append(fields, ducksql.Ident(field.Name)+" := "+For(field.Type).Write(ducksql.Field(value, i), field.Type))
		}
		value = unlessNull(value, "struct_pack("+strings.Join(fields, ", ")+")")
	case isList && t.OID.Elem() != 0:
		value = transform(value, element.Write("item", t.Elem()))
	case s.isSpan():
		value = fmt.Sprintf("CASE WHEN %[1]s IS NOT NULL THEN struct_pack(months := year(%[1]s) * 12 + month(%[1]s), days := day(%[1]s), micros := %[2]s) END", value, micros(value))
	case s == "INTERVAL":
		lossy := fmt.Sprintf("least(year(%[1]s), month(%[1]s), day(%[1]s), %[2]s) < 0 OR %[2]s %% 1000 <> 0 OR %[2]s >= 4294967296000", value, micros(value))
		value = refuse(value, lossy, "this column stores intervals in whole milliseconds, and none that is negative")
	case s == "HUGEINT", s == "UHUGEINT":
		value = refuse(value, "abs("+value+") > 9007199254740992", "this column stores integers exactly only up to 2^53")
	case t.OID == types.JSONB && s != "JSON":
		value = s.fromJSON(value)
	}
	return "CAST(" + value + " AS " + string(s) + ")"
}

func unlessNull(value, result string) string {
	return "CASE WHEN " + value + " IS NOT NULL THEN " + result + " END"
}

func transform(list, item string) string {
	return "list_transform(" + list + ", lambda item: " + item + ")"
}

func micros(interval string) string {
	return fmt.Sprintf("(hour(%[1]s) * 3600000000 + minute(%[1]s) * 60000000 + microsecond(%[1]s))", interval)
}

func refuse(value, condition, message string) string {
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", condition, ducksql.Raise(pgerr.DataException, ducksql.String(message)), value)
}

// NormalJSON puts JSON text into jsonb's normal form. The engine must have it for Read.
var NormalJSON = vector.Function{
	Name:   "lakegate_normal_json",
	Result: types.Of(types.JSONB),
	Run: func(_ context.Context, args *vector.Chunk, out vector.Writer) error {
		for row := range args.Len {
			var value types.Value
			var err error
			if !args.Columns[0].IsNull(row) {
				if value, err = types.Parse(types.Of(types.JSONB), string(args.Columns[0].Bytes(row)), nil); err != nil {
					return err
				}
			}
			if err := out.Set(row, value); err != nil {
				return err
			}
		}
		return nil
	},
}
