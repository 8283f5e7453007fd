package stage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
)

// Fence keeps a reader's conditions, and so its constants, away from the query that it ends.
const Fence = " OFFSET 0"

// Overlay spells a table's rows with segments laid over them. No part of it holds another tenant's rows.
type Overlay struct {
	Engine   *engine.Engine
	Relation *catalog.Relation
	// Tenant is empty for all rows.
	Tenant string
	// Columns are the positions to select. They start with plan.RowID if any segment replaces rows.
	Columns []int
	// Filters let rows in memory be left out. Narrow returns those that may go inside a fence, each after an AND.
	Filters []plan.Filter
	Narrow  func() string
	// Isolate runs a query to its end, and returns a table with its rows. It is needed if there is a Tenant.
	Isolate func(query string) (table string, err error)
	// Releases free what the SQL reads.
	Releases []func()
}

// Over returns a FROM item for the rows of base, which is a query for Columns or empty, after the segments' changes.
func (o *Overlay) Over(base string, segments State) (string, error) {
	var parts []string
	if base != "" {
		parts = append(parts, base)
	}
	for len(segments) > 0 {
		run := 1
		for segments[0].Log != nil && run < len(segments) && segments[run].Log != nil && sameScoping(segments[0].Relation, segments[run].Relation) {
			run++
		}
		removed, added, err := o.read(segments[:run], len(parts) > 0)
		if err != nil {
			return "", err
		}
		if removed != "" && len(parts) > 0 {
			// Without the fence, an expression could fail on a row that is gone.
			parts = []string{fmt.Sprintf("SELECT * FROM %s AS %s ANTI JOIN %s AS gone(id) ON %[2]s.rowid = gone.id WHERE true%[4]s%s",
				union(parts), meta.Alias, removed, o.Narrow(), Fence)}
		}
		if added != "" {
			parts = append(parts, added)
		}
		segments = segments[run:]
	}
	if len(parts) == 0 {
		return "(" + o.Select(o.null) + "WHERE false)", nil
	}
	return union(parts), nil
}

func union(parts []string) string { return "((" + strings.Join(parts, ") UNION ALL (") + "))" }

// Select exposes the wanted columns. One tenant's own is a constant, so that no condition on it can widen a scan.
func (o *Overlay) Select(column func(position int) string) string {
	items, tenant := make([]string, len(o.Columns)), o.Relation.TenantIndex()
	for i, position := range o.Columns {
		if o.Tenant != "" && position == tenant && position != plan.RowID {
			items[i] = o.tenantLiteral()
		} else {
			items[i] = column(position)
		}
		items[i] += " AS " + plan.ColumnName(position)
	}
	if len(items) == 0 {
		return "SELECT true AS present "
	}
	return "SELECT " + strings.Join(items, ", ") + " "
}

// Named selects from a table whose columns are named by plan.ColumnName.
func Named(position int) string { return meta.Alias + "." + plan.ColumnName(position) }

func (o *Overlay) tenantLiteral() string {
	t := o.Relation.Columns[o.Relation.TenantIndex()].Type
	value, _ := catalog.TenantValue(o.Tenant, t)
	return ducksql.Literal(value, t)
}

func (o *Overlay) null(position int) string {
	if position < 0 {
		return "CAST(NULL AS BIGINT)"
	}
	return ducksql.Literal(nil, o.Relation.Columns[position].Type)
}

// read takes one segment, or several logs. It returns a FROM item for the ids that
// they replace, which is of use only if there are rows beneath, and a query for their rows.
func (o *Overlay) read(run State, beneath bool) (removed, added string, err error) {
	segment, tenant := run[0], o.Tenant
	if !sameScoping(segment.Relation, o.Relation) {
		tenant = "" // the tenant column may be another by now
	}
	var from string
	switch {
	case segment.Log != nil:
		removed, from = o.readLogs(run, tenant, beneath)
	case tenant != "" && !slices.Contains(segment.Tenants, tenant):
	case segment.Files != nil:
		from = segment.Files.Rows(tenant)
	default:
		if removed, from = o.readSpool(segment); len(segment.Tenants) > 1 {
			tenant = ""
		}
	}
	if from == "" {
		return removed, "", nil
	}
	added = o.Select(Named) + "FROM " + from + " AS " + meta.Alias
	if tenant != o.Tenant {
		from, err = o.Isolate(added + " WHERE " + Named(o.Relation.TenantIndex()) + " = " + o.tenantLiteral())
		added = "FROM " + from
	}
	return removed, added, err
}

func (o *Overlay) readSpool(segment *Segment) (removed, from string) {
	if from = "(FROM " + segment.Spool + " WHERE NOT gone)"; segment.Replaces {
		removed = "(SELECT rowid FROM " + segment.Spool + " WHERE NOT fresh)"
	}
	for _, filter := range o.Filters {
		if filter.Operator == "=" && o.comparesInGo(filter) && segment.digest.lacks(filter.Column, filter.Value) {
			if from = ""; segment.digest.before[filter.Column] {
				removed = ""
			}
		}
	}
	return removed, from
}

