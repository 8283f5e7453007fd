package bind

import (
	"slices"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

var (
	boolType    = types.Of(types.Bool)
	bigintType  = types.Of(types.Int8)
	unknownType = types.Of(types.Unknown)
)

// node builds an expression that starts where its first argument does.
func node(op bound.Op, t types.Type, args ...*bound.Expr) *bound.Expr {
	e := &bound.Expr{Op: op, Type: t, Args: args, Location: nowhere}
	if len(args) > 0 {
		e.Location = args[0].Location
	}
	return e
}

func located(e *bound.Expr, at int32) *bound.Expr {
	moved := *e
	moved.Location = at
	return &moved
}

// leftmost picks the earlier of two locations that are known.
func leftmost(a, b int32) int32 {
	if a < 0 || b < 0 {
		return max(a, b)
	}
	return min(a, b)
}

// constant gives a numeric the digits of its value.
func constant(value types.Value, oid types.OID) *bound.Expr {
	e := &bound.Expr{Op: bound.Const, Type: types.Of(oid), Value: value, Location: nowhere}
	switch value := value.(type) {
	case types.Decimal:
		e.Type = types.NumericOf(value.Digits(), value.Scale)
	case []types.Value:
		if oid.Elem() == types.Numeric && len(value) > 0 {
			e.Type = funcs.CommonType(mapped(value, func(v types.Value) funcs.Arg { return constant(v, types.Numeric).Arg() })).Array()
		}
	}
	return e
}

func null(t types.Type) *bound.Expr { return node(bound.Const, t) }

func bigint(n int64) *bound.Expr { return constant(n, types.Int8) }

func ref(column *bound.Column) *bound.Expr {
	column.Used = true
	return &bound.Expr{Op: bound.Ref, Type: column.Type, Domain: column.Domain, Column: column, Location: nowhere}
}

func isRef(e *bound.Expr) bool { return e.Op == bound.Ref }

func not(e *bound.Expr) *bound.Expr { return node(bound.Not, boolType, e) }

func notIf(negated bool, e *bound.Expr) *bound.Expr {
	if negated {
		return not(e)
	}
	return e
}

func isNull(e *bound.Expr) *bound.Expr { return node(bound.IsNull, boolType, e) }

func isTrue(e *bound.Expr) *bound.Expr {
	return node(bound.Coalesce, boolType, e, constant(false, types.Bool))
}

// and and or pass over nil, and return it if nothing is left.
func and(conditions ...*bound.Expr) *bound.Expr { return junction(bound.And, conditions) }
func or(conditions ...*bound.Expr) *bound.Expr  { return junction(bound.Or, conditions) }

func junction(op bound.Op, conditions []*bound.Expr) *bound.Expr {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(e *bound.Expr) bool { return e == nil })
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return node(op, boolType, conditions...)
}

func choose(condition, then, otherwise *bound.Expr) *bound.Expr {
	return node(bound.Case, otherwise.Type, condition, then, otherwise)
}

func raise(err *pgerr.Error, t types.Type) *bound.Expr {
	e := node(bound.Raise, t)
	e.Value = err
	return e
}

func subquery(op bound.Op, t types.Type, query *bound.Select, args ...*bound.Expr) *bound.Expr {
	e := node(op, t, args...)
	e.Query = query
	return e
}

func ascending(e *bound.Expr) *bound.Expr { return sortKey(e, bound.Direction{}) }

func sortKey(e *bound.Expr, direction bound.Direction) *bound.Expr {
	key := node(bound.Sort, e.Type, e)
	key.Value = direction
	return key
}

func findInArgs(e *bound.Expr, test func(*bound.Expr) bool) *bound.Expr {
	return bound.Find(e, func(part *bound.Expr) bool { return part != e && test(part) })
}

// sharing builds an expression that names value several times, and evaluates it once.
func sharing(value *bound.Expr, build func(*bound.Expr) *bound.Expr) *bound.Expr {
	if value.IsLeaf() {
		return build(value)
	}
	body := build(located(node(bound.Shared, value.Type), value.Location))
	return node(bound.Let, body.Type, value, body)
}

func (b *Binder) newColumn(name string, t types.Type) *bound.Column {
	return &bound.Column{ID: b.newID(), Name: name, Type: t}
}

// copies makes the columns of another reading of the same rows.
func (b *Binder) copies(columns []*bound.Column) []*bound.Column {
	return mapped(columns, func(c *bound.Column) *bound.Column {
		copied := b.newColumn(c.Name, c.Type)
		copied.Origin = c.Origin
		return copied
	})
}

func (b *Binder) output(name string, e *bound.Expr) bound.Output {
	column := b.newColumn(name, e.Type)
	if column.Domain = e.Domain; e.Op == bound.Ref {
		column.Origin = e.Column.Origin
	}
	return bound.Output{Column: column, Expr: e}
}

func (b *Binder) selectAll(from bound.Relation, columns []*bound.Column) *bound.Select {
	return &bound.Select{From: from, Outputs: mapped(columns, func(c *bound.Column) bound.Output { return b.output(c.Name, ref(c)) })}
}

// rows is a query under construction: a relation and a filter on it, either of which may be nil.
type rows struct {
	from  bound.Relation
	where *bound.Expr
}

func (r rows) selecting(outputs ...bound.Output) *bound.Select {
	return &bound.Select{From: r.from, Where: r.where, Outputs: outputs}
}

func (r *rows) addLayer(outputs []bound.Output) {
	if len(outputs) > 0 {
		layer := r.selecting(outputs...)
		layer.PassOn = true
		*r = rows{from: layer}
	}
}

// compute adds columns for the expressions, and returns references to them. So each is evaluated once for a row.
func (b *Binder) compute(r *rows, exprs ...*bound.Expr) []*bound.Expr {
	var outputs []bound.Output
	refs := mapped(exprs, func(e *bound.Expr) *bound.Expr {
		if e == nil || e.IsLeaf() {
			return e
		}
		outputs = append(outputs, b.output("", e))
		return ref(outputs[len(outputs)-1].Column)
	})
	r.addLayer(outputs)
	return refs
}

// numberRows adds a column that a later sort can use to keep the rows in their present order.
func (b *Binder) numberRows(r *rows) *bound.Expr {
	return b.compute(r, node(bound.RowNumber, bigintType))[0]
}
