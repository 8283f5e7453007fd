package funcs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/types"
)

// LineageCapture is the name of the one lineage function that is not called in FROM.
const LineageCapture = "lineage_capture"

// LineageFunction is the signature of a function that package lineage answers.
type LineageFunction struct {
	Name    string
	Params  []LineageParam
	Columns []Output
}

// LineageParam is a parameter. The value of as_of may also be a time.
type LineageParam struct {
	Name     string
	Type     types.OID
	Required bool
	Default  types.Value
}

// LineageFunctions has them by name.
var LineageFunctions = func() map[string]*LineageFunction {
	rel, row, col := LineageParam{"rel", types.Text, true, nil}, LineageParam{"row_id", types.Int8, true, nil}, LineageParam{"col", types.Text, true, nil}
	direction, asOf := LineageParam{"direction", types.Text, false, "upstream"}, LineageParam{"as_of", types.Int8, false, nil}
	skip, take := LineageParam{"skip", types.Int8, false, int64(0)}, LineageParam{"take", types.Int8, false, nil}
	depth := func(steps int64) LineageParam { return LineageParam{"depth", types.Int8, false, steps} }
	functions := map[string]*LineageFunction{}
	add := func(name, columns string, params ...LineageParam) {
		functions[name] = &LineageFunction{Name: name, Params: params}
		for column := range strings.FieldsSeq(columns) {
			column, typeName, _ := strings.Cut(column, ":")
			oid := map[string]types.OID{"": types.Text, "int4": types.Int4, "int8": types.Int8, "jsonb": types.JSONB}[typeName]
			functions[name].Columns = append(functions[name].Columns, Output{column, oid})
		}
	}
	add("lineage_tables", "source target distance:int4 snapshot_id:int8 statement", rel, direction, depth(0))
	add("lineage_columns", "source source_column target target_column type subtype distance:int4", rel, col, direction, depth(0))
	add("lineage_cells", "ordinal:int8 total:int8 source snapshot_id:int8 row_id:int8 column_name value weight:int8 status",
		rel, row, col, LineageParam{"kind", types.Text, false, "value"}, depth(1), LineageParam{"group_key", types.Text, false, nil}, asOf, skip, take)
	add("lineage_rows", "ordinal:int8 total:int8 source snapshot_id:int8 row_id:int8 weight:int8 status", rel, row, direction, depth(1), asOf, skip, take)
	add("lineage_groups", "ordinal:int8 total:int8 group_key row_count:int8", rel, row, col, asOf, skip, take)
	add("lineage_explain", "value formula value_total:int8 context_total:int8 status reason", rel, row, col, asOf)
	add("lineage_events", "snapshot_id:int8 event:jsonb", LineageParam{"since", types.Int8, false, int64(0)})
	return functions
}()

// String spells a call with every parameter.
func (f *LineageFunction) String() string {
	var params []string
	for param := range slices.Values(f.Params) {
		if text := param.Name + " " + param.Type.String(); param.Required {
			params = append(params, text)
		} else {
			params = append(params, "["+text+"]")
		}
	}
	return fmt.Sprintf("%s(%s)", f.Name, strings.Join(params, ", "))
}
