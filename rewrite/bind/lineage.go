package bind

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// lineageCall binds a function of funcs.LineageFunctions. Its arguments are a query of their own, which runs first.
func (b *Binder) lineageCall(function *funcs.LineageFunction, call *pg.FuncCall) *bound.Source {
	checkCallForm(call, function.Name, funcs.SetReturning)
	lastOuter := b.lastID
	args, names := b.arguments(call)
	missing := pgerr.New(pgerr.UndefinedFunction, "function %s(%s) does not exist", function.Name, strings.Join(mapped(oidsOf(args), types.OID.String), ", ")).
		WithHint("Call it as %s.", function)
	given := make([]*bound.Expr, len(function.Params))
	for i, arg := range args {
		position := i
		if named := i - len(args) + len(names); named >= 0 {
			position = slices.IndexFunc(function.Params, func(p funcs.LineageParam) bool { return p.Name == names[named] })
		}
		if position < 0 || position >= len(given) || given[position] != nil {
			check(missing, call.Location)
		}
		if given[position] = b.lineageArgument(function.Params[position], arg); given[position] == nil {
			check(missing, call.Location)
		}
	}
	query := &bound.Select{}
	for i, param := range function.Params {
		if given[i] == nil && param.Required {
			check(missing, call.Location)
		} else if given[i] == nil {
			given[i] = constant(param.Default, param.Type)
		}
		query.Outputs = append(query.Outputs, b.output("", given[i]))
	}
	if len(outerColumns(query, lastOuter)) > 0 || slices.ContainsFunc(given, func(e *bound.Expr) bool { return bound.Find(e, b.level.ownsSet) != nil }) {
		check(pgerr.Unsupported("an argument of %s that varies by row", function.Name).
			WithHint("Pass a constant, a parameter or an uncorrelated subquery. To follow several steps, use depth."), call.Location)
	}
	columns := mapped(function.Columns, func(c funcs.Output) *bound.Column { return b.newColumn(c.Name, types.Of(c.Type)) })
	return &bound.Source{Read: &plan.CallRead{Function: function.Name}, Arguments: query, Columns: columns}
}

// lineageArgument converts an argument, or returns nil if it is of the wrong type.
func (b *Binder) lineageArgument(param funcs.LineageParam, arg *bound.Expr) *bound.Expr {
	oid := param.Type
	text, isLiteral := arg.Value.(string)
	_, notNumber := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	switch given := arg.Type.OID; {
	case param.Name == "as_of" && (given == types.Unknown && isLiteral && notNumber != nil || given != types.Unknown && funcs.CanCast(given, types.TimestampTZ, funcs.Implicit)):
		oid = types.TimestampTZ
	case param.Name == "group_key" && given != types.Unknown, given == types.RegClass && oid == types.Text:
		return b.cast(arg, types.Of(types.Text), funcs.Explicit)
	case given != types.Unknown && !funcs.CanCast(given, oid, funcs.Implicit):
		return nil
	}
	return b.coerce(arg, oid)
}

// capture binds lineage_capture, which does its work now, once, and stands for the name that it gave.
func (b *Binder) capture(call *pg.FuncCall, args []*bound.Expr) *bound.Expr {
	const name = funcs.LineageCapture
	checkCallForm(call, name, funcs.Scalar)
	if len(args) != 1 || args[0].Type.OID != types.Unknown && !funcs.CanCast(args[0].Type.OID, types.Text, funcs.Implicit) {
		fail(call.Location, pgerr.UndefinedFunction, "function %s takes the text of one query", name)
	}
	query := b.coerce(args[0], types.Text)
	switch text, given := query.Value.(string); {
	case b.Capture == nil || b.defining != nil || b.level.clause.stored || query.Op != bound.Const && !b.Describing:
		check(pgerr.Unsupported("%s in a definition, or of anything but a constant or a parameter,", name), call.Location)
	case b.Describing:
	case !given:
		fail(call.Location, pgerr.NullValueNotAllowed, "the argument of %s must not be null", name)
	default:
		table, err := b.Capture(text)
		check(err, call.Location)
		return constant(table, types.Text)
	}
	return null(types.Of(types.Text))
}

// Expand binds a view's query by itself.
func (b *Binder) Expand(view *catalog.Relation) (_ *bound.Select, err error) {
	defer recovered(&err)
	defer b.enter()()
	return b.expand(view), nil
}
