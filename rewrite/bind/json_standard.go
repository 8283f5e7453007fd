package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// standardJSON binds the SQL/JSON syntax. It returns nil for any other expression.
func (b *Binder) standardJSON(expression *pg.Node) *bound.Expr {
	switch n := expression.Node.(type) {
	case *pg.Node_JsonFuncExpr:
		return b.jsonSelect(n.JsonFuncExpr)
	case *pg.Node_JsonIsPredicate:
		return b.isJSON(n.JsonIsPredicate)
	case *pg.Node_JsonArrayConstructor:
		c := n.JsonArrayConstructor
		items := mapped(c.Exprs, func(item *pg.Node) *bound.Expr { return b.jsonValue(item.GetJsonValueExpr()) })
		return b.jsonBuild("_build_array", items, c.AbsentOnNull, c.Output, c.Location)
	case *pg.Node_JsonObjectConstructor:
		c := n.JsonObjectConstructor
		refuseUniqueKeys(c.Unique, c.Location)
		var items []*bound.Expr
		for _, pair := range c.Exprs {
			items = append(items, b.expr(pair.GetJsonKeyValue().Key), b.jsonValue(pair.GetJsonKeyValue().Value))
		}
		return b.jsonBuild("_build_object", items, c.AbsentOnNull, c.Output, c.Location)
	case *pg.Node_JsonArrayAgg:
		return b.jsonAggregate("_agg", n.JsonArrayAgg.Constructor, n.JsonArrayAgg.AbsentOnNull, n.JsonArrayAgg.Arg)
	case *pg.Node_JsonObjectAgg:
		c := n.JsonObjectAgg
		refuseUniqueKeys(c.Unique, c.Constructor.Location)
		return b.jsonAggregate("_object_agg", c.Constructor, c.AbsentOnNull, c.Arg.Value, c.Arg.Key)
	}
	return nil
}

// standardJSONName names the output of such an expression, or gives "".
func standardJSONName(expression *pg.Node) string {
	switch n := expression.GetNode().(type) {
	case *pg.Node_JsonFuncExpr:
		return strings.ToLower(strings.TrimSuffix(n.JsonFuncExpr.Op.String(), "_OP"))
	case *pg.Node_JsonArrayConstructor:
		return "json_array"
	case *pg.Node_JsonObjectConstructor:
		return "json_object"
	case *pg.Node_JsonArrayAgg:
		return "json_arrayagg"
	case *pg.Node_JsonObjectAgg:
		return "json_objectagg"
	}
	return ""
}

func refuseUniqueKeys(unique bool, at int32) {
	if unique {
		refuse(at, "WITH UNIQUE KEYS in a JSON constructor")
	}
}

func hasFormat(format *pg.JsonFormat) bool {
	if format.GetEncoding() > pg.JsonEncoding_JS_ENC_DEFAULT {
		refuse(format.Location, "a JSON ENCODING clause")
	}
	return format.GetFormatType() > pg.JsonFormatType_JS_FORMAT_DEFAULT
}

func isJSON(oid types.OID) bool { return oid == types.JSON || oid == types.JSONB }

func holdsJSON(oid types.OID) bool {
	return isJSON(oid) || oid == types.Text || oid == types.Varchar || oid == types.BPChar
}

// jsonValue binds a value, which FORMAT JSON makes JSON of.
func (b *Binder) jsonValue(value *pg.JsonValueExpr) *bound.Expr {
	e := b.known(b.expr(value.RawExpr))
	if hasFormat(value.Format) && !isJSON(e.Type.OID) {
		return b.jsonDocument(e, types.JSON)
	}
	return e
}

func (b *Binder) jsonDocument(e *bound.Expr, as types.OID) *bound.Expr {
	if !holdsJSON(e.Type.OID) {
		refuse(e.Location, "reading type %s as JSON", b.typeName(e.Type))
	}
	return b.explicit(e, types.Of(as), e.Location)
}

// jsonReturning gives the type that RETURNING names, or else the default.
func (b *Binder) jsonReturning(output *pg.JsonOutput, otherwise types.OID, anyType bool) types.Type {
	if output == nil {
		return types.Of(otherwise)
	}
	t := b.typeNamed(output.TypeName)
	if formatted := hasFormat(output.Returning.GetFormat()); anyType && formatted || !anyType && !holdsJSON(t.OID) || !t.OID.IsBuiltIn() {
		refuse(output.TypeName.Location, "this form of RETURNING %s", b.typeName(t))
	}
	return t
}

// jsonFunction names the function behind a constructor, and gives the constructor's type. A jsonb argument makes that jsonb.
func (b *Binder) jsonFunction(stem string, args []*bound.Expr, absentOnNull bool, output *pg.JsonOutput) (string, types.Type) {
	base := types.JSON
	if slices.Contains(oidsOf(args), types.JSONB) {
		base = types.JSONB
	}
	t := b.jsonReturning(output, base, false)
	if output != nil {
		base = types.JSON
	}
	if t.OID == types.JSONB {
		base = types.JSONB
	}
	if absentOnNull && len(args) > 0 {
		stem += "_strict"
	}
	return base.String() + stem, t
}

func (b *Binder) jsonBuild(stem string, args []*bound.Expr, absentOnNull bool, output *pg.JsonOutput, at int32) *bound.Expr {
	name, t := b.jsonFunction(stem, args, absentOnNull, output)
	return b.cast(b.function(name, at, args...), t, funcs.Assignment)
}

