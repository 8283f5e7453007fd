package bind

import (
	"cmp"
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// array binds ARRAY[…]. Under a cast to an array type, convert casts each element.
func (b *Binder) array(array *pg.A_ArrayExpr, convert func(*bound.Expr) *bound.Expr, to types.Type) *bound.Expr {
	items := b.exprs(array.Elements)
	if len(items) == 0 {
		if convert == nil {
			check(pgerr.New(pgerr.IndeterminateDatatype, "cannot determine type of empty array").
				WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."), array.Location)
		}
		return located(constant([]types.Value{}, to.OID), array.Location)
	}
	for i, item := range items {
		if item.Type.OID.Elem() != 0 {
			refuse(array.Location, "an array of more than one dimension")
		}
		if convert != nil {
			items[i] = convert(item)
		}
	}
	items = b.unify("ARRAY", items...)
	e := located(node(bound.Array, arrayOf(items[0].Type, array.Location), items...), array.Location)
	if !slices.ContainsFunc(items, func(item *bound.Expr) bool { return item.Op != bound.Const }) {
		e.Op, e.Args, e.Value = bound.Const, nil, mapped(items, func(item *bound.Expr) types.Value { return item.Value })
	}
	return e
}

func arrayOf(element types.Type, at int32) types.Type {
	if element.OID.Elem() != 0 {
		refuse(at, "an array of more than one dimension")
	}
	if element.OID.Array() == 0 {
		fail(at, pgerr.UndefinedObject, "could not find array type for data type %s", element.OID)
	}
	return element.Array()
}

func (b *Binder) subscripts(indirection *pg.A_Indirection) *bound.Expr {
	e := b.expr(indirection.Arg)
	for i, step := range indirection.Indirection {
		indices := step.GetAIndices()
		switch {
		case step.GetAStar() != nil:
			fail(e.Location, pgerr.FeatureNotSupported, `row expansion via "*" is not supported here`)
		case indices == nil:
			e = fieldNamed(e, step.GetString_().GetSval())
		case e.Type.OID == types.JSONB:
			b.checkJSONSubscript(indices)
			e = b.operator("#>", e.Location, e, b.jsonPath(b.known(b.expr(indices.Uidx))))
		case i > 0 && indirection.Indirection[i-1].GetAIndices() != nil:
			refuse(e.Location, "an array of more than one dimension")
		case e.Type.OID == types.Name && !indices.IsSlice:
			e = b.nameByte(e, b.position(e, indices.Uidx, 0, 0))
		case e.Type.OID.Elem() == 0:
			fail(e.Location, pgerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", e.Type.OID)
		case indices.IsSlice:
			e = node(bound.Slice, e.Type.Elem().Array(), e, b.position(e, indices.Lidx, 1, 1), b.position(e, indices.Uidx, 0, math.MaxInt32))
		default:
			e = node(bound.Element, e.Type.Elem(), e, b.position(e, indices.Uidx, 0, 0))
		}
	}
	return e
}

func (b *Binder) checkJSONSubscript(indices *pg.A_Indices) {
	if !indices.IsSlice {
		return
	}
	at := nowhere
	if limit := cmp.Or(indices.Uidx, indices.Lidx); limit != nil {
		at = b.expr(limit).Location
	}
	fail(at, pgerr.DatatypeMismatch, "jsonb subscript does not support slices")
}

// jsonPath makes a path of the subscripts of a jsonb.
func (b *Binder) jsonPath(steps ...*bound.Expr) *bound.Expr {
	return node(bound.Array, types.Of(types.Text.Array()), mapped(steps, func(e *bound.Expr) *bound.Expr {
		if !funcs.CanCast(e.Type.OID, types.Int4, funcs.Implicit) && !funcs.CanCast(e.Type.OID, types.Text, funcs.Implicit) {
			fail(e.Location, pgerr.DatatypeMismatch, "subscript type %s is not supported", e.Type.OID)
		}
		return b.coerce(e, types.Text)
	})...)
}

func (b *Binder) subscript(subscript *pg.Node) *bound.Expr {
	e := b.expr(subscript)
	if !funcs.CanCast(e.Type.OID, types.Int4, funcs.Assignment) {
		fail(e.Location, pgerr.DatatypeMismatch, "array subscript must have type integer")
	}
	return b.coerce(e, types.Int4)
}

// nameByte is an element of a name, which is an array of 64 "char" that zeros fill up.
func (b *Binder) nameByte(name, position *bound.Expr) *bound.Expr {
	const size = ident.MaxBytes + 1
	bytes := b.function("convert_to", nowhere, b.coerce(name, types.Text), constant("UTF8", types.Name))
	bytes = b.operator("||", nowhere, bytes, constant(make([]byte, size), types.Bytea))
	return sharing(position, func(position *bound.Expr) *bound.Expr {
		value := b.function("get_byte", nowhere, bytes, b.coerce(b.operator("-", nowhere, position, bigint(1)), types.Int4))
		signed := b.operator("-", nowhere, b.operator("#", nowhere, value, constant(int64(128), types.Int4)), constant(int64(128), types.Int4))
		inside := node(bound.And, types.Of(types.Bool), b.operator(">", nowhere, position, bigint(0)), b.operator("<=", nowhere, position, bigint(size)))
		return choose(inside, b.coerce(signed, types.Char), null(types.Of(types.Char)))
	})
}

// position binds a subscript as a position from 1 that is no less than least.
func (b *Binder) position(array *bound.Expr, subscript *pg.Node, least, absent int64) *bound.Expr {
	if subscript == nil {
		return bigint(absent)
	}
	e := b.coerce(b.subscript(subscript), types.Int8)
	if oid := array.Type.OID; oid == types.Int2Vector || oid == types.OIDVector || oid == types.Name { // these count from 0
		e = b.operator("+", nowhere, e, bigint(1))
	}
	return sharing(e, func(e *bound.Expr) *bound.Expr {
		return choose(b.operator("<", nowhere, e, bigint(least)), bigint(least), e)
	})
}

// quantified binds "value operator ANY (array)", or ALL.
func (b *Binder) quantified(operator string, all bool, at int32, value, array *bound.Expr) *bound.Expr {
	element := types.Unknown
	if array.Type.OID != types.Unknown {
		if element = array.Type.OID.Elem(); element == 0 {
			fail(at, pgerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
		}
	}
	match, err := funcs.ResolveOperator(operator, []types.OID{value.Type.OID, element})
	check(err, at)
	if match.Result != types.Bool {
		fail(at, pgerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	}
	value, array = b.coerce(value, match.Args[0]), b.settle(array, arrayOf(types.Of(match.Args[1]), at))

	items, _ := array.Value.([]types.Value)
	if array.Op == bound.Const && len(items) > 0 && (operator == "=" && !all || operator == "<>" && all) {
		list := mapped(items, func(item types.Value) *bound.Expr {
			return b.coerce(constant(item, array.Type.OID.Elem()), match.Args[1])
		})
		return notIf(all, node(bound.In, boolType, b.comparable(append([]*bound.Expr{value}, list...)...)...))
	}
	test := b.operator(operator, at, node(bound.Shared, value.Type), node(bound.Item, array.Type.Elem()))
	return notIf(all, node(bound.AnyItem, boolType, value, array, notIf(all, test)))
}
