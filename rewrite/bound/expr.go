// Package bound is the tree between the binder and the printer. Every name in it is resolved
// and every expression has its Postgres type.
package bound

import (
	"reflect"
	"slices"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// Op is the kind of an expression.
type Op uint8

// The kinds of expression, with what their Args hold.
const (
	Const Op = iota
	Param    // only in a statement that is being described; Value is its number
	Ref
	Call // the arguments, then any Sort, Filter and Over
	Cast
	And
	Or
	Not
	IsNull
	Same // IS NOT DISTINCT FROM, of two values of one type
	In   // a value, then those to compare it with, all of one type
	Case // conditions and results in turn, then the result otherwise
	Coalesce
	Greatest
	Least
	Array
	Element // an array, and a position from 1
	Slice   // an array, and two positions that are not negative
	Row
	Field // of a record; Value is its index
	Raise // fails with the *pgerr.Error in Value

	Let     // a value, and an expression in which Shared stands for it
	AnyItem // a value, an array, and a condition on Shared and Item
	Shared
	Item

	Scalar   // Query's one value
	Exists   // of Query
	AnyRow   // a value that the operator in Value compares with Query's column, which has its type
	Collect  // an array of Query's first column, ordered by any Sorts
	TrueElse // two conditions: true if the first holds, else NULL if the second does, else false

	Grouping  // the keys of GROUPING()
	RowNumber // counts rows as they come
	Micros    // an interval's length, at 30 days to a month
	Verbatim  // Value is the engine's SQL, as a format with a %s for each argument; it has none of the client's text
	Draw      // a number from 0 up to 1 that looks random, and depends only on the arguments

	// These are the clauses of a call or a query.
	Sort   // one expression; Value is a Direction
	Filter // one condition
	Over   // the partition's expressions, then any Sorts, then any Frame
	Frame  // the offsets; Value is the clause in SQL, with %s for each
)

// ByBranch is the Value of a Case that stands for the WHEN clauses of a write. Its conditions exclude each other.
const ByBranch = "by branch"

// Direction is the order of a Sort.
type Direction struct{ Descending, NullsFirst bool }

// Expr is an expression. It is not changed once built, so it can be shared.
type Expr struct {
	Op    Op
	Type  types.Type
	Args  []*Expr
	Value types.Value

	Column  *Column           // of a Ref
	Query   *Select           // of a subquery
	Context funcs.CastContext // of a Cast
	Match   *funcs.Match      // of a Call
	// Domain is set for a value that is known to be of one, whose base type is Type.
	Domain types.OID
	// Distinct marks an aggregate of distinct values.
	Distinct bool
	// Level is the depth of the query that computes an aggregate, a window or a set-returning function.
	Level int
	// Location is where the expression starts in the statement's text, or -1.
	Location int32
}

// IsWindow reports whether e is a call with OVER.
func (e *Expr) IsWindow() bool {
	return e.Op == Call && len(e.Args) > 0 && e.Args[len(e.Args)-1].Op == Over
}

// IsAggregate reports whether e has one value for a group.
func (e *Expr) IsAggregate() bool {
	return e.Op == Grouping || (e.calls(funcs.Aggregate) || e.calls(funcs.OrderedSet)) && !e.IsWindow()
}

// IsSet reports whether e is a call of a set-returning function.
func (e *Expr) IsSet() bool { return e.calls(funcs.SetReturning) }

// IsVolatile reports whether e itself is a call that may differ each time.
func (e *Expr) IsVolatile() bool { return e.Op == Call && e.Match.Func.Volatile }

// IsLeaf reports whether e costs nothing to repeat.
func (e *Expr) IsLeaf() bool { return e.Op == Const || e.Op == Param || e.Op == Ref }

func (e *Expr) calls(kind funcs.Kind) bool { return e.Op == Call && e.Match.Func.Kind == kind }

// Arg is what the function table needs to know of e to choose a result type.
func (e *Expr) Arg() funcs.Arg {
	if e.Op == Const {
		return funcs.Arg{Type: e.Type, Const: true, Value: e.Value}
	}
	return funcs.Arg{Type: e.Type}
}

// Equal reports whether two expressions are written alike. Subqueries are compared by their Syntax.
func Equal(a, b *Expr) bool {
	return a == b || a.Op == b.Op && a.Type == b.Type && a.Column == b.Column && a.Distinct == b.Distinct &&
		(a.Op != Call || a.Match.Func.Name == b.Match.Func.Name) &&
		(a.Query == b.Query || a.Query.Syntax != nil && b.Query.Syntax != nil && a.Query.Syntax() == b.Query.Syntax()) &&
		reflect.DeepEqual(a.Value, b.Value) && slices.EqualFunc(a.Args, b.Args, Equal)
}

// Rewrite returns e with each outermost part replaced for which replace returns an expression.
// It goes into subqueries, which it changes in place.
func Rewrite(e *Expr, replace func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	if e.Query != nil {
		RewriteAll(e.Query, replace)
	}
	result := e
	for i, arg := range e.Args {
		if changed := Rewrite(arg, replace); changed != arg {
			if result == e {
				result = new(*e)
				result.Args = slices.Clone(e.Args)
			}
			result.Args[i] = changed
		}
	}
	return result
}

// Find returns the first part of e, subqueries included, that passes the test, or nil.
func Find(e *Expr, test func(*Expr) bool) (found *Expr) {
	Rewrite(e, func(part *Expr) *Expr {
		if found == nil && test(part) {
			found = part
		}
		if found != nil {
			return part
		}
		return nil
	})
	return found
}

// FindIn is Find for all the expressions of a query.
func FindIn(query *Select, test func(*Expr) bool) *Expr {
	return Find(&Expr{Op: Exists, Query: query}, test)
}
