package funcs

import (
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/jsonpath"
	"github.com/lakegate/lakegate/rewrite/funcs/text"
)

func init() {
	Register("path_exists", pathFunc(func(run *jsonpath.Run, hide func(error) error) (types.Value, error) {
		found, err := run.Exists()
		if err != nil {
			return nil, hide(err)
		}
		return found, nil
	}))
	Register("path_match", pathFunc(pathMatch))
	Register("path_query", pathQuery(func(docs []string) types.Value { return valuesOf(docs) }))
	Register("path_query_array", pathQuery(func(docs []string) types.Value { return jsonbArray(docs) }))
	Register("path_query_first", pathQuery(func(docs []string) types.Value {
		if len(docs) == 0 {
			return nil
		}
		return docs[0]
	}))
}

// pathFunc makes a function of a document, a path, and perhaps variables and a flag for silence.
// Without those it is an operator, and silent. hide drops the errors that silence covers.
func pathFunc(answer func(run *jsonpath.Run, hide func(error) error) (types.Value, error)) Impl {
	return Impl{Row: func(s *Site, args []types.Value) (types.Value, error) {
		query := jsonpath.Query{Document: args[0].(string), Path: args[1].(string), Variables: optional(args, 2, "")}
		if strings.HasSuffix(s.Name, "_tz") {
			query.Zone = s.Env.Style.Zone
		}
		run, err := query.Prepare(s.Context)
		if err != nil {
			return nil, err
		}
		return answer(run, func(err error) error {
			if optional(args, 3, true) && jsonpath.IsDataError(err) {
				return nil
			}
			return err
		})
	}}
}

func pathMatch(run *jsonpath.Run, hide func(error) error) (types.Value, error) {
	items, err := run.Items()
	switch err = hide(err); {
	case err != nil, len(items) == 1 && items[0].Kind == types.JSONNull:
		return nil, err
	case len(items) == 1 && items[0].Kind == types.JSONBool:
		return items[0].Text == "true", nil
	}
	return nil, hide(pgerr.New(pgerr.SingletonJSONItemRequired, "single boolean result is expected"))
}

func pathQuery(result func(docs []string) types.Value) Impl {
	return pathFunc(func(run *jsonpath.Run, hide func(error) error) (types.Value, error) {
		items, err := run.Items()
		if err = hide(err); err != nil {
			return nil, err
		}
		docs, err := documents(items)
		return result(docs), err
	})
}

func documents(items []jsonpath.Item) ([]string, error) {
	docs, size := make([]string, len(items)), int64(0)
	for i, item := range items {
		docs[i] = item.JSON()
		size += int64(len(docs[i]))
		if err := text.CheckSize(size); err != nil {
			return nil, err
		}
	}
	return docs, nil
}

func jsonbArray(docs []string) string { return "[" + strings.Join(docs, ", ") + "]" }