func (b *Binder) jsonAggregate(stem string, c *pg.JsonAggConstructor, absentOnNull bool, value *pg.JsonValueExpr, key ...*pg.Node) *bound.Expr {
	if hasFormat(value.Format) {
		refuse(value.Format.Location, "FORMAT JSON in an aggregate")
	}
	// The arguments are bound here only for their types.
	args := append(key, value.RawExpr)
	name, t := b.jsonFunction(stem, b.exprs(args), absentOnNull, c.Output)
	return b.cast(b.funcCall(&pg.FuncCall{
		Funcname: []*pg.Node{pg.MakeStrNode(name)}, Args: args, AggOrder: c.AggOrder, AggFilter: c.AggFilter, Over: c.Over, Location: c.Location,
	}), t, funcs.Assignment)
}

func (b *Binder) isJSON(test *pg.JsonIsPredicate) *bound.Expr {
	e := b.known(b.expr(test.Expr))
	if e.Type.OID == types.Bytea {
		e = b.function("convert_from", nowhere, e, constant("UTF8", types.Name))
	} else if !holdsJSON(e.Type.OID) {
		fail(nowhere, pgerr.DatatypeMismatch, "cannot use type %s in IS JSON predicate", b.typeName(e.Type))
	}
	kind := constant(strings.ToLower(keyword(test.ItemType, "JS_TYPE_")), types.Text)
	return b.function("lakegate_is_json", e.Location, b.coerce(e, types.Text), kind, constant(test.UniqueKeys, types.Bool))
}

// jsonSelect binds JSON_EXISTS, JSON_VALUE or JSON_QUERY.
func (b *Binder) jsonSelect(f *pg.JsonFuncExpr) *bound.Expr {
	t, clauses := types.Of(types.Bool), funcs.JSONExists
	switch f.Op {
	case pg.JsonExprOp_JSON_VALUE_OP:
		t, clauses = b.jsonReturning(f.Output, types.Text, true), funcs.JSONValue
	case pg.JsonExprOp_JSON_QUERY_OP:
		t, clauses = b.jsonReturning(f.Output, types.JSONB, false), jsonQueryClauses(f)
	}
	doc := b.known(b.expr(f.ContextItem.RawExpr))
	path := b.expr(f.Pathspec)
	if !funcs.CanCast(path.Type.OID, types.JSONPath, funcs.Explicit) {
		fail(path.Location, pgerr.DatatypeMismatch, "JSON path expression must be of type jsonpath, not of type %s", b.typeName(path.Type))
	}
	onEmpty, onError := b.jsonBehavior(f, f.OnEmpty, t), b.jsonBehavior(f, f.OnError, t)
	if f.OnEmpty.GetBtype() == pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR {
		clauses |= funcs.JSONErrorOnEmpty
	}
	if f.OnError.GetBtype() == pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR {
		clauses |= funcs.JSONErrorOnError
	}
	e := b.function("lakegate_json_select", f.Location, b.jsonDocument(doc, types.JSONB), b.explicit(path, types.Of(types.JSONPath), path.Location),
		b.jsonVariables(f.Passing), bigint(clauses), onEmpty, onError)
	e.Type = t
	return e
}

func jsonQueryClauses(f *pg.JsonFuncExpr) int64 {
	clauses := map[pg.JsonWrapper]int64{pg.JsonWrapper_JSW_CONDITIONAL: funcs.JSONWrapSeveral, pg.JsonWrapper_JSW_UNCONDITIONAL: funcs.JSONWrapOne}[f.Wrapper]
	if f.Quotes != pg.JsonQuotes_JS_QUOTES_OMIT {
		return clauses
	}
	if clauses != 0 {
		fail(f.Location, pgerr.SyntaxError, "SQL/JSON QUOTES behavior must not be specified when WITH WRAPPER is used")
	}
	return funcs.JSONOmitQuotes
}

// jsonVariables makes an object of PASSING. Of two with one name the first counts.
func (b *Binder) jsonVariables(passing []*pg.Node) *bound.Expr {
	var pairs []*bound.Expr
	for _, entry := range passing {
		value := b.jsonValue(entry.GetJsonArgument().Val)
		if value.Type.OID.Info().Category == 'D' {
			refuse(value.Location, "a date or time in PASSING")
		}
		pairs = append([]*bound.Expr{constant(entry.GetJsonArgument().Name, types.Text), value}, pairs...)
	}
	return b.function("jsonb_build_object", nowhere, pairs...)
}

// jsonBehavior gives the result that ON EMPTY or ON ERROR asks for.
func (b *Binder) jsonBehavior(f *pg.JsonFuncExpr, behavior *pg.JsonBehavior, t types.Type) *bound.Expr {
	name, exists, query := keyword(behavior.GetBtype(), "JSON_BEHAVIOR_"), f.Op == pg.JsonExprOp_JSON_EXISTS_OP, f.Op == pg.JsonExprOp_JSON_QUERY_OP
	var e *bound.Expr
	switch {
	case exists && (behavior == nil || name == "TRUE" || name == "FALSE"):
		e = constant(name == "TRUE", types.Bool)
	case behavior == nil, name == "ERROR", name == "NULL" && !exists, name == "UNKNOWN" && exists:
		return null(t)
	case query && name == "EMPTY_OBJECT":
		e = constant("{}", types.JSONB)
	case query && strings.HasPrefix(name, "EMPTY"):
		e = constant("[]", types.JSONB)
	case name == "DEFAULT" && !exists:
		e = b.expr(behavior.Expr)
		if e.Op != bound.Const || e.Type.OID != types.Unknown && e.Type.OID != t.OID && !funcs.CanCast(e.Type.OID, t.OID, funcs.Assignment) {
			refuse(e.Location, "a DEFAULT of SQL/JSON that is not a constant of the result's type")
		}
	default:
		fail(behavior.Location, pgerr.SyntaxError, "invalid ON EMPTY or ON ERROR behavior")
	}
	return b.cast(e, t, funcs.Assignment)
}
