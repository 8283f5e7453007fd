package funcs

import (
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/jsonop"
)

func init() {
	renderers["json_object_agg"] = renderer{render: renderObjectAgg}
	Register("to_json", Fn1(func(s *Site, v types.Value) (types.Value, error) {
		return s.jsonResult(s.json(s.Args[0], v), nil)
	}))
	Register("to_json_lines", Fn2(func(s *Site, v types.Value, lines bool) (string, error) {
		doc := s.json(s.Args[0], v)
		var items []string
		for key, value := range jsonop.Items(doc) {
			items = append(items, strings.TrimPrefix(key+":"+value, ":"))
		}
		if lines {
			doc = doc[:1] + strings.Join(items, ",\n ") + doc[len(doc)-1:]
		}
		return doc, nil
	}))
	Register("json_build_array", Impl{SeesNulls: true, Row: func(s *Site, args []types.Value) (types.Value, error) {
		return s.jsonArray(s.Args, args)
	}})
	Register("json_agg", Fn1(func(s *Site, items []types.Value) (types.Value, error) {
		return s.jsonArray(s.Args, items)
	}))
	Register("json_build_object", Impl{SeesNulls: true, Row: func(s *Site, args []types.Value) (types.Value, error) {
		return s.jsonObject(s.Args, args, builtObject)
	}})
	Register("json_object", Fn1(func(s *Site, pairs []types.Value) (types.Value, error) {
		if len(pairs)%2 != 0 {
			return nil, pgerr.New(pgerr.ArraySubscriptError, "array must have even number of elements")
		}
		return s.jsonObject([]types.Type{types.Of(types.Text)}, pairs, builtObject)
	}))
	Register("json_object_agg", Fn1(func(s *Site, pairs []types.Value) (types.Value, error) {
		flat := make([]types.Value, 0, 2*len(pairs))
		for _, pair := range pairs {
			flat = append(flat, pair.([]types.Value)...)
		}
		return s.jsonObject(s.Args, flat, punctuation{"{ ", " : ", ", ", " }"})
	}))
}

// renderObjectAgg sorts distinct pairs, as Postgres does to find them.
func renderObjectAgg(m *Match, call *Call) (string, error) {
	pairs := "list[[struct_pack(k := $1, v := $2)]]"
	if call.Distinct {
		if call.OrderBy != "" || needsKey(call.Args[0].Type) || needsKey(call.Args[1].Type) {
			return "", pgerr.Unsupported("%s with DISTINCT, and ORDER BY or arguments of these types,", m.Func.Name)
		}
		pairs = "list_sort(" + pairs + ")"
	}
	return m.expand(call, "@json_object_agg("+pairs+")")
}

func (s *Site) json(t types.Type, v types.Value) string {
	return string(jsonop.Append(nil, t, v, s.Env.Style))
}

// jsonResult brings JSON text to normal form if the function returns jsonb.
func (s *Site) jsonResult(text string, err error) (types.Value, error) {
	if err != nil || s.Result.OID != types.JSONB {
		return text, err
	}
	return types.NormalJSONB(text)
}

// omits reports a NULL that the function leaves out.
func (s *Site) omits(v types.Value) bool { return v == nil && strings.HasSuffix(s.Name, "_strict") }

// jsonArray builds an array of values whose types repeat in the order given.
func (s *Site) jsonArray(of []types.Type, values []types.Value) (types.Value, error) {
	text := []byte{'['}
	for i, v := range values {
		if s.omits(v) {
			continue
		}
		first := len(text) == 1
		if !first {
			text = append(text, ", "...)
		}
		if nested := of[0].OID == types.Record || of[0].OID.Elem() != 0; nested && v != nil && !first && strings.Contains(s.Name, "_agg") {
			text = append(text, "\n "...)
		}
		text = jsonop.Append(text, of[i%len(of)], v, s.Env.Style)
	}
	return s.jsonResult(string(text)+"]", nil)
}

// punctuation is how a function of json spaces its objects.
type punctuation struct{ open, colon, comma, end string }

var builtObject = punctuation{"{", " : ", ", ", "}"}

// jsonObject is jsonArray for keys and values in turn.
func (s *Site) jsonObject(of []types.Type, values []types.Value, marks punctuation) (types.Value, error) {
	if len(values)%2 != 0 {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "argument list must have even number of elements").
			WithHint("The arguments of %s() must consist of alternating keys and values.", s.Name)
	}
	members := make([]string, 0, len(values)/2)
	for i := 0; i < len(values); i += 2 {
		key, err := s.jsonKey(of[i%len(of)], values[i])
		if err != nil {
			return nil, err
		}
		value := s.json(of[(i+1)%len(of)], values[i+1])
		// A strict object of jsonb leaves out JSON's null too.
		if !s.omits(values[i+1]) && (s.Result.OID != types.JSONB || strings.TrimSpace(value) != "null" || !s.omits(nil)) {
			members = append(members, key+marks.colon+value)
		}
	}
	return s.jsonResult(marks.open+strings.Join(members, marks.comma)+marks.end, nil)
}

func (s *Site) jsonKey(t types.Type, v types.Value) (string, error) {
	switch {
	case v == nil && (strings.HasPrefix(s.Name, "jsonb_build_object") || strings.HasPrefix(s.Name, "jsonb_object_agg")):
		return "", pgerr.New(pgerr.InvalidParameterValue, "key must not be null")
	case v == nil:
		return "", pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")
	case t.OID.Elem() != 0, t.OID == types.Record, t.OID == types.JSON, t.OID == types.JSONB:
		return "", pgerr.New(pgerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
	}
	key := s.json(t, v)
	if key[0] != '"' {
		key = `"` + key + `"`
	}
	return key, nil
}
