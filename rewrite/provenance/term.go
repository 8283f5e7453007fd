// Package provenance rewrites a bound query so that each of its rows also names the rows that it was made from.
//
// A row names them by terms. A term on a table is an expression for a rowid. An operator that merges rows, such as
// GROUP BY, does not list its members: its rows get a hash of their keys, and a Link tells which input rows have that
// hash. So no query's size grows with the square of a group's, and members are found only for the rows that are asked about.
// Lists are used where the input cannot be queried by itself, as in a correlated subquery.
//
// Every change adds columns or breaks ties, so the query still yields rows that it could have yielded before.
package provenance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// Kind is a kind of input.
type Kind uint8

const (
	// Value is what a cell was computed from, or for a row, the rows that it is made of.
	Value Kind = iota
	// Context is what decided which rows took part.
	Context
)

// Term is some of a row's inputs: cells of a Table, or else the Inner terms of the rows that a Link finds.
type Term struct {
	// IDs yields a rowid or a link's key, or with List a list of them. NULLs stand for nothing.
	IDs  *bound.Expr
	List bool

	Table *catalog.Relation
	// Column is a position, or plan.RowID for the row as such. Times is how often it is used.
	Column, Times int

	Link  *Link
	Inner Terms
}

// Link is the input of an operator that merges rows.
type Link struct {
	From  bound.Relation
	Where *bound.Expr
	// Key is what a term's IDs are compared with.
	Key *bound.Expr
	// Framed says that Key has the fields n and tie, and the IDs have first, last and tie.
	Framed bool
	// Distinct is the argument of an aggregate of distinct values.
	Distinct *bound.Expr
	// Group, if set, is the layer of whose keys Key is the Hash.
	Group *bound.Select
}

// Cell returns the column that a term of the link's names, if each of the link's rows is another row of that column's table.
func (link *Link) Cell(term Term) *bound.Expr {
	from := link.From
	if marked, ok := from.(*bound.Marked); ok {
		from = marked.Relation
	}
	table, alone := from.(*bound.Table)
	ids := term.IDs
	if ids.Op == bound.Verbatim && ids.Value == guarded {
		ids = ids.Args[1]
	}
	if !alone || link.Framed || ids.Column != table.RowID || term.Column < 0 {
		return nil
	}
	return ref(table.Columns[term.Column])
}

const guarded = "(CASE WHEN %s THEN %s END)"

// EngineType is that of IDs.
func (t Term) EngineType() string {
	name := "BIGINT"
	if t.Link != nil && t.Link.Framed {
		name = `STRUCT("first" BIGINT, "last" BIGINT, tie UBIGINT)`
	} else if t.Link != nil {
		name = "UBIGINT"
	}
	if t.List {
		name += "[]"
	}
	return name
}

// Terms has no two that differ only in Times or Inner.
type Terms []Term

// maxTerms bounds the columns that one layer is given.
const maxTerms = 4000

func union(lists ...Terms) Terms {
	var all Terms
	for _, term := range slices.Concat(lists...) {
		i := slices.IndexFunc(all, func(other Term) bool {
			return other.Table == term.Table && other.Column == term.Column && other.Link == term.Link && bound.Equal(other.IDs, term.IDs)
		})
		if i < 0 {
			all = append(all, term)
		} else {
			all[i].Times, all[i].Inner = all[i].Times+term.Times, union(all[i].Inner, term.Inner)
		}
		if len(all) > maxTerms {
			refuse("a query of this size")
		}
	}
	return all
}

// changed returns the terms with other IDs.
func (terms Terms) changed(ids func(Term) *bound.Expr) Terms {
	terms = slices.Clone(terms)
	for i, term := range terms {
		terms[i].IDs = ids(term)
	}
	return terms
}

// listed returns the terms with lists for IDs.
func (terms Terms) listed(ids func(Term) *bound.Expr) Terms {
	terms = terms.changed(func(term Term) *bound.Expr {
		if term.List {
			return sql("flatten(%s)", ids(term))
		}
		return ids(term)
	})
	for i := range terms {
		terms[i].List = true
	}
	return terms
}

// when keeps the terms for the rows that meet a condition.
func (terms Terms) when(condition *bound.Expr) Terms {
	return terms.changed(func(term Term) *bound.Expr { return sql(guarded, condition, term.IDs) })
}

// Edited applies a change to each term on a table, at any depth.
func (terms Terms) Edited(edit func(*Term)) Terms {
	terms = slices.Clone(terms)
	for i := range terms {
		if terms[i].Link == nil {
			edit(&terms[i])
		}
		terms[i].Inner = terms[i].Inner.Edited(edit)
	}
	return union(terms)
}

func (link *Link) term(ids *bound.Expr, inner Terms) Terms {
	if len(inner) == 0 {
		return nil
	}
	return Terms{{IDs: ids, Link: link, Inner: inner}}
}

// Unsupported says what in a query cannot be traced.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

func refuse(what string) { panic(Unsupported(what)) }

// recovered, when deferred, turns a refusal into the function's error.
func recovered(err *error) {
	switch cause := recover().(type) {
	case nil:
	case Unsupported:
		*err = cause
	default:
		panic(cause)
	}
}

var bigint = types.Of(types.Int8)

// sql is an expression in the engine's own terms. Its type is not tracked.
func sql(template string, args ...*bound.Expr) *bound.Expr {
	return &bound.Expr{Op: bound.Verbatim, Type: bigint, Value: template, Args: args}
}

// Hash is equal where Postgres finds the values equal. A chance collision takes about 2^32 rows.
func Hash(values ...*bound.Expr) *bound.Expr {
	valueTypes := make([]types.Type, len(values))
	for i, e := range values {
		valueTypes[i] = e.Type
	}
	return sql(HashSQL(Verbs(len(values)), valueTypes), values...)
}

// HashSQL is Hash for values that have been printed.
func HashSQL(values []string, valueTypes []types.Type) string {
	keys := []string{"true"}
	for i, value := range values {
		keys = append(keys[:i], funcs.Key(value, valueTypes[i]))
	}
	return "hash(" + strings.Join(keys, ", ") + ")"
}

// Verbs stand for the arguments of a bound.Verbatim.
func Verbs(count int) []string {
	verbs := make([]string, count)
	for i := range verbs {
		verbs[i] = fmt.Sprintf("%%[%d]s", i+1)
	}
	return verbs
}

func ref(c *bound.Column) *bound.Expr {
	c.Used = true
	return &bound.Expr{Op: bound.Ref, Type: c.Type, Column: c}
}

func refs(columns []*bound.Column) []*bound.Expr {
	exprs := make([]*bound.Expr, len(columns))
	for i, c := range columns {
		exprs[i] = ref(c)
	}
	return exprs
}

// and passes over nil, and returns it if nothing is left.
func and(conditions ...*bound.Expr) *bound.Expr {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(e *bound.Expr) bool { return e == nil })
	if len(conditions) == 0 {
		return nil
	}
	return &bound.Expr{Op: bound.And, Type: types.Of(types.Bool), Args: conditions}
}

func ascending(e *bound.Expr) *bound.Expr {
	return &bound.Expr{Op: bound.Sort, Type: e.Type, Args: []*bound.Expr{e}, Value: bound.Direction{}}
}
