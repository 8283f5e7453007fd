package lineage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

var errNoGroups = refusal{pgerr.New(pgerr.InvalidParameterValue, "the cell's own step did not compute it by one aggregate of DISTINCT values")}

// distinctTerms are those of one aggregate of distinct values, which has one for each grouping set.
func distinctTerms(terms []rewrite.Term) []rewrite.Term {
	terms = kept(terms, func(term rewrite.Term) bool { return term.Link != nil && term.Link.Distinct != nil })
	if len(terms) == 0 || slices.ContainsFunc(terms, func(term rewrite.Term) bool { return term.Link.Distinct != terms[0].Link.Distinct }) {
		check(errNoGroups)
	}
	return terms
}

// inGroup narrows the members of an aggregate of distinct values to those of the walk's group.
func (w *walk) inGroup(d *plan.Derivation, members string, link *rewrite.Link) (narrowed string) {
	members = w.visibleMembers(d, members, link)
	w.as(w.Env, func() {
		narrowed = w.fill("FROM %s WHERE %s = %s", members, w.asText("c1", *link.Distinct), ducksql.String(*w.groupKey)).name
	})
	return narrowed
}

// visibleMembers keeps the rows of a link whose distinct value was computed from nothing that the reader cannot see.
func (t *tracer) visibleMembers(d *plan.Derivation, members string, link *rewrite.Link) string {
	if t.readPrivate(d) {
		unsupported("the distinct values of another role's temporary table")
	}
	if !t.restricted {
		return members
	}
	// A value with no cell behind it, as of a row that an outer join has padded, would count a hidden row too.
	condition := "coalesce(" + strings.Join(mapped(link.Terms, func(term rewrite.Term) string { return plan.ColumnName(term.At) }), ", ") + ") IS NOT NULL"
	for _, term := range link.Terms {
		if term.Link != nil || term.List {
			unsupported("the distinct values of merged rows, for a reader who may see only some")
		}
		switch id, rows := plan.ColumnName(term.At), t.visibleRows(d, term); rows {
		case anyRow:
		case "":
			condition += " AND " + id + " IS NULL"
		default:
			condition += fmt.Sprintf(" AND (%[1]s IS NULL OR %[1]s IN (SELECT id FROM (%s)))", id, rows)
		}
	}
	return t.fill("FROM %s WHERE %s", members, condition).name
}

// groups answers with the distinct values behind a cell, in their order, and the number of rows that have each.
func (t *tracer) groups(first cells) *answer {
	w := &walk{tracer: t, depth: 1, claimOnly: true}
	w.follow(first, true)
	c := w.origin.claim
	if c == nil || len(c.terms) == 0 {
		check(errNoGroups)
	}
	var counted table
	terms := distinctTerms(c.terms[0])
	valueType := *terms[0].Link.Distinct
	t.as(c.env, func() {
		members := mapped(terms, func(term rewrite.Term) string {
			return "SELECT c1 FROM " + t.visibleMembers(c.step, t.members(c.step, term, idsOf(term, c.pairs.name, "1 AS w")), term.Link)
		})
		order := must(funcs.SortKey("v0", valueType, c.env))
		counted = t.fill("FROM (SELECT first(c1) AS v0, count(*) AS w FROM %s GROUP BY %s) ORDER BY %s", unionAll(members), funcs.Key("c1", valueType), order)
	})
	return t.newAnswer([]*part{{rows: counted, types: []types.Type{valueType}}})
}
