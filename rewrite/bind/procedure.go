package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/rewrite/parse"
)

// signatures are the lists of parameters that a routine of the gateway's own takes, the preferred first.
type signatures [][]types.OID

// procedures are those that CALL runs. Package session has their bodies.
var procedures = map[string]signatures{
	"lake_erase_tenant": {{types.Text}},
	"lake_expire":       {{types.Interval}},
	"lake_restore":      {{types.Text, types.Int8}, {types.Text, types.TimestampTZ}, {types.Text.Array(), types.Int8}, {types.Text.Array(), types.TimestampTZ}},
}

// call binds a CALL as a query of one row: the procedure's name, and then its arguments.
func (b *Binder) call(statement *pg.CallStmt) *bound.Select {
	call := statement.Funccall
	name := b.builtinName(call.Funcname, call.Location)
	if len(funcs.ProcsNamed(name)) > 0 {
		check(pgerr.New(pgerr.WrongObjectType, "%s is not a procedure", name).WithHint("To call a function, use SELECT."), call.Location)
	}
	query := b.argumentRow("procedure", name, call, procedures[name])
	query.Outputs = slices.Insert(query.Outputs, 0, b.output("", constant(name, types.Text)))
	return query
}

// checkNotRoutine refuses, as part of an expression, a procedure or a function that can only be in FROM.
func checkNotRoutine(name string, at int32) {
	if procedures[name] != nil {
		check(pgerr.New(pgerr.WrongObjectType, "%s is a procedure", name).WithHint("To call a procedure, use CALL."), at)
	}
	if historySignatures[name] != nil {
		check(pgerr.Unsupported("%s outside FROM", name).WithHint("Use SELECT * FROM %s(...).", name), at)
	}
}

// argumentRow is a query of a call's arguments, in the types of the first signature that takes them. They see nothing else of the statement.
func (b *Binder) argumentRow(noun, name string, call *pg.FuncCall, accepted signatures) *bound.Select {
	defer b.enterIsolated()()
	b.level.clause = clause{name: "arguments of " + name}
	checkCallForm(call, name, funcs.Scalar)
	args, names := b.arguments(call)
	at := slices.IndexFunc(accepted, func(params []types.OID) bool { return slices.EqualFunc(args, params, b.suits) })
	if at < 0 || len(names) > 0 || call.FuncVariadic {
		spell := func(oids []types.OID) string {
			return name + "(" + strings.Join(mapped(oids, types.OID.String), ", ") + ")"
		}
		missing := pgerr.New(pgerr.UndefinedFunction, "%s %s does not exist", noun, spell(oidsOf(args)))
		if len(accepted) > 0 {
			missing = missing.WithHint("Give the arguments by position, as in %s.", strings.Join(mapped(accepted, spell), " or "))
		}
		check(missing, call.Location)
	}
	query := &bound.Select{}
	for i, arg := range args {
		query.Outputs = append(query.Outputs, b.output("", b.coerce(arg, accepted[at][i])))
	}
	return query
}

// suits reports whether an argument can be passed as a type. A literal must read as one.
func (b *Binder) suits(arg *bound.Expr, param types.OID) bool {
	if text, isText := arg.Value.(string); isText && arg.Op == bound.Const && arg.Type.OID == types.Unknown {
		_, err := types.Parse(types.Of(param), text, b.Env.Style)
		return err == nil
	}
	return arg.Type.OID == types.RegClass && param == types.Text || funcs.CanCast(arg.Type.OID, param, funcs.Implicit)
}

func hasParameter(arg *pg.Node) bool { return len(parse.Nodes[*pg.ParamRef](arg)) > 0 }

// argumentValues evaluates the arguments of a function whose columns depend on them.
// None is NULL, except that while Describing, one that has a parameter is.
func (b *Binder) argumentValues(name string, call *pg.FuncCall, accepted signatures) []types.Value {
	own := &Binder{Env: b.Env, Context: b.Context, FileColumns: b.FileColumns, Evaluate: b.Evaluate,
		ParamTypes: b.ParamTypes, ParamValues: b.ParamValues, Describing: b.Describing, level: b.level}
	query := own.argumentRow("function", name, call, accepted)
	b.ParamTypes = own.ParamTypes
	if len(own.statement.Steps) > 0 {
		refuse(call.Location, "an argument of %s that locks rows", name)
	}
	unknown := func(i int) bool { return b.Describing && hasParameter(call.Args[i]) }
	for i, output := range query.Outputs {
		if unknown(i) {
			query.Outputs[i].Expr = null(output.Column.Type)
		}
	}
	if len(query.Outputs) == 0 {
		return nil
	}
	own.statement.Result = query
	values, err := b.Evaluate(&own.statement)
	check(err, nowhere)
	for i, value := range values {
		if value == nil && !unknown(i) {
			fail(call.Location, pgerr.NullValueNotAllowed, "argument %d of %s must not be null", i+1, name)
		}
	}
	return values
}
