package funcs

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/jsonop"
	"github.com/lakegate/lakegate/rewrite/funcs/jsonpath"
)

// The clauses of JSON_EXISTS, JSON_VALUE and JSON_QUERY, which the binder passes as one integer.
const (
	JSONExists int64 = 1 << iota
	JSONValue
	JSONErrorOnEmpty
	JSONErrorOnError
	JSONWrapSeveral
	JSONWrapOne
	JSONOmitQuotes
)

func init() {
	Register("json_select", Impl{SeesNulls: true, Row: jsonSelect})
	Register("is_json", pure3(isJSON))
}

// jsonSelect takes a document, a path, variables, clauses, and the results for no item and for an error.
func jsonSelect(s *Site, args []types.Value) (types.Value, error) {
	if slices.Contains(args[:4], nil) {
		return nil, nil
	}
	run, err := jsonpath.Query{Document: args[0].(string), Path: args[1].(string), Variables: args[2].(string), Zone: s.Env.Style.Zone}.Prepare(s.Context)
	if err != nil {
		return nil, err
	}
	clauses, onEmpty, onError := args[3].(int64), args[4], args[5]
	selected, err := selectJSON(run, clauses, s.Result.OID)
	var value types.Value
	switch {
	case pgerr.Is(err, pgerr.NoJSONItem) && clauses&JSONErrorOnEmpty == 0:
		return onEmpty, nil
	case pgerr.Is(err, pgerr.NoJSONItem):
		return nil, err
	case err == nil && selected != nil:
		value, err = types.ParseColumn(s.Result, selected.(string), s.Env.Style)
		if scalarOf(s.Result.OID) == types.Numeric && s.Result.Mod < 0 && pgerr.Is(err, pgerr.NumericValueOutOfRange) {
			return nil, err // Postgres would have a value
		}
	}
	if jsonpath.IsDataError(err) && clauses&JSONErrorOnError == 0 {
		return onError, nil
	}
	return value, err
}

// selectJSON gives the text from which the result is read, or NULL.
func selectJSON(run *jsonpath.Run, clauses int64, result types.OID) (types.Value, error) {
	if clauses&JSONExists != 0 {
		found, err := run.Exists()
		return pick(found, "t", "f"), err
	}
	items, err := run.Items()
	switch {
	case err != nil:
		return nil, err
	case len(items) == 0:
		return nil, pgerr.New(pgerr.NoJSONItem, "no SQL/JSON item found for specified path")
	case clauses&JSONWrapOne != 0, clauses&JSONWrapSeveral != 0 && len(items) > 1:
		docs, err := documents(items)
		return jsonbArray(docs), err
	case len(items) > 1:
		return nil, pgerr.New(pgerr.MoreThanOneJSONItem, "JSON path expression must return a single item")
	case clauses&JSONValue != 0:
		return scalarText(items[0], result)
	case clauses&JSONOmitQuotes != 0 && items[0].Kind == types.JSONString:
		return items[0].Text, nil
	}
	return items[0].JSON(), nil
}

func scalarText(item jsonpath.Item, result types.OID) (types.Value, error) {
	switch {
	case item.Kind >= types.JSONArray:
		return nil, pgerr.New(pgerr.JSONScalarRequired, "JSON path expression in JSON_VALUE must return single scalar item")
	case item.Kind == types.JSONNull:
		return nil, nil
	case result == types.JSON || result == types.JSONB:
		return item.JSON(), nil
	case item.IsMoment():
		return nil, pgerr.Unsupported("a date or time as the result of JSON_VALUE's path")
	case item.Kind == types.JSONBool:
		return item.Text[:1], nil
	}
	return item.Text, nil
}

// isJSON is the predicate IS JSON. kind is any, scalar, array or object.
func isJSON(doc, kind string, uniqueKeys bool) (bool, error) {
	_, err := types.Parse(types.Of(types.JSON), doc, nil)
	if pgerr.Is(err, pgerr.InvalidTextRepresentation) {
		return false, nil
	}
	found := jsonop.KindOf(doc)
	fits := kind == "any" || kind == found.String() || kind == "scalar" && found < types.JSONArray
	if err != nil || !fits || !uniqueKeys {
		return fits, err
	}
	node, err := types.ParseJSON(strings.TrimSpace(doc))
	return !repeatsKey(node), err
}

func repeatsKey(node types.JSONNode) bool {
	return node.Kind == types.JSONObject && len(node.Members()) < len(node.Items) || slices.ContainsFunc(node.Items, repeatsKey)
}
