// Package rewrite turns Postgres SQL into plans for the lake: parse, bind, scope, print.
package rewrite

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// Parse splits text into statements. Locations in the trees, and in errors, are offsets into text.
// It refuses text that is too deeply nested. Nothing here changes a tree, so one can be planned many times.
func Parse(text string) ([]*pg.Node, error) { panic("todo") }

// Rewriter plans statements for one execution.
type Rewriter struct {
	Env *funcs.Env
	// FileColumns describes the files of read_parquet and its kin.
	FileColumns func(*plan.FileRead) ([]catalog.Column, error)
	// ParamTypes are those that Describe gave, and ParamValues their values.
	ParamTypes  []types.OID
	ParamValues []types.Value
}

// Column is a result column.
type Column struct {
	Name string
	Type types.Type
	// Table and Number identify the column that it copies, if any.
	Table  catalog.OID
	Number int16
}

// Describe binds a SELECT or an INSERT, with no check of privileges. An entry of declared that is 0 or missing is inferred.
func (r *Rewriter) Describe(statement *pg.Node, declared []types.OID) (params []types.OID, columns []Column, err error) {
	panic("todo")
}

// Select plans a query.
func (r *Rewriter) Select(statement *pg.Node) (*plan.Query, []Column, error) { panic("todo") }

// Insert plans an INSERT.
func (r *Rewriter) Insert(statement *pg.InsertStmt) (*plan.Write, error) { panic("todo") }

// Target resolves the table and columns of a COPY FROM; no names means all columns.
func (r *Rewriter) Target(table *pg.RangeVar, names []string) (*catalog.Relation, []int, error) {
	panic("todo")
}

// Load plans a COPY FROM. rows yields the given columns and a line number, as copyfmt.NewReader does.
func (r *Rewriter) Load(table *catalog.Relation, columns []int, rows types.RowReader) (*plan.Write, error) {
	panic("todo")
}

// Fill plans the rows of a CREATE TABLE AS. Env's catalog must hold the new table;
// query is what Select gave before the table was made.
func (r *Rewriter) Fill(table *catalog.Relation, query *plan.Query) (*plan.Write, error) {
	panic("todo")
}

// View binds a view's query and returns what to store.
func (r *Rewriter) View(query *pg.Node) (*catalog.View, []Column, error) { panic("todo") }

// Default checks a column's default expression and returns the text to store.
func (r *Rewriter) Default(expression *pg.Node, column catalog.Column) (string, error) { panic("todo") }

// Type resolves a type name.
func Type(name *pg.TypeName) (types.Type, error) { panic("todo") }
