package funcs

import (
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/jsonop"
)

func init() {
	Register("json_field", Fn2(func(s *Site, object, name string) (types.Value, error) {
		if err := s.wantJSON(object, types.JSONObject); err != nil {
			return nil, err
		}
		return fromJSONField(jsonop.Field(object, name), s.Result, s.Env.Style)
	}))
}

// JSONField is the call that reads one column of json_to_record from an object and a name. Its result may have a modifier.
func JSONField(object, result types.OID) *Match {
	params := []types.OID{object, types.Text}
	f := &Func{Name: "json_to_record", Params: params, Result: result, Stable: true, form: &form{template: "@json_field($1, $2)"}}
	return &Match{Func: f, Args: params, Result: result, positions: []int{0, 1}}
}

func fromJSONField(doc string, t types.Type, style *types.Style) (types.Value, error) {
	switch kind, isArray := jsonop.KindOf(doc), t.OID.Elem() != 0; {
	case kind == types.JSONNull:
		return nil, nil
	case t.OID == types.JSON, t.OID == types.JSONB:
		return types.ParseColumn(t, doc, style)
	case isArray && kind == types.JSONArray:
		return fromJSONArray(doc, t.Elem(), style)
	case isArray && kind != types.JSONString:
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, "expected JSON array")
	}
	text, err := jsonop.Text(doc)
	if err != nil {
		return nil, err
	}
	return types.ParseColumn(t, text.(string), style)
}

func fromJSONArray(doc string, elem types.Type, style *types.Style) (types.Value, error) {
	items := []types.Value{}
	for _, value := range jsonop.Items(doc) {
		if len(items) == 0 && jsonop.KindOf(value) == types.JSONArray {
			return nil, pgerr.Unsupported("an array of more than one dimension")
		}
		item, err := fromJSONField(value, elem, style)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}
