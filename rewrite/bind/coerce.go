package bind

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/rewrite/system"
)

// Type resolves a type name.
func (b *Binder) Type(name *pg.TypeName) (_ types.Type, err error) {
	defer recovered(&err)
	return b.typeNamed(name), nil
}

// findType returns 0 if no type has the name. Stored SQL needs no privilege on a type's schema.
func (b *Binder) findType(name *pg.TypeName) types.OID {
	names, access := stringsOf(name.Names), b.Env.Access
	if len(names) == 3 {
		b.checkDatabase(names, name.Location)
		names = names[1:]
	}
	last, qualifier := names[len(names)-1], strings.Join(names[:len(names)-1], ".")
	if qualifier != "" && qualifier != systemSchema {
		schema := access.FindSchema(qualifier)
		if schema == nil {
			fail(name.Location, pgerr.InvalidSchemaName, `schema "%s" does not exist`, qualifier)
		} else if found := access.Catalog.TypeNamed(schema.OID, last); found != nil && (b.view != nil || b.inStoredText) {
			return found.TypeOID()
		}
	}
	oid, err := system.FindType(access, qualifier, last)
	check(err, name.Location)
	return oid
}

// ColumnType is Type where a domain may stand.
func (b *Binder) ColumnType(name *pg.TypeName) (_ catalog.Column, err error) {
	defer recovered(&err)
	return b.declared(name), nil
}

func (b *Binder) typeNamed(name *pg.TypeName) types.Type {
	column := b.declared(name)
	if column.Domain != 0 {
		refuse(name.Location, "a domain in this place")
	}
	return column.Type
}

// declared gives a column of the type that a name stands for.
func (b *Binder) declared(name *pg.TypeName) catalog.Column {
	spelled := strings.Join(stringsOf(name.Names), ".")
	oid := b.findType(name)
	if oid == 0 || name.PctType {
		fail(name.Location, pgerr.UndefinedObject, `type "%s" does not exist`, spelled)
	}
	if len(name.ArrayBounds) > 0 {
		if oid = oid.Array(); oid == 0 {
			fail(name.Location, pgerr.UndefinedObject, `type "%s[]" does not exist`, spelled)
		}
	}
	if r := b.Env.Access.Catalog.Type(oid); r != nil && len(r.Columns) > 0 {
		column := userColumn(r, oid, name)
		b.spend(len(column.Type.Shape) / shapeBytesPerField)
		return column
	}
	checkSupported(oid, name.Location)
	t, err := types.Declare(oid, mapped(name.Typmods, func(modifier *pg.Node) int32 {
		if integer := modifier.GetAConst().GetIval(); integer != nil {
			return integer.Ival
		}
		n, err := strconv.ParseInt(modifier.GetAConst().GetSval().GetSval(), 10, 32)
		if err != nil {
			fail(name.Location, pgerr.SyntaxError, "type modifiers must be simple constants or identifiers")
		}
		return int32(n)
	}))
	check(err, name.Location)
	return catalog.Column{Type: t}
}

// typeName spells a type for a message, which has no modifier.
func (b *Binder) typeName(t types.Type) string {
	if t.Identity().IsBuiltIn() {
		return t.OID.String()
	}
	return system.TypeName(b.Env.Access, t)
}

var anyEnum = regexp.MustCompile(`\benum\b(\[\])?`)

// checkTypes is check for an error of the function table, which knows no enum's name, about some operands.
func (b *Binder) checkTypes(err error, at int32, operands []*bound.Expr) {
	if err == nil {
		return
	}
	var names []string
	for _, e := range operands {
		if anyEnum.MatchString(e.Type.OID.String()) {
			names = append(names, b.typeName(e.Type))
		}
	}
	named := *pgerr.From(err)
	if len(anyEnum.FindAllString(named.Message, -1)) < len(names) {
		names = slices.Compact(names)
	}
	if named.Code == pgerr.CannotCoerce { // it names the later operand first
		slices.Reverse(names)
	}
	named.Message = anyEnum.ReplaceAllStringFunc(named.Message, func(name string) string {
		if len(names) > 0 {
			name, names = names[0], names[1:]
		}
		return name
	})
	check(&named, at)
}

func checkSupported(oid types.OID, at int32) {
	if info := oid.Info(); info == nil || !info.Supported && oid != types.Unknown {
		refuse(at, "type %s", oid)
	}
}

// settle gives a literal or a parameter of unknown type the type that its place calls for.
func (b *Binder) settle(e *bound.Expr, to types.Type) *bound.Expr {
	if e.Type.OID != types.Unknown || to.OID == types.Unknown {
		return e
	}
	if to.Row != 0 {
		return b.settleAsRow(e, to)
	}
	if e.Value != nil || to.OID != types.Record { // a NULL can be a record
		checkSupported(to.OID, e.Location)
	}
	if e.Op == bound.Param {
		b.inferParam(e, to.OID)
	}
	text, isText := e.Value.(string)
	if !isText {
		typed := *e
		typed.Type = types.Of(to.OID)
		return &typed
	}
	// Only an interval's modifier changes how the text is read.
	if to.OID != types.Interval {
		to = types.Of(to.OID)
	}
	if to.OID == types.RegClass {
		return located(b.relationLiteral(text, e.Location), e.Location)
	}
	value, err := b.readLiteral(to, text)
	check(err, e.Location)
	return located(constant(value, to.OID), e.Location)
}

