package lineage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite"
)

// answer is a sorted list, of which any page is a range of positions in a few tables.
type answer struct {
	findings
	origin origin
	parts  []*part
	// tables are the engine's that it needs.
	tables []string
}

// part is the cells of one version. Counting them takes less work than listing them, which is left until a page is asked for.
type part struct {
	at    *version
	cells []cells
	// rows, once it has a name, has them in order: id; k, an index in cells; the weight w; and the value in v0, v1, … by k, of these types.
	rows  table
	types []types.Type
}

// partsOf sorts cells by table, snapshot and column.
func partsOf(found []cells) (parts []*part) {
	slices.SortStableFunc(found, func(a, b cells) int {
		return cmp.Or(cmp.Compare(a.at.name, b.at.name), cmp.Compare(a.at.snapshot, b.at.snapshot), cmp.Compare(a.column, b.column))
	})
	for _, c := range found {
		i := slices.IndexFunc(parts, func(p *part) bool { return p.at == c.at })
		if i < 0 {
			i, parts = len(parts), append(parts, &part{at: c.at})
		}
		parts[i].cells, parts[i].rows.count = append(parts[i].cells, c), parts[i].rows.count+c.ids.count
	}
	return parts
}

// newAnswer takes over from the tracer the tables that some parts need.
func (t *tracer) newAnswer(parts []*part) *answer {
	a := &answer{findings: t.findings, parts: parts}
	for _, p := range parts {
		t.hand(a, p.rows.name)
		for _, c := range p.cells {
			t.hand(a, cmp.Or(c.within, c.ids.name))
		}
		if p.at != nil && p.at.loose != nil {
			t.hand(a, p.at.rows)
		}
	}
	return a
}

func (t *tracer) hand(a *answer, name string) {
	if i := slices.Index(t.tables, name); i >= 0 {
		t.tables, a.tables = slices.Delete(t.tables, i, i+1), append(a.tables, name)
	}
}

// of returns the parts that are of a kind.
func (a *answer) of(kind rewrite.Want) []*part {
	return kept(a.parts, func(p *part) bool { return len(p.cells) == 0 || p.cells[0].kind == kind })
}

func total(parts []*part) (count int64) {
	for _, p := range parts {
		count += p.rows.count
	}
	return count
}

// list sorts a part's cells and fetches their values.
func (t *tracer) list(a *answer, p *part) {
	var queries []string
	items, positions, valueTypes := "id, k, w", []int{plan.RowID}, make([]types.Type, len(p.cells))
	for k, c := range p.cells {
		queries = append(queries, fmt.Sprintf("SELECT id, CAST(%d AS SMALLINT) AS k, %s AS w FROM %s", k, c.weight(), c.ids))
		if position := p.at.table.Position(c.column); c.column != wholeRow && position >= 0 {
			items += fmt.Sprintf(", CASE WHEN k = %d THEN %s END AS v%[1]d", k, plan.ColumnName(position))
			positions, valueTypes[k] = append(positions, position), p.at.table.Columns[position].Type
		}
	}
	from := unionAll(queries)
	order := "id, k"
	if len(p.cells) == 1 {
		order = "id"
	}
	if only := p.cells[0]; len(p.cells) == 1 && only.within != "" && only.valued {
		items, from = "id, CAST(0 AS SMALLINT) AS k, "+only.weight()+" AS w, v AS v0", only.ids.name
	} else if len(positions) > 1 {
		from = t.read(p.at, p.at.table, t.right(p.at.table).scope, positions, nil) + " JOIN " + from + " ON id = rowid"
	}
	rows := t.fill("SELECT %s FROM %s ORDER BY %s", items, from, order)
	if rows.count != p.rows.count {
		refuse(codeExpired, "some of the cells are no longer in the lake's history")
	}
	p.rows, p.types = rows, valueTypes
	t.hand(a, rows.name)
}

func (c cells) weight() string {
	if c.kind == rewrite.WantContext {
		return "CAST(1 AS BIGINT)"
	}
	return "greatest(w, 1)"
}

// span is the positions of a page, counted from 0. end is past the last.
type span struct{ start, end int64 }

// page is a query for the ordinal, the total and then the columns that items gives, of the rows in a span. It is empty if there are none.
func (t *tracer) page(a *answer, parts []*part, s span, items func(*part) string) string {
	var queries []string
	var before int64
	for _, p := range parts {
		if start, end := max(s.start-before, 0), min(s.end-before, p.rows.count); start < end {
			if p.rows.name == "" {
				t.list(a, p)
			}
			queries = append(queries, fmt.Sprintf("SELECT rowid + %d, CAST(%d AS BIGINT), %s FROM %s WHERE rowid BETWEEN %d AND %d",
				before+1, total(parts), items(p), p.rows, start, end-1))
		}
		before += p.rows.count
	}
	return strings.Join(queries, " UNION ALL ")
}

// address is SQL for the source, snapshot and rowid of a part's row. A loose row has only the first.
func (p *part) address() string {
	if p.at.loose != nil {
		return ducksql.String(p.at.name) + ", CAST(NULL AS BIGINT), CAST(NULL AS BIGINT)"
	}
	return fmt.Sprintf("%s, CAST(%d AS BIGINT), id", ducksql.String(p.at.name), p.at.snapshot)
}

// cell is SQL for the column's name and the value of a part's row.
func (t *tracer) cell(p *part) string {
	names, values := "CASE k WHEN -1 THEN ''", "CASE k WHEN -1 THEN ''"
	for k, c := range p.cells {
		if p.types[k].OID != 0 {
			when := " WHEN " + strconv.Itoa(k) + " THEN "
			names += when + ducksql.String(p.at.table.Columns[p.at.table.Position(c.column)].Name)
			values += when + t.asText("v"+strconv.Itoa(k), p.types[k])
		}
	}
	return names + " END, " + values + " END"
}
