package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// shapeBytesPerField is about what one field adds to a type's Shape.
const shapeBytesPerField = 64

// userColumn gives a column of the domain or the composite type that r defines, or of an array of that.
func userColumn(r *catalog.Relation, oid types.OID, name *pg.TypeName) catalog.Column {
	switch isArray := oid != r.TypeOID(); {
	case len(name.Typmods) > 0:
		fail(name.Location, pgerr.SyntaxError, `type modifier is not allowed for type "%s"`, r.Name)
	case isArray && r.IsDomain():
		refuse(name.Location, "an array of a domain")
	case isArray:
		return catalog.Column{Type: r.RowType().Array()}
	case r.IsDomain():
		return catalog.Column{Type: r.Columns[0].Type, Domain: r.OID}
	}
	return catalog.Column{Type: r.RowType()}
}

func (b *Binder) paramType(oid types.OID) types.Type {
	if oid.Definer() == 0 {
		return types.Of(oid)
	}
	t, err := b.Env.Style.TypeOf(oid)
	check(err, nowhere)
	return t
}

func typedConstant(value types.Value, t types.Type) *bound.Expr {
	return &bound.Expr{Op: bound.Const, Type: t, Value: value, Location: nowhere}
}

// canCast knows that one composite type does not become another.
func canCast(from, to types.Type, context funcs.CastContext) bool {
	return funcs.CanCast(from.OID, to.OID, context) && (from.Row == 0 || to.Row == 0 || from.Row == to.Row)
}

// settleAsRow is settle for a composite type, or an array of one.
func (b *Binder) settleAsRow(e *bound.Expr, to types.Type) *bound.Expr {
	typed := *e
	typed.Type = to
	if e.Op == bound.Param {
		b.inferParam(e, to.Identity())
	} else if text, isText := e.Value.(string); isText {
		var err error
		typed.Value, err = b.readLiteral(to, text)
		check(err, e.Location)
	}
	return &typed
}

// castRow converts a record to a composite type, field by field.
func (b *Binder) castRow(e *bound.Expr, to types.Type, context funcs.CastContext) *bound.Expr {
	refusal := pgerr.New(pgerr.CannotCoerce, "cannot cast type record to %s", b.typeName(to))
	if have, want := len(e.Type.Fields()), len(to.Fields()); have != want {
		check(refusal.WithDetail("Input has %d columns, and the type has %d.", have, want), e.Location)
	}
	build := func(record *bound.Expr) *bound.Expr {
		var values []*bound.Expr
		for i, f := range to.Fields() {
			value := fieldAt(record, i)
			if !canCast(value.Type, f.Type, context) {
				check(refusal.WithDetail("Cannot cast type %s to %s in column %d.", b.typeName(value.Type), b.typeName(f.Type), i+1), e.Location)
			}
			values = append(values, b.cast(value, f.Type, context))
		}
		return located(node(bound.Row, to, values...), e.Location)
	}
	if e.Op == bound.Row {
		return build(e)
	}
	return sharing(e, func(record *bound.Expr) *bound.Expr { return choose(isNull(record), null(to), build(record)) })
}

// constrain has a value of a column's type fail unless it meets the column's domain, and those of its fields.
func (b *Binder) constrain(e *bound.Expr, column catalog.Column) *bound.Expr {
	if column.Domain == 0 && column.Type.Row == 0 || column.Domain != 0 && column.Domain == e.Domain {
		return e
	}
	build := func(value *bound.Expr) *bound.Expr {
		return node(bound.Case, e.Type, append(b.breaches(value, column, column.Domain, e.Type), value)...)
	}
	switch trial := build(located(null(e.Type), e.Location)); {
	case len(trial.Args) == 1:
		e = located(e, e.Location)
	case bound.Find(trial, func(part *bound.Expr) bool { return part.Op == bound.Let }) != nil:
		b.repeat(e) // a check shares a value of its own, which would hide this one
		e = build(e)
	default:
		e = sharing(e, build)
	}
	e.Domain = column.Domain
	return e
}

// breaches lists the conditions under which a value does not suit a column, each followed by its error as an expression of the type result.
func (b *Binder) breaches(value *bound.Expr, column catalog.Column, named catalog.OID, result types.Type) (cases []*bound.Expr) {
	r := b.Env.Access.Catalog.Type(column.TypeOID())
	switch {
	case r == nil:
	case r.IsDomain():
		return b.domainBreaches(value, r, named, result)
	case column.Type.OID == types.Record:
		for i, part := range r.Columns[:min(len(r.Columns), len(value.Type.Fields()))] {
			for pair := range slices.Chunk(b.breaches(fieldAt(value, i), part, part.Domain, result), 2) {
				cases = append(cases, and(not(isNull(value)), pair[0]), pair[1])
			}
		}
	case column.Type.Row != 0 && b.breaches(null(column.Type.Elem()), catalog.Column{Type: column.Type.Elem()}, 0, result) != nil:
		refuse(value.Location, "an array of rows that have a domain with constraints")
	}
	return cases
}

func (b *Binder) domainBreaches(value *bound.Expr, domain *catalog.Relation, named catalog.OID, result types.Type) []*bound.Expr {
	cases, name := b.breaches(value, domain.Columns[0], named, result), b.typeName(types.Of(named))
	add := func(condition *bound.Expr, failure *pgerr.Error) {
		declared := b.Env.Access.Catalog.Relation(named)
		failure.Schema, failure.DataType = b.Env.Access.Catalog.Schema(declared.Schema).Name, declared.Name
		match, argument := funcs.Violation(failure, result.OID)
		call := node(bound.Call, result, constant(argument, types.Text))
		call.Match = match
		cases = append(cases, condition, call)
	}
	if domain.Columns[0].NotNull {
		add(isNull(value), pgerr.New(pgerr.NotNullViolation, "domain %s does not allow null values", name))
	}
	for _, c := range slices.SortedFunc(slices.Values(domain.Constraints), func(x, y catalog.Constraint) int { return cmp.Compare(x.Name, y.Name) }) {
		failure := pgerr.New(pgerr.CheckViolation, `value for domain %s violates check constraint "%s"`, name, c.Name)
		failure.Constraint = c.Name
		add(not(b.storedOn(c.Expression, checkClause, domain, []*bound.Expr{value})), failure)
	}
	return cases
}
