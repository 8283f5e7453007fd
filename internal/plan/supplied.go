package plan

import "github.com/lakegate/lakegate/internal/types"

// QueryRead reads a query in DuckDB's dialect. Only the operator writes one, in a pipeline file.
type QueryRead struct {
	SQL   Text
	Reads []Read
	// Few says that the rows are likely to fit in memory.
	Few bool
}

func (*QueryRead) read() {}

// SuppliedName is the name under which a statement reads what is Supplied.
const SuppliedName = "lakegate_input"

// Supplied is a relation that the gateway itself gives to a statement.
type Supplied struct {
	Read    Read
	Columns []SuppliedColumn
}

// SuppliedColumn has the type in which it is read. As, unless it is the zero value, is a type to which it is then cast.
type SuppliedColumn struct {
	Name     string
	Type, As types.Type
	// Untyped says that the column is always NULL, and takes its type from its use.
	Untyped bool
}
