package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

const systemSchema = "pg_catalog"

// builtinName drops pg_catalog from the name of a function, operator or collation.
// Another schema is kept, so that the name matches nothing.
func (b *Binder) builtinName(parts []*pg.Node, at int32) string {
	names := stringsOf(parts)
	if len(names) == 3 {
		b.checkDatabase(names, at)
		names = names[1:]
	}
	switch {
	case len(names) != 2:
	case names[0] == systemSchema:
		return names[1]
	case names[0] != "information_schema" && b.Env.Access.FindSchema(names[0]) == nil:
		fail(at, pgerr.InvalidSchemaName, `schema "%s" does not exist`, names[0])
	}
	return strings.Join(names, ".")
}

// apply converts the arguments for a signature, and calls it.
func (b *Binder) apply(match *funcs.Match, at int32, args []*bound.Expr) *bound.Expr {
	converted := make([]*bound.Expr, len(args))
	for i, arg := range args {
		converted[i] = b.coerce(arg, match.Args[i])
	}
	return &bound.Expr{Op: bound.Call, Match: match, Args: converted, Location: at, Type: match.ResultType(mapped(converted, (*bound.Expr).Arg))}
}

// function calls a built-in function on the binder's own behalf.
func (b *Binder) function(name string, at int32, args ...*bound.Expr) *bound.Expr {
	match, err := funcs.Resolve(name, oidsOf(args), false)
	check(err, at)
	return b.apply(match, at, args)
}

// arguments binds a call's arguments. names has those of the last ones.
func (b *Binder) arguments(call *pg.FuncCall) (args []*bound.Expr, names []string) {
	for _, arg := range call.Args {
		named := arg.GetNamedArgExpr()
		if named == nil {
			args = append(args, b.expr(arg))
			if len(names) > 0 {
				fail(args[len(args)-1].Location, pgerr.SyntaxError, "positional argument cannot follow named argument")
			}
			continue
		}
		if slices.Contains(names, named.Name) {
			fail(named.Location, pgerr.SyntaxError, `argument name "%s" used more than once`, named.Name)
		}
		args, names = append(args, b.expr(named.Arg)), append(names, named.Name)
	}
	return args, names
}

