// Package funcs is the table of functions, operators, aggregates and casts: their
// Postgres signatures, the rules that choose among them, and their DuckDB forms.
//
// # Signatures
//
// The files in signatures/ hold all of PostgreSQL 17's, so that a call resolves as it does
// there. They are generated, apart from extras.tsv, which declares what Postgres lacks.
//
// # Forms
//
// The files in forms/ are the allow-list: a signature with no entry is refused.
//
//	# A comment.
//	ascii(text) => unicode($1)
//	min max(int2 int4 int8) => $name[[$1]]
//	abs(numeric) => abs($1)
//	    type: $1
//
// Before the arrow are names of functions or operators, and each parameter's type as in
// pg_type.typname, or text[] for an array. Words that only spaces separate are alternatives;
// the entry covers each combination that exists. An indented line continues the one
// above, unless it starts with a key:
//
//	type:   the digits or width of the result: "$1" takes an argument's, "numeric(20,6)" states them
//	table:  the template for RenderTable
//
// Without type:, a polymorphic result has those of the polymorphic arguments.
//
// # Templates
//
// A template is DuckDB SQL that gives Postgres's value or error, and NULL where Postgres does.
// Its result is cast to the exact engine type, unless that is boolean. A set-returning function
// gives a list, of structs if it has several outputs. Outside quotes these are replaced:
//
//	$1          a parameter. Defaults are filled in, and a typed variadic is one list
//	$2...       the arguments from the second on, for a variadic "any"
//	$name       the name of the function or operator
//	$zone       the session's time zone, as a string
//	$type1      the engine type of a parameter; $result is that of the result
//	$key1       a parameter's SortKey, for comparing
//	$raise(22012, 'text')   fails with that SQLSTATE; the message is any SQL
//	@f($1)      calls the Go function that Register named f, for a value of the result's type
//	@f:int8($1) the same, for a value of another type
//	f[[$1]]     in an aggregate or window function: f($1) with the call's DISTINCT, ORDER BY, FILTER and OVER
//
// A parameter may be named many times. If its SQL is volatile or long, it is then evaluated once
// and passed to the rest of the template as a lambda's parameter, where no subquery may stand.
// For the same reason each of several aggregates in one template must take a single argument.
//
// Where a template is not enough, "=> !f" names an entry of renderers.
//
// # Go functions
//
//	func init() {
//		Register("repeat", Fn2(func(_ *Site, text string, count int64) (string, error) { … }))
//	}
//
// Any package may register functions. The Site tells one the session and the Postgres types of the call.
package funcs

//go:generate go run ./internal/gensignatures
