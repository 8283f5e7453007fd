package funcs

import "github.com/lakegate/lakegate/internal/types"

func init() {
	renderers["array_lower"] = bySubscripts(func(first string) string {
		return "CASE WHEN $2 = 1 AND len($1) > 0 THEN " + first + " END"
	})
	renderers["array_upper"] = bySubscripts(func(first string) string {
		return "CASE WHEN $2 = 1 THEN nullif(len($1), 0) - 1 + " + first + " END"
	})
	renderers["array_dims"] = bySubscripts(func(first string) string {
		return "'[" + first + ":' || (nullif(len($1), 0) - 1 + " + first + ") || ']'"
	})
	renderers["subscripts"] = bySubscripts(func(first string) string {
		return "CASE WHEN $2 = 1 THEN range(" + first + ", len($1) + " + first + ") END"
	})
	renderers["ordered_subscripts"] = bySubscripts(func(first string) string {
		all := "range(" + first + ", len($1) + " + first + ")"
		return "CASE WHEN $2 = 1 AND $3 THEN list_reverse(" + all + ") WHEN $2 = 1 AND NOT $3 THEN " + all + " END"
	})
	Register("array_to_string", Impl{SeesNulls: true, Row: arrayToString})
}

// bySubscripts makes a template from the array's first subscript, which is 0 for the catalogs' vectors.
func bySubscripts(template func(first string) string) renderer {
	return renderer{render: func(m *Match, call *Call) (string, error) {
		if oid := call.Args[0].Type.OID; oid == types.Int2Vector || oid == types.OIDVector {
			return m.expand(call, template("0"))
		}
		return m.expand(call, template("1"))
	}}
}

func arrayToString(s *Site, args []types.Value) (types.Value, error) {
	if args[0] == nil || args[1] == nil {
		return nil, nil
	}
	items := args[0].([]types.Value)
	texts := make([]types.Value, len(items))
	for i, item := range items {
		if texts[i] = s.printed(s.Args[0].Elem(), item); item == nil {
			texts[i] = args[2]
		}
	}
	return join(texts, args[1].(string))
}