func (b *Binder) inferParam(e *bound.Expr, oid types.OID) {
	number := e.Value.(int)
	if known := b.ParamTypes[number-1]; known != 0 && known != oid {
		check(pgerr.New(pgerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", number).
			WithDetail("%s versus %s", known, oid), e.Location)
	}
	b.ParamTypes[number-1] = oid
}

// known makes text of an expression whose type nothing has decided.
func (b *Binder) known(e *bound.Expr) *bound.Expr { return b.settle(e, types.Of(types.Text)) }

// cast converts to exactly that type. The caller has checked that the cast exists.
func (b *Binder) cast(e *bound.Expr, to types.Type, context funcs.CastContext) *bound.Expr {
	if e = b.settle(e, to); e.Type == to {
		return e
	}
	if to.Row != 0 && to.OID == types.Record && e.Type.OID == types.Record && e.Type.Shape != "" {
		return b.castRow(e, to, context)
	}
	if _, tooLong := e.Value.(oversized); tooLong && (to.OID == types.Float4 || to.OID == types.Float8) {
		e = e.Args[0]
	}
	if e.Op == bound.Const {
		// A constant that fails is left to fail when it is used.
		if value, err := funcs.Convert(e.Value, e.Type, to, context, b.Env); err == nil {
			return &bound.Expr{Op: bound.Const, Type: to, Value: value, Location: e.Location}
		}
	}
	converted := node(bound.Cast, to, e)
	converted.Context = context
	return converted
}

// coerce converts to a type with no modifier, keeping what is known of the digits.
func (b *Binder) coerce(e *bound.Expr, to types.OID) *bound.Expr {
	if e = b.settle(e, types.Of(to)); e.Type.OID == to {
		return e
	}
	return b.cast(e, funcs.CastType(e.Arg(), to), funcs.Assignment)
}

// require converts the argument of a construct that takes one type.
func (b *Binder) require(e *bound.Expr, to types.OID, construct string) *bound.Expr {
	if !funcs.CanCast(e.Type.OID, to, funcs.Assignment) {
		fail(e.Location, pgerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, to, b.typeName(e.Type))
	}
	return b.coerce(e, to)
}

// assign converts a value for a column. what names the value in the error.
func (b *Binder) assign(e *bound.Expr, column *catalog.Column, what string) *bound.Expr {
	if !canCast(e.Type, column.Type, funcs.Assignment) {
		check(pgerr.New(pgerr.DatatypeMismatch, `column "%s" is of type %s but %s is of type %s`, column.Name, b.typeName(column.Type), what, b.typeName(e.Type)).
			WithHint("You will need to rewrite or cast the expression."), e.Location)
	}
	return b.cast(e, column.Type, funcs.Assignment)
}

func (b *Binder) typeCast(cast *pg.TypeCast) *bound.Expr {
	column := b.declared(cast.TypeName)
	to := column.Type
	var e *bound.Expr
	if array := cast.Arg.GetAArrayExpr(); array != nil && to.OID.Elem() != 0 {
		e = b.array(array, func(item *bound.Expr) *bound.Expr { return b.explicit(item, to.Elem(), cast.Location) }, to)
	} else {
		e = b.expr(cast.Arg)
	}
	at := leftmost(leftmost(e.Location, cast.Location), cast.TypeName.Location)
	if e = b.explicit(e, to, cast.Location); column.Domain != e.Domain {
		e = located(e, at)
		e.Domain = 0
	}
	return located(b.constrain(e, column), at)
}

func (b *Binder) explicit(e *bound.Expr, to types.Type, at int32) *bound.Expr {
	if !canCast(e.Type, to, funcs.Explicit) || to.OID == types.Unknown && e.Type.OID != to.OID {
		fail(at, pgerr.CannotCoerce, "cannot cast type %s to %s", b.typeName(e.Type), b.typeName(to))
	}
	if to.Row != 0 && e.Type.OID == types.Record {
		e = located(e, at)
	}
	if e = b.settle(e, to); to.Mod < 0 && to.Row == 0 {
		to = funcs.CastType(e.Arg(), to.OID)
	}
	return b.cast(e, to, funcs.Explicit)
}

func oidsOf(exprs []*bound.Expr) []types.OID {
	return mapped(exprs, func(e *bound.Expr) types.OID { return e.Type.OID })
}

// unify converts the branches of a construct such as CASE to their common type.
func (b *Binder) unify(construct string, branches ...*bound.Expr) []*bound.Expr {
	oid, culprit, err := funcs.CommonOID(construct, oidsOf(branches))
	b.checkTypes(err, branches[culprit].Location, branches)
	return b.unifyAs(oid, branches)
}

func (b *Binder) unifyAs(oid types.OID, branches []*bound.Expr) []*bound.Expr {
	branches = mapped(branches, func(e *bound.Expr) *bound.Expr { return b.coerce(e, oid) })
	common := funcs.CommonType(mapped(branches, (*bound.Expr).Arg))
	return mapped(branches, func(e *bound.Expr) *bound.Expr { return b.cast(e, common, funcs.Implicit) })
}

// checkEquality and checkOrdering refuse to group or sort by a type that cannot be.
func checkEquality(e *bound.Expr) { checkOperator(e, "=", "equality") }
func checkOrdering(e *bound.Expr) { checkOperator(e, "<", "ordering") }

func checkOperator(e *bound.Expr, operator, purpose string) {
	for _, f := range e.Type.Fields() {
		checkOperator(located(null(f.Type), nowhere), operator, purpose)
	}
	oid := e.Type.OID
	if oid.Elem() != 0 {
		oid = oid.Elem()
	}
	_, err := funcs.ResolveOperator(operator, []types.OID{oid, oid})
	if pgerr.Is(err, pgerr.UndefinedFunction) {
		fail(e.Location, pgerr.UndefinedFunction, "could not identify an %s operator for type %s", purpose, e.Type.OID)
	}
	check(err, e.Location)
}