// InMemory is Over for rows that Go holds. It gives their Columns, unless a segment needs the engine.
func (o *Overlay) InMemory(base []Change, segments State) (rows [][]types.Value, possible bool) {
	if slices.ContainsFunc(segments, func(s *Segment) bool { return s.Log == nil || !sameScoping(s.Relation, o.Relation) }) {
		return nil, false
	}
	added, hidden := o.net(segments, o.Tenant)
	base = slices.DeleteFunc(base, func(c Change) bool { return hidden[c.ID] || !o.mayPass(c.at) })
	for _, c := range append(base, added...) {
		row := make([]types.Value, len(o.Columns))
		for i, position := range o.Columns {
			if position == plan.RowID {
				row[i] = c.ID
			} else {
				row[i] = c.Row[position]
			}
		}
		rows = append(rows, row)
	}
	return rows, true
}

func (o *Overlay) readLogs(logs State, tenant string, beneath bool) (removed, from string) {
	rows, hidden := o.net(logs, tenant)
	var release func()
	if beneath && len(hidden) > 0 {
		var ids [][]types.Value
		for id := range hidden {
			ids = append(ids, []types.Value{id})
		}
		removed, release = Feed(o.Engine, []types.Type{types.Of(types.Int8)}, ids)
		o.Releases = append(o.Releases, release)
	}
	if len(rows) > 0 {
		from, release = FeedChanges(o.Engine, ColumnTypes(logs[0].Relation), rows)
		o.Releases = append(o.Releases, release)
	}
	return removed, from
}

// net returns the logs' rows that may be wanted, and the ids of those beneath that they replace.
// A row that never had a wanted key need not be hidden.
func (o *Overlay) net(logs State, tenant string) (rows []Change, hidden map[int64]bool) {
	hidden = map[int64]bool{}
	for _, segment := range slices.Backward(logs) {
		for i := len(segment.Log) - 1; i >= 0; i-- {
			c := &segment.Log[i]
			wanted := c.Row != nil && (tenant == "" || c.To == tenant) && o.mayPass(c.at)
			if !wanted && (c.Fresh || !o.mayPass(c.Key.at)) || hidden[c.ID] {
				continue
			}
			if wanted {
				rows = append(rows, *c)
			}
			if !c.Fresh {
				hidden[c.ID] = true
			}
		}
	}
	slices.Reverse(rows)
	return rows, hidden
}

func (c *Change) at(column int) types.Value { return c.Row[column] }

func (k *Key) at(column int) types.Value {
	if column == k.Column {
		return k.Value
	}
	return nil
}

// Supersedes reports whether the segments hold the one row that the filters allow, so that the rows beneath need not be read.
// That is so if they fix a primary key that holds at all times, and an update has kept it.
func (o *Overlay) Supersedes(segments State) bool {
	key, tenant := LeadingKey(o.Relation), o.Relation.TenantIndex()
	at := slices.IndexFunc(o.Filters, func(f plan.Filter) bool { return f.Column == key && f.Operator == "=" })
	if key < 0 || at < 0 || tenant >= 0 && o.Tenant == "" || slices.ContainsFunc(o.Relation.Constraints, func(c catalog.Constraint) bool {
		return c.Kind == catalog.PrimaryKey && (c.Deferrable || slices.ContainsFunc(c.Columns, func(column int) bool { return column != key && column != tenant }))
	}) {
		return false
	}
	wanted, isNumber := o.Filters[at].Value.(int64)
	return isNumber && slices.ContainsFunc(segments, func(segment *Segment) bool {
		return slices.ContainsFunc(segment.Log, func(c Change) bool {
			return c.Key.at(key) == wanted && c.Row != nil && c.Row[key] == wanted && c.From == o.Tenant && c.To == o.Tenant
		})
	})
}

// mayPass is false only for a row that surely fails a filter. A nil value may be any.
func (o *Overlay) mayPass(row func(column int) types.Value) bool {
	for _, filter := range o.Filters {
		if !o.comparesInGo(filter) {
			continue
		}
		switch value := row(filter.Column).(type) {
		case nil:
		case int64:
			if !strings.Contains(filter.Operator, [...]string{"<", "=", ">"}[cmp.Compare(value, filter.Value.(int64))+1]) {
				return false
			}
		default:
			if filter.Operator == "=" && value != filter.Value {
				return false
			}
		}
	}
	return true
}

func (o *Overlay) comparesInGo(filter plan.Filter) bool {
	return filter.Column != plan.RowID && types.ComparesInGo(o.Relation.Columns[filter.Column].Type, filter.Type)
}
