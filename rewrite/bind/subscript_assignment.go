package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// part converts a value for the column, or for the part of it that a target's subscripts name.
func (b *Binder) part(value *bound.Expr, column *catalog.Column, target *pg.ResTarget) *bound.Expr {
	steps, part := target.GetIndirection(), *column
	if len(steps) > 0 && steps[0].GetString_() != nil {
		record := fieldNamed(located(null(column.Type), target.Location), steps[0].GetString_().Sval)
		return b.part(value, &catalog.Column{Name: steps[0].GetString_().Sval, Type: record.Type}, withinField(target))
	}
	for i, step := range steps {
		indices := step.GetAIndices()
		switch {
		case indices == nil:
			refuse(target.Location, "assignment to a field of an element")
		case column.Type.OID == types.JSONB:
			b.checkJSONSubscript(indices)
		case column.Type.OID.Elem().Array() != column.Type.OID:
			fail(target.Location, pgerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", column.Type.OID)
		case i > 0:
			refuse(target.Location, "an array of more than one dimension")
		case !indices.IsSlice:
			part.Type = column.Type.Elem()
		}
	}
	if len(steps) > 0 && !funcs.CanCast(value.Type.OID, part.Type.OID, funcs.Assignment) {
		fail(target.Location, pgerr.DatatypeMismatch, `subscripted assignment to "%s" requires type %s but expression is of type %s`,
			column.Name, b.typeName(part.Type), b.typeName(value.Type))
	}
	return b.assign(value, &part, "expression")
}

// withPart gives the column's value once the part that a target names is set.
func (b *Binder) withPart(whole, part *bound.Expr, target *pg.ResTarget) *bound.Expr {
	if len(target.GetIndirection()) == 0 {
		return part
	}
	if name := target.Indirection[0].GetString_(); name != nil {
		fields := make([]*bound.Expr, len(whole.Type.Fields()))
		for i, f := range whole.Type.Fields() {
			b.spendOn(whole)
			if fields[i] = fieldAt(whole, i); f.Name == name.Sval {
				fields[i] = b.withPart(fields[i], part, withinField(target))
			}
		}
		return node(bound.Row, whole.Type, fields...)
	}
	var changed *bound.Expr
	switch indices := target.Indirection[0].GetAIndices(); {
	case whole.Type.OID == types.JSONB:
		path := mapped(target.Indirection, func(step *pg.Node) *bound.Expr { return b.known(b.expr(step.GetAIndices().Uidx)) })
		empty := "{}" // what a NULL is taken for
		if funcs.CanCast(path[0].Type.OID, types.Int4, funcs.Implicit) {
			empty = "[]"
		}
		changed = b.function("lakegate_set_json", target.Location, whole, constant(empty, types.JSONB), b.jsonPath(path...), part)
	case indices.IsSlice:
		changed = b.function("lakegate_set_slice", target.Location, whole, b.sliceBound(indices.Lidx), b.sliceBound(indices.Uidx), part)
	default:
		changed = b.function("lakegate_set_element", target.Location, whole, b.subscript(indices.Uidx), part)
	}
	return b.cast(changed, whole.Type, funcs.Assignment)
}

// withinField is the rest of a target whose first step is a field.
func withinField(target *pg.ResTarget) *pg.ResTarget {
	return &pg.ResTarget{Indirection: target.Indirection[1:], Location: target.Location}
}

// sliceBound is an array of the bound, or an empty one if it is left out.
func (b *Binder) sliceBound(subscript *pg.Node) *bound.Expr {
	if subscript == nil {
		return constant([]types.Value{}, types.Int4.Array())
	}
	return node(bound.Array, types.Of(types.Int4.Array()), b.subscript(subscript))
}

func refuseDefaultPart(target *pg.ResTarget) {
	if len(target.GetIndirection()) > 0 {
		fail(target.Location, pgerr.FeatureNotSupported, "cannot set an array element to DEFAULT")
	}
}
