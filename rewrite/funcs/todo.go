package funcs

import (
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

// Kind says how a function is called.
type Kind uint8

// The kinds of function. An operator is a Scalar.
const (
	Scalar Kind = iota
	Aggregate
	OrderedSet // an aggregate called WITHIN GROUP; the ordered arguments follow the direct ones
	Window
	SetReturning
)

// Func is one signature.
type Func struct {
	Name     string
	Kind     Kind
	Volatile bool
	// Outputs names the columns of a function with OUT parameters.
	Outputs []Output
}

// Output is an OUT parameter.
type Output struct {
	Name string
	Type types.OID
}

// Arg is an argument, as the binder or the printer knows it.
type Arg struct {
	Type types.Type
	// Const says that Value is the argument's value. Parameters are constants when a statement
	// runs, but not when it is described, so only Render may insist on one.
	Const bool
	Value types.Value

	// SQL is set for rendering only. It needs no parentheses, and has the engine type of Type.
	SQL string
	// Cheap marks a column or a constant.
	Cheap bool
	// Volatile marks SQL that must be evaluated exactly once.
	Volatile bool
}

// Match is the signature chosen for a call.
type Match struct {
	Func *Func
	// Args has the type to convert each given argument to, with polymorphism resolved. For "any" it
	// is the argument's own type, or text for an unknown literal.
	Args   []types.OID
	Result types.OID
}

// Resolve chooses a function by Postgres's rules, among all of Postgres's signatures. Errors are 42883, 42725,
// 42804, or 0A000 where the chosen one has no DuckDB form. variadic says that the call spells VARIADIC.
func Resolve(name string, args []types.OID, variadic bool) (*Match, error) { panic("todo") }

// ResolveOperator is Resolve for an operator with one or two operands.
func ResolveOperator(name string, args []types.OID) (*Match, error) { panic("todo") }

// ResultType adds what is known of the result, given the converted arguments: a numeric's digits, a char's
// width. For a set-returning function it is the type of one row.
func (m *Match) ResultType(args []Arg) types.Type { panic("todo") }

// Call is a call to render.
type Call struct {
	Args   []Arg
	Result types.Type
	Env    *Env

	// For aggregates and window functions; each is SQL without its keywords, or empty.
	Distinct bool
	OrderBy  string
	Filter   string
	Over     string // with its parentheses
	// Descending is the direction of WITHIN GROUP.
	Descending bool

	// Narrow lets decimal arithmetic stay in 64 bits and fail on overflow. Then the engine types of the
	// numeric arguments and of the result may have fewer digits than declared, though the same scale.
	Narrow bool
}

// Render returns SQL that needs no parentheses and has the engine type of call.Result. For a
// set-returning function it is a list of the rows: of structs with fields c0, c1, … if there are several Outputs.
func (m *Match) Render(call *Call) (string, error) { panic("todo") }

// RenderTable returns a FROM item with the one column c0 that streams a set-returning
// function's rows in order, or "" if the call has no such form.
func (m *Match) RenderTable(call *Call) (string, error) { panic("todo") }

// CastContext says which casts may apply.
type CastContext uint8

// Each context allows the casts of those before it.
const (
	Implicit CastContext = iota
	Assignment
	Explicit
)

// CanCast reports whether Postgres has such a cast, by way of text and between arrays included.
func CanCast(from, to types.OID, context CastContext) bool { panic("todo") }

// CastType is the type of a value after a cast to a type with no modifier. It keeps what is
// known: an integer becomes a numeric of scale 0, with a constant's own digits.
func CastType(from Arg, to types.OID) types.Type { panic("todo") }

// RenderCast converts between any two types that CanCast allows, applying to's modifier or digits.
func RenderCast(from Arg, to types.Type, context CastContext, env *Env) (string, error) {
	panic("todo")
}

// CommonOID chooses the type for the branches of a construct such as "CASE" or "UNION", by Postgres's rules.
// On a mismatch, culprit is the index of the branch to blame.
func CommonOID(construct string, branches []types.OID) (common types.OID, culprit int, err error) {
	panic("todo")
}

// CommonType holds every value of the branches, which all have one OID.
func CommonType(branches []Arg) types.Type { panic("todo") }

// GoFunctions lists what the engine must register for the rendered SQL to run.
func GoFunctions() []vector.Function { panic("todo") }