func (b *Binder) funcCall(call *pg.FuncCall) *bound.Expr {
	name, at := b.builtinName(call.Funcname, call.Location), call.Location
	checkNotRoutine(name, at)
	args, names := b.arguments(call)
	if name == "pg_typeof" && len(args) == 1 && len(names) == 0 {
		checkCallForm(call, name, funcs.Scalar)
		return located(typeOf(args[0]), at)
	}
	if name == funcs.LineageCapture && len(names) == 0 {
		return located(b.capture(call, args), at)
	} else if function := funcs.LineageFunctions[name]; function != nil {
		check(pgerr.Unsupported("%s in this place", name).WithHint("Call it by itself in FROM: SELECT * FROM %s.", function), at)
	}
	order := mapped(call.AggOrder, func(key *pg.Node) *bound.Expr {
		return b.sortBy(key.GetSortBy(), b.expr(key.GetSortBy().Node))
	})
	if call.AggWithinGroup && slices.Contains(hypotheticalSets, name) {
		return b.hypothetical(call, name, args, order)
	}
	if call.AggWithinGroup {
		args = append(args, mapped(order, func(key *bound.Expr) *bound.Expr { return key.Args[0] })...)
	}
	match, err := funcs.ResolveNamed(name, oidsOf(args), names, call.FuncVariadic)
	b.checkTypes(err, at, args)
	checkCallForm(call, name, match.Func.Kind)
	e := b.apply(match, at, args)
	b.checkPopulated(e)
	e.Distinct, e.Level = call.AggDistinct, b.level.depth

	for i, key := range order {
		if call.AggDistinct {
			same := slices.IndexFunc(args, func(arg *bound.Expr) bool { return bound.Equal(b.known(arg), key.Args[0]) })
			if same < 0 {
				fail(key.Location, pgerr.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
			}
			order[i] = sortKey(e.Args[same], key.Value.(bound.Direction))
		}
	}
	if call.AggDistinct {
		for _, arg := range e.Args {
			checkEquality(arg)
		}
	}
	e.Args = append(e.Args, order...)
	if filter := b.condition(call.AggFilter, clause{name: "FILTER", aggregates: call.Over != nil}); filter != nil {
		b.guard(e, filter)
		e.Args = append(e.Args, node(bound.Filter, boolType, filter))
	}
	switch {
	case call.Over != nil:
		return b.windowCall(e, call.Over)
	case e.IsAggregate():
		return b.ownAggregate(e)
	case e.IsSet():
		if b.level.hasSets = true; !b.level.clause.sets {
			fail(at, pgerr.FeatureNotSupported, "set-returning functions are not allowed in %s", b.level.clause.name)
		}
	}
	return e
}

// typeOf is pg_typeof. Its argument stays, as it may return a set, fail, or need grouping.
func typeOf(e *bound.Expr) *bound.Expr {
	name := constant(int64(cmp.Or(e.Domain, e.Type.Identity())), types.RegType)
	if e.Op == bound.Const || e.Op == bound.Param {
		return name
	}
	return choose(isNull(e), name, name)
}

// guard keeps an aggregate's arguments and sort keys from failing on the rows
// that its filter leaves out, for which the engine computes them too.
func (b *Binder) guard(call, filter *bound.Expr) {
	if call.Match.Func.Kind != funcs.Aggregate || bound.Find(filter, (*bound.Expr).IsVolatile) != nil {
		return
	}
	guarded := func(e *bound.Expr) *bound.Expr {
		if e.IsLeaf() || bound.Find(e, isRef) == nil {
			return e
		}
		b.spendOn(filter)
		return choose(filter, e, null(e.Type))
	}
	for i, arg := range call.Args {
		if arg.Op == bound.Sort {
			call.Args[i] = sortKey(guarded(arg.Args[0]), arg.Value.(bound.Direction))
		} else {
			call.Args[i] = guarded(arg)
		}
	}
}

// checkCallForm holds the clauses of a call against the kind of its function.
func checkCallForm(call *pg.FuncCall, name string, kind funcs.Kind) {
	wrong := func(wrong bool, format string) {
		if wrong {
			fail(call.Location, pgerr.WrongObjectType, "%s", strings.ReplaceAll(format, "%s", name))
		}
	}
	missing := func(missing bool, format string) {
		if missing {
			fail(call.Location, pgerr.FeatureNotSupported, "%s", strings.ReplaceAll(format, "%s", name))
		}
	}
	switch kind {
	case funcs.Aggregate:
		wrong(call.AggWithinGroup, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP")
		wrong(len(call.Args) == 0 && !call.AggStar, "%s(*) must be used to call a parameterless aggregate function")
	case funcs.OrderedSet:
		wrong(!call.AggWithinGroup, "WITHIN GROUP is required for ordered-set aggregate %s")
		missing(call.Over != nil, "OVER is not supported for ordered-set aggregate %s")
	case funcs.Window:
		wrong(call.Over == nil, "window function %s requires an OVER clause")
		wrong(call.AggWithinGroup, "window function %s cannot have WITHIN GROUP")
		missing(call.AggFilter != nil, "FILTER is not implemented for non-aggregate window functions")
	default:
		const notAggregate = " specified, but %s is not an aggregate function"
		wrong(call.AggStar, "%s(*)"+notAggregate)
		wrong(call.AggDistinct, "DISTINCT"+notAggregate)
		wrong(call.AggWithinGroup, "WITHIN GROUP"+notAggregate)
		wrong(len(call.AggOrder) > 0, "ORDER BY"+notAggregate)
		wrong(call.AggFilter != nil, "FILTER"+notAggregate)
		wrong(call.Over != nil, "OVER specified, but %s is not a window function nor an aggregate function")
	}
	missing(call.Over != nil && call.AggDistinct, "DISTINCT is not implemented for window functions")
	missing(call.Over != nil && len(call.AggOrder) > 0, "aggregate ORDER BY is not implemented for window functions")
}

func (l *level) ownsSet(e *bound.Expr) bool       { return e.Level == l.depth && e.IsSet() }
func (l *level) ownsWindow(e *bound.Expr) bool    { return e.Level == l.depth && e.IsWindow() }
func (l *level) ownsAggregate(e *bound.Expr) bool { return e.Level == l.depth && e.IsAggregate() }

// ownAggregate gives an aggregate to the innermost query whose columns it reads.
func (b *Binder) ownAggregate(e *bound.Expr) *bound.Expr {
	depth := 0
	findInArgs(e, func(part *bound.Expr) bool {
		if part.Op == bound.Ref && part.Column.Level <= b.level.depth {
			depth = max(depth, part.Column.Level)
		}
		return false
	})
	owner := b.level
	for depth > 0 && owner.depth > depth && owner.parent != nil {
		owner = owner.parent
	}
	if inner := findInArgs(e, owner.ownsAggregate); inner != nil {
		fail(inner.Location, pgerr.GroupingError, "aggregate function calls cannot be nested")
	}
	if inner := findInArgs(e, b.level.ownsWindow); inner != nil {
		fail(inner.Location, pgerr.GroupingError, "aggregate function calls cannot contain window function calls")
	}
	if inner := findInArgs(e, b.level.ownsSet); inner != nil {
		fail(inner.Location, pgerr.FeatureNotSupported, "aggregate function calls cannot contain set-returning function calls")
	}
	if !owner.clause.aggregates {
		fail(e.Location, pgerr.GroupingError, "aggregate functions are not allowed in %s", owner.clause.name)
	}
	if owner.recurses {
		fail(e.Location, pgerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")
	}
	owner.aggregates, e.Level = true, owner.depth
	return e
}

// sortBy makes a sort key of e.
func (b *Binder) sortBy(by *pg.SortBy, e *bound.Expr) *bound.Expr {
	e = b.known(e)
	checkOrdering(e)
	direction := bound.Direction{Descending: by.SortbyDir == pg.SortByDir_SORTBY_DESC}
	if by.SortbyDir == pg.SortByDir_SORTBY_USING {
		operator := b.builtinName(by.UseOp, by.Location)
		if operator == "~<~" || operator == "~>~" { // these compare bytes, as all do here
			b.operator(operator, by.Location, e, e)
			operator = operator[1:2]
		}
		if direction.Descending = operator == ">"; !direction.Descending && operator != "<" {
			b.operator(operator, by.Location, e, e)
			fail(by.Location, pgerr.WrongObjectType, "operator %s is not a valid ordering operator", operator)
		}
	}
	direction.NullsFirst = by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST ||
		direction.Descending && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return sortKey(e, direction)
}
