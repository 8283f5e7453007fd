package lake

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
)

// rowset is rows that a statement has computed. A few are in memory, where they cost no call to the engine.
// Many are in the engine, and from is then a FROM item for them with the columns c0, c1, ….
type rowset struct {
	columns []types.Type
	rows    [][]types.Value
	from    string
}

// condition is a test of a row, for either form of a rowset.
type condition struct {
	holds func(row []types.Value) bool
	sql   string
}

func (r *rowset) bulk() bool { return r.from != "" }

// empty is false for rows in the engine, which are not counted.
func (r *rowset) empty() bool { return !r.bulk() && len(r.rows) == 0 }

func (r *rowset) where(c condition) *rowset {
	kept := &rowset{columns: r.columns}
	if r.bulk() && c.sql != never.sql {
		kept.from = "(FROM " + r.from + " WHERE " + c.sql + ")"
	}
	for _, row := range r.rows {
		if c.holds(row) {
			kept.rows = append(kept.rows, row)
		}
	}
	return kept
}

func (r *rowset) project(positions ...int) *rowset {
	projected := &rowset{columns: pick(r.columns, positions)}
	if r.bulk() {
		items := []string{"true AS present"}
		for i, position := range positions {
			items = append(items[:i], plan.ColumnName(position)+" AS "+plan.ColumnName(i))
		}
		projected.from = "(SELECT " + strings.Join(items, ", ") + " FROM " + r.from + ")"
	}
	for _, row := range r.rows {
		projected.rows = append(projected.rows, pick(row, positions))
	}
	return projected
}

// first returns a row, or nil.
func (r *rowset) first(ctx context.Context, db *meta.DB) (row []types.Value, err error) {
	rows := r.rows
	if r.bulk() {
		rows, err = db.Rows(ctx, "FROM "+r.from+" LIMIT 1")
	}
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}

func pick[T any](values []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = values[position]
	}
	return picked
}

// upTo lists the positions from 0 to before end.
func upTo(end int) []int {
	positions := make([]int, end)
	for i := range positions {
		positions[i] = i
	}
	return positions
}

func columnList(positions []int) string {
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = plan.ColumnName(position)
	}
	return strings.Join(names, ", ")
}

var (
	always = condition{func([]types.Value) bool { return true }, "true"}
	never  = condition{func([]types.Value) bool { return false }, "false"}
)

func (c condition) and(d condition) condition {
	if c.sql == never.sql || d.sql == never.sql {
		return never
	}
	return condition{func(row []types.Value) bool { return c.holds(row) && d.holds(row) }, "(" + c.sql + " AND " + d.sql + ")"}
}

func (c condition) or(d condition) condition {
	switch never.sql {
	case c.sql:
		return d
	case d.sql:
		return c
	}
	return condition{func(row []types.Value) bool { return c.holds(row) || d.holds(row) }, "(" + c.sql + " OR " + d.sql + ")"}
}

func (c condition) not() condition {
	if c.sql == always.sql {
		return never
	}
	return condition{func(row []types.Value) bool { return !c.holds(row) }, "(NOT " + c.sql + ")"}
}

func anyNull(positions ...int) condition {
	return anyOf(positions, func(position int) condition {
		return condition{func(row []types.Value) bool { return row[position] == nil }, "(" + plan.ColumnName(position) + " IS NULL)"}
	})
}

func differ(a, b int) condition {
	return condition{
		func(row []types.Value) bool { return keyOf(row[a:a+1]) != keyOf(row[b:b+1]) },
		"(" + plan.ColumnName(a) + " IS DISTINCT FROM " + plan.ColumnName(b) + ")",
	}
}

// among holds if the rowid at a position is in a rowset of rowids. For a bulk one it works only in the engine.
func among(position int, ids *rowset, from string) condition {
	set := make(map[types.Value]bool, len(ids.rows))
	for _, row := range ids.rows {
		set[row[0]] = true
	}
	return condition{func(row []types.Value) bool { return set[row[position]] }, fmt.Sprintf("coalesce(%s IN (FROM %s), false)", plan.ColumnName(position), from)}
}

func anyOf(positions []int, test func(int) condition) condition {
	c := never
	for _, position := range positions {
		c = c.or(test(position))
	}
	return c
}

// keyOf spells values of given types so that equal ones are spelled alike.
func keyOf(values []types.Value) string { return string(appendKey(nil, values)) }

func appendKey(key []byte, values []types.Value) []byte {
	const daysPerMonth = 30
	for _, value := range values {
		switch v := value.(type) {
		case int64:
			key = types.AppendInt(key, v)
		case string:
			key = append(key, ducksql.Ident(v)...)
		case types.Decimal:
			key = types.AppendDecimal(key, v, true)
		case float32:
			key = fmt.Append(key, v+0) // the sum has no negative zero
		case float64:
			key = fmt.Append(key, v+0)
		case types.Span:
			days, micros := int64(v.Months)*daysPerMonth+int64(v.Days)+v.Micros/microsPerDay, v.Micros%microsPerDay
			if micros < 0 {
				days, micros = days-1, micros+microsPerDay
			}
			key = fmt.Append(key, days, micros)
		case []types.Value:
			key = append(appendKey(append(key, '['), v), ']')
		default:
			key = fmt.Append(key, v)
		}
		key = append(key, ',')
	}
	return key
}
