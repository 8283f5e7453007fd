package stage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
	"github.com/lakegate/lakegate/lake/meta"
)

// Check tests the rows of one write as the engine produces them, wherever they then go.
type Check struct {
	relation *catalog.Relation
	schema   string
	stored   *meta.Table
	scope    catalog.Scope
	numbered bool
	rules    []rule
	// oddDates notes a year outside 1 to 9999. A registered file's bounds are found
	// by comparing its row groups' as text, which is wrong for those.
	oddDates atomic.Bool
}

// rule tests one argument of CheckRows. It returns the first bad row before limit, if there is one.
type rule struct {
	column int
	sql    string
	test   func(v *vector.Vector, limit int) (row int, err error)
}

type checkKey struct{}

// CheckRows is the function through which the engine calls a Check. Its first argument is the line of a COPY.
var CheckRows = vector.Function{
	Name:     "lakegate_check_rows",
	Result:   types.Of(types.Bool),
	Volatile: true,
	Run: func(ctx context.Context, args *vector.Chunk, out vector.Writer) error {
		check, ok := ctx.Value(checkKey{}).(*Check)
		if !ok {
			return errors.New("rows were checked outside a write")
		}
		passed := vector.Slice[bool](out.Vector())
		for row := range args.Len {
			passed[row] = true
		}
		return check.run(args)
	},
}

// NewCheck prepares the tests for a write into a table of the given schema and stored form.
func NewCheck(write *plan.Write, schema string, stored *meta.Table) *Check {
	c := &Check{relation: write.Table, schema: schema, stored: stored, scope: write.Scope, numbered: write.Numbered}
	if c.scope.All {
		c.scope.Tenant = ""
	}
	for i, column := range c.relation.Columns {
		add := func(sql string, test func(*vector.Vector, int) (int, error)) {
			c.rules = append(c.rules, rule{i, sql, test})
		}
		value, element := "q."+plan.ColumnName(i), column.Type
		if element.OID.Elem() != 0 {
			element = element.Elem()
		}
		if i == stored.Tenant && !c.scope.All {
			owned := "false"
			if tenant := c.tenant(); tenant != nil {
				owned = "coalesce(" + value + " = " + ducksql.Literal(tenant, column.Type) + ", true)"
			}
			add(owned, c.ownTenant)
			continue
		}
		if column.NotNull || i == stored.Tenant {
			add(value, c.notNull(column.Name))
		}
		switch isText := ducksql.Type(element) == "VARCHAR"; {
		case isText && i == stored.Tenant:
			add(value, tenantIDs)
		case isText:
			add(value, storableText)
		case column.Type.OID == types.Date, column.Type.OID == types.Timestamp, column.Type.OID == types.TimestampTZ:
			add(value, c.noteOddDates)
		}
	}
	return c
}

// tenant is the scope's tenant as a value of the tenant column, or nil if it can be none.
func (c *Check) tenant() types.Value {
	value, ok := catalog.TenantValue(c.scope.Tenant, c.stored.Columns[c.stored.Tenant].Type)
	if !ok || catalog.CheckTenantID(c.scope.Tenant) != nil {
		return nil
	}
	return value
}

// Context returns the context in which the SQL of Wrap must run.
func (c *Check) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, checkKey{}, c)
}

// Wrap turns the write's query into a FROM item whose rows have passed, and are as they will read back.
func (c *Check) Wrap(query string) string {
	columns := make([]string, len(c.stored.Columns))
	for i, column := range c.stored.Columns {
		columns[i] = "q." + plan.ColumnName(i)
		if i == c.stored.Tenant && !c.scope.All {
			columns[i] = ducksql.Literal(c.tenant(), column.Type)
		}
		if !column.Native() {
			columns[i] = column.Stored.Read(column.Stored.Write(columns[i], column.Type), column.Type)
		}
	}
	if len(c.rules) > 0 {
		args := []string{"CAST(NULL AS BIGINT)"}
		if c.numbered {
			args[0] = "CAST(q." + plan.ColumnName(len(columns)) + " AS BIGINT)"
		}
		for _, r := range c.rules {
			args = append(args, r.sql)
		}
		// As a filter, the call could be moved to rows that the query goes on to discard.
		columns[0] = fmt.Sprintf("CASE WHEN %s(%s) THEN %s END", CheckRows.Name, strings.Join(args, ", "), columns[0])
	}
	for i := range columns {
		columns[i] += " AS " + plan.ColumnName(i)
	}
	return "(SELECT " + strings.Join(columns, ", ") + " FROM (" + query + ") AS q)"
}

