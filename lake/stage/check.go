package stage

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
	"github.com/lakegate/lakegate/lake/meta"
)

// shownBytes is how much of a value an error shows of a failing row.
const shownBytes = 64

// Check tests what can be told of each row of a write on its own.
type Check struct {
	Write *plan.Write
	// Stored is the table's form in the lake, and Schema the name of its schema.
	Stored *meta.Table
	Schema string
	Style  *types.Style
}

type checkKey struct{}

// CheckRows is the function through which the engine calls a Check.
var CheckRows = vector.Function{
	Name:     "lakegate_check_rows",
	Result:   types.Of(types.Bool),
	Volatile: true,
	Run: vector.PerRow(func(ctx context.Context, row []types.Value) (types.Value, error) {
		check, ok := ctx.Value(checkKey{}).(*Check)
		if !ok {
			return nil, errors.New("rows were checked outside a write")
		}
		return true, check.Row(row)
	}),
}

// Context returns the context in which the SQL of Guard must run.
func (c *Check) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, checkKey{}, c)
}

// tenant is the scope's tenant as a value of the tenant column, or nil if it can be none.
func (c *Check) tenant() types.Value {
	id := c.Write.Scope.Tenant
	if value, ok := catalog.TenantValue(id, c.Stored.Columns[c.Stored.Tenant].Type); ok && catalog.CheckTenantID(id) == nil {
		return value
	}
	return nil
}

// Row tests a row of the write's query that is to be stored, and fills in its tenant.
func (c *Check) Row(row []types.Value) error {
	table := c.Write.Table
	if at := c.Stored.Tenant; !c.Write.Scope.All {
		if tenant := c.tenant(); tenant == nil || row[at] != nil && row[at] != tenant {
			return c.Locate(row, at, pgerr.New(pgerr.InsufficientPrivilege, `new row violates the tenant scope of table "%s"`, table.Name).
				WithDetail(`Column "%s" must hold the session's tenant, %s.`, table.TenantColumn, c.Write.Scope.Tenant))
		} else if row[at] == nil {
			row[at] = tenant
		}
	}
	for i, column := range table.Columns {
		err := storable(row[i])
		if id, isText := row[i].(string); isText && i == c.Stored.Tenant {
			err = catalog.CheckTenantID(id)
		} else if row[i] == nil && (column.NotNull || i == c.Stored.Tenant) {
			failure := c.failing(row, pgerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`, column.Name, table.Name)
			failure.Column, err = column.Name, failure
		}
		if err != nil {
			return c.Locate(row, i, err)
		}
	}
	if at := c.Write.Violation; at != 0 && row[at] != nil {
		name := table.Constraints[row[at].(int64)].Name
		failure := c.failing(row, pgerr.CheckViolation, `new row for relation "%s" violates check constraint "%s"`, table.Name, name)
		failure.Constraint = name
		return c.Locate(row, -1, failure)
	}
	return nil
}

func storable(v types.Value) error {
	switch v := v.(type) {
	case string:
		return catalog.CheckText(v)
	case []types.Value:
		for _, item := range v {
			if err := storable(item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Check) failing(row []types.Value, code pgerr.Code, format string, args ...any) *pgerr.Error {
	table := c.Write.Table
	values := Spell(ColumnTypes(table), row, c.Style)
	for i, value := range values {
		if len(value) > shownBytes {
			values[i] = types.Clip(value, shownBytes) + "..."
		}
	}
	err := c.Write.Quoting(pgerr.New(code, format, args...), "Failing row contains (%s).", strings.Join(values, ", "))
	err.Schema, err.Table = c.Schema, table.Name
	return err
}

// Spell gives the first values of a row as Postgres's errors do.
func Spell(columns []types.Type, row []types.Value, style *types.Style) []string {
	values := make([]string, len(columns))
	for i, t := range columns {
		if values[i] = "null"; row[i] != nil {
			values[i] = string(types.AppendText(nil, t, row[i], style))
		}
	}
	return values
}

// Locate adds the line of a COPY to an error about a row of the query, and a column unless that is -1.
func (c *Check) Locate(row []types.Value, column int, err error) error {
	line := row[len(c.Write.Query.Columns)-1]
	if !c.Write.Numbered || line == nil {
		return err
	}
	located := *pgerr.From(err)
	if located.Where = fmt.Sprintf("COPY %s, line %d", c.Write.Table.Name, line); column >= 0 {
		located.Where += ", column " + c.Write.Table.Columns[column].Name
	}
	return &located
}

// Normal returns a query whose rows are as they will read back, or fail if they would not be kept.
// It is the same query if the lake stores every column as the gateway would.
func (c *Check) Normal(query plan.Text) plan.Text {
	var replaced []string
	for i, column := range c.Stored.Columns {
		if name := plan.ColumnName(i); !column.Native() {
			replaced = append(replaced, column.Stored.Read(column.Stored.Write(name, column.Type), column.Type)+" AS "+name)
		}
	}
	return replace(query, replaced...)
}

// Filled returns a query whose rows have the scope's tenant where they had none.
func (c *Check) Filled(query plan.Text) plan.Text {
	if c.Write.Scope.All {
		return query
	}
	name, t := plan.ColumnName(c.Stored.Tenant), c.Stored.Columns[c.Stored.Tenant].Type
	return replace(query, "coalesce("+name+", "+ducksql.Literal(c.tenant(), t)+") AS "+name)
}

func replace(query plan.Text, columns ...string) plan.Text {
	if len(columns) == 0 || query == "" {
		return query
	}
	return plan.Text("SELECT * REPLACE ("+strings.Join(columns, ", ")+") FROM (") + query + ")"
}

// Guard returns a query that fails as Row would. The engine passes most rows, and calls Go for the suspects.
func (c *Check) Guard(query plan.Text) plan.Text {
	var suspect, all []string
	for i, column := range c.Write.Table.Columns {
		name := plan.ColumnName(i)
		if column.NotNull || i == c.Stored.Tenant {
			suspect = append(suspect, name+" IS NULL")
		}
		switch stored := ducksql.Type(column.Type); {
		case i == c.Stored.Tenant && !c.Write.Scope.All:
			suspect = append(suspect, name+" IS DISTINCT FROM "+ducksql.Literal(c.tenant(), column.Type))
		case i == c.Stored.Tenant && stored == "VARCHAR":
			suspect = append(suspect, fmt.Sprintf(`NOT regexp_full_match(%s, '[A-Za-z0-9][\w.-]{0,63}') OR lower(%[1]s) = 'null'`, name))
		case strings.Contains(stored, "VARCHAR"):
			suspect = append(suspect, fmt.Sprintf(`CASE WHEN contains(%s, '{') THEN regexp_matches(%[1]s, '\{[A-Z_]+\}') END`, "CAST("+name+" AS VARCHAR)"))
		}
	}
	if c.Write.Violation != 0 {
		suspect = append(suspect, plan.ColumnName(c.Write.Violation)+" IS NOT NULL")
	}
	if len(suspect) == 0 {
		return query
	}
	for i := range c.Write.Query.Columns {
		all = append(all, plan.ColumnName(i))
	}
	// As a filter, the call could be moved to rows that the query goes on to discard.
	return replace(query, fmt.Sprintf("CASE WHEN %s THEN CASE WHEN %s(%s) THEN c0 END ELSE c0 END AS c0",
		strings.Join(suspect, " OR "), CheckRows.Name, strings.Join(all, ", ")))
}
