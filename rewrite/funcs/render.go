package funcs

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// Arg is an argument, as the binder or the printer knows it.
type Arg struct {
	Type types.Type
	// Const says that Value is the argument's value. Parameters are constants when a statement
	// runs, but not when it is described, so only Render may insist on one.
	Const bool
	Value types.Value

	// SQL is set for rendering only. It needs no parentheses, and has the engine type of Type.
	SQL string
	// Cheap marks a column or a constant.
	Cheap bool
	// Fixed marks SQL that is made of constants alone, so that the engine can fold a call on it.
	Fixed bool
	// Volatile marks SQL that must be evaluated exactly once.
	Volatile bool
	// Arithmetic marks the result of an operator.
	Arithmetic bool
}

func constant(value types.Value, t types.Type) Arg {
	return Arg{Type: t, Const: true, Value: value, SQL: ducksql.Literal(value, t), Cheap: true}
}

func (a Arg) varies() bool { return !a.Const && !a.Fixed }

func (a Arg) isNull() bool { return a.Const && a.Value == nil }

// Call is a call to render.
type Call struct {
	Args   []Arg
	Result types.Type
	Env    *Env

	// For aggregates and window functions; each is SQL without its keywords, or empty.
	Distinct bool
	OrderBy  string
	Filter   string
	Over     string // with its parentheses
	// Volatile says that OrderBy, Filter or Over must be evaluated exactly once.
	Volatile bool
	// Descending and NullsFirst are the direction of WITHIN GROUP, or of the first key in OrderBy.
	Descending, NullsFirst bool

	// Filtering says that the result decides which rows are kept, so that NULL is as good as false.
	Filtering bool
	// Narrow lets decimal arithmetic stay in 64 bits and fail on overflow. Then the engine types of the
	// numeric arguments and of the result may have fewer digits than declared, though the same scale.
	Narrow bool
}

// ResultType adds what is known of the result, given the converted arguments: a numeric's digits, a char's
// width. For a set-returning function it is the type of one row.
func (m *Match) ResultType(args []Arg) types.Type {
	f := m.Func
	if len(f.Outputs) > 1 {
		fields := make([]types.Field, len(f.Outputs))
		for i, output := range f.Outputs {
			fields[i] = types.Field{Name: output.Name, Type: types.Of(output.Type)}
			if isPolymorphic(output.Type) {
				fields[i].Type = m.polymorphicElement(m.arrange(args))
			}
		}
		return types.RecordOf(fields)
	}
	if rule := f.form.renderer().resultType; rule != nil {
		return rule(m, m.arrange(args))
	}
	if f.form.resultType != "" {
		return f.form.statedType(m.Result, m.arrange(args))
	}
	if isPolymorphic(f.Result) {
		return withOID(m.polymorphicElement(m.arrange(args)), m.Result)
	}
	return types.Of(m.Result)
}

// Render returns SQL that needs no parentheses and has the engine type of call.Result. For a
// set-returning function it is a list of the rows.
func (m *Match) Render(call *Call) (string, error) {
	f := m.Func
	sql, err := m.render(call, f.form.renderer().render, f.form.template)
	switch {
	case err != nil:
		return "", err
	case f.Kind == SetReturning:
		return "CAST(" + sql + " AS " + ducksql.Type(call.Result) + "[])", nil
	case call.Result.OID == types.Bool, call.Narrow && f.Operator && call.Result.OID == types.Numeric:
		return "(" + sql + ")", nil
	}
	return ducksql.Cast(sql, call.Result), nil
}

// RenderTable returns a FROM item with the one column c0 that streams a set-returning
// function's rows in order, or "" if the call has no such form.
func (m *Match) RenderTable(call *Call) (string, error) {
	return m.render(call, m.Func.form.renderer().table, m.Func.form.table)
}

func (m *Match) render(given *Call, inGo func(*Match, *Call) (string, error), template string) (string, error) {
	call := *given
	call.Args = m.arrange(call.Args)
	m.alignDigits(call.Args)
	if inGo != nil {
		return inGo(m, &call)
	}
	if m.spreads() && template != "" && template[0] != '@' {
		return "", pgerr.Unsupported("VARIADIC in a call of %s", m.Func.Name)
	}
	return m.expand(&call, template)
}

// spreads reports that the last argument is an array that stands for those of a variadic "any".
func (m *Match) spreads() bool {
	return m.spelledVariadic && m.Func.Params[len(m.Func.Params)-1] == anyType
}

// arrange returns a new slice with one argument for each parameter, or more for a variadic "any".
func (m *Match) arrange(given []Arg) []Arg {
	f := m.Func
	last := len(f.Params) - 1
	if f.Variadic && !m.spelledVariadic && len(given) > last {
		if f.Params[last] == anyType {
			return slices.Clone(given)
		}
		return append(given[:last:last], pack(given[last:]))
	}
	args := make([]Arg, len(f.Params))
	for position := range args {
		if i := slices.Index(m.positions, position); i >= 0 {
			args[position] = given[i]
		} else {
			args[position] = f.defaultArg(position)
		}
	}
	return args
}

func (f *Func) defaultArg(position int) Arg {
	t := types.Of(f.Params[position])
	text, _, _ := strings.Cut(f.Defaults[len(f.Defaults)-len(f.Params)+position], "::")
	if text == "NULL" {
		return constant(nil, t)
	}
	return constant(must(types.Parse(t, strings.Trim(text, "'"), &types.Style{})), t)
}

// pack makes an array of the arguments.
func pack(items []Arg) Arg {
	array := Arg{Type: CommonType(items).Array(), Const: true, Fixed: true}
	values, sqls := make([]types.Value, len(items)), make([]string, len(items))
	for i, item := range items {
		values[i], sqls[i] = item.Value, item.SQL
		array.Const = array.Const && item.Const
		array.Fixed = array.Fixed && !item.varies()
		array.Volatile = array.Volatile || item.Volatile
	}
	if array.Const {
		array.Value = values
	}
	array.SQL = "[" + strings.Join(sqls, ", ") + "]"
	return array
}

// polymorphicElement is the common type of the polymorphic arguments, or of their elements.
func (m *Match) polymorphicElement(args []Arg) types.Type {
	var elements []Arg
	for i, param := range m.Func.Params {
		if isPolymorphic(param) {
			element := args[i]
			element.Type.OID = scalarOf(element.Type.OID)
			elements = append(elements, element)
		}
	}
	return CommonType(elements)
}

// alignDigits gives polymorphic numerics one engine type; DuckDB's own choice may round them.
func (m *Match) alignDigits(args []Arg) {
	var common types.Type
	for i, param := range m.Func.Params {
		if arg := &args[i]; isPolymorphic(param) && scalarOf(arg.Type.OID) == types.Numeric {
			if common.OID == 0 {
				common = m.polymorphicElement(args)
			}
			if arg.Type.Digits != common.Digits || arg.Type.Scale != common.Scale {
				arg.Type = withOID(common, arg.Type.OID)
				arg.SQL = ducksql.Cast(arg.SQL, arg.Type)
			}
		}
	}
}