// run returns the error of the first bad row.
func (c *Check) run(args *vector.Chunk) error {
	var first *pgerr.Error
	limit := args.Len
	for i, r := range c.rules {
		row, err := r.test(&args.Columns[i+1], limit)
		if err == nil {
			continue
		}
		located := *pgerr.From(err)
		if c.numbered {
			located.Where = fmt.Sprintf("COPY %s, line %d, column %s", c.relation.Name, args.Columns[0].Value(row), c.relation.Columns[r.column].Name)
		}
		first, limit = &located, row
	}
	if first == nil {
		return nil
	}
	return first
}

func (c *Check) notNull(column string) func(*vector.Vector, int) (int, error) {
	return func(v *vector.Vector, limit int) (int, error) {
		for row := range limit {
			if v.IsNull(row) {
				err := pgerr.New(pgerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`, column, c.relation.Name)
				err.Schema, err.Table, err.Column = c.schema, c.relation.Name, column
				return row, err
			}
		}
		return 0, nil
	}
}

func (c *Check) ownTenant(v *vector.Vector, limit int) (int, error) {
	for row, owned := range vector.Slice[bool](v)[:limit] {
		if !owned {
			return row, pgerr.New(pgerr.InsufficientPrivilege, `new row violates the tenant scope of table "%s"`, c.relation.Name).
				WithDetail(`Column "%s" must hold the session's tenant, %s.`, c.relation.TenantColumn, c.scope.Tenant)
		}
	}
	return 0, nil
}

func tenantIDs(v *vector.Vector, limit int) (int, error) {
	var passed []byte
	for row := range limit {
		if v.IsNull(row) || passed != nil && bytes.Equal(passed, v.Bytes(row)) {
			continue
		}
		passed = v.Bytes(row)
		if err := catalog.CheckTenantID(string(passed)); err != nil {
			return row, err
		}
	}
	return 0, nil
}

func storableText(v *vector.Vector, limit int) (int, error) {
	for row := range limit {
		if err := storable(v, row); err != nil {
			return row, err
		}
	}
	return 0, nil
}

func storable(v *vector.Vector, row int) error {
	switch {
	case v.IsNull(row):
	case v.Kind == vector.List:
		entry := vector.Slice[vector.Entry](v)[row]
		for item := range entry.Length {
			if err := storable(&v.Children[0], int(entry.Offset+item)); err != nil {
				return err
			}
		}
	case bytes.IndexByte(v.Bytes(row), '{') >= 0:
		return catalog.CheckText(string(v.Bytes(row)))
	}
	return nil
}

func (c *Check) noteOddDates(v *vector.Vector, limit int) (int, error) {
	for row := range limit {
		if v.IsNull(row) {
			continue
		}
		var day, infinity int64
		if v.Kind == vector.Date {
			day, infinity = int64(vector.Slice[int32](v)[row]), math.MaxInt32
		} else {
			day, infinity = vector.Slice[int64](v)[row]/MicrosPerDay, math.MaxInt64/MicrosPerDay
		}
		if !PlainDay(day) && day != infinity && day != -infinity {
			c.oddDates.Store(true)
		}
	}
	return 0, nil
}

// MicrosPerDay converts timestamps for PlainDay.
const MicrosPerDay = 86_400_000_000

// PlainDay reports whether a count of days from 1970 lies well within the years that have four digits.
func PlainDay(day int64) bool { return -719162 < day && day <= 2932896 }
