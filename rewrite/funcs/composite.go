package funcs

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// The engine knows a Go function's result type before any composite type is made. So one
// that yields records returns their text, which readRecord takes apart again.

func init() {
	Register("record_fields", total(Fn1(func(_ *Site, text string) ([]types.Value, error) { return types.SplitRecord(text, -1) })))
	Register("violation", Impl{Volatile: true, Row: func(_ *Site, args []types.Value) (types.Value, error) {
		var failure pgerr.Error
		return nil, cmp.Or[error](json.Unmarshal([]byte(args[0].(string)), &failure), &failure)
	}})
}

// Violation is a call of any type that fails with all the fields of an error, and the argument to give it.
func Violation(failure *pgerr.Error, result types.OID) (*Match, string) {
	encoded, _ := json.Marshal(failure) // it has only strings and numbers
	params := []types.OID{types.Text}
	f := &Func{Name: "violation", Params: params, Result: result, form: &form{template: "CASE WHEN @violation:bool($1) THEN CAST(NULL AS $result) END"}}
	return &Match{Func: f, Args: params, Result: result, positions: []int{0}}, string(encoded)
}

// readRecord converts valid text to a record, or to an array of them. It passes on the text of any other type to a cast.
func readRecord(sql string, t types.Type, env *Env) (string, error) {
	text, texts := Arg{Type: types.Of(types.Text), SQL: sql}, types.Of(types.Text).Array()
	if t.Shape == "" {
		return RenderCast(text, t, Assignment, env)
	}
	if t.OID != types.Record {
		items, err := RenderCast(text, texts, Assignment, env)
		item, itemErr := readRecord("item", t.Elem(), env)
		return "list_transform(" + items + ", lambda item: " + item + ")", cmp.Or(err, itemErr)
	}
	split, err := (&Match{Func: &Func{Name: "cast"}}).expand(&Call{Args: []Arg{text}, Result: texts, Env: env}, "@record_fields($1)")
	fields := make([]string, len(t.Fields()))
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i], err = readRecord("texts["+strconv.Itoa(i+1)+"]", t.Fields()[i].Type, env)
	}
	return "list_transform([" + split + "], lambda texts: CASE WHEN texts IS NOT NULL THEN " + ducksql.Record(fields) + " END)[1]", err
}

// expandToRecords is expand for a template whose Go function yields records.
func (m *Match) expandToRecords(call *Call, template string) (string, error) {
	text, err := m.expand(call, template)
	if err != nil {
		return "", err
	}
	if m.Func.Kind == SetReturning {
		return readRecord(text, call.Result.Array(), call.Env)
	}
	return readRecord(text, call.Result, call.Env)
}

func castToRecord(from Arg, to types.Type, env *Env) (string, error) {
	return (&Match{Func: &Func{Name: "cast"}}).expandToRecords(&Call{Args: []Arg{from}, Result: to, Env: env}, "@assign($1)")
}

func convertToRecord(v types.Value, from, to types.Type, env *Env) (types.Value, error) {
	if err := CheckAlike(from, to); err != nil {
		return nil, err
	}
	return types.Parse(to, string(types.AppendText(nil, from, v, env.Style)), env.Style)
}
