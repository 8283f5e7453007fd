package integration

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// A difference is how one aspect of an answer reads on each side.
type difference struct{ aspect, postgres, gateway string }

func (d *difference) String() string {
	return fmt.Sprintf("%s:\n  postgres: %s\n  gateway:  %s", d.aspect, d.postgres, d.gateway)
}

// compare returns the first way in which the gateway's answer is not PostgreSQL's, or nil.
func compare(s statement, want, got answer) *difference {
	if want.errorKey() != got.errorKey() || len(want.results) != len(got.results) {
		return &difference{"outcome", want.String(), got.String()}
	}
	if want.status != got.status {
		return &difference{"transaction status", string(want.status), string(got.status)}
	}
	if want.failure == nil {
		if !slices.Equal(want.params, got.params) {
			return &difference{"parameters", fmt.Sprint(typeNames(want.params)), fmt.Sprint(typeNames(got.params))}
		}
		if w, g := fmt.Sprint(want.described), fmt.Sprint(got.described); w != g {
			return &difference{"described columns", w, g}
		}
	}
	for i := range want.results {
		if d := compareResults(s, i, want.results[i], got.results[i]); d != nil {
			return d
		}
	}
	return nil
}

func compareResults(s statement, n int, want, got result) *difference {
	if w, g := fmt.Sprint(want.columns), fmt.Sprint(got.columns); w != g {
		return &difference{"columns", w, g}
	}
	same := func(w, g row) bool {
		for i, c := range want.columns {
			if len(g) != len(w) || !c.same(w[i], g[i], s.approximate) {
				return false
			}
		}
		return true
	}
	if !slices.EqualFunc(want.rows, got.rows, same) {
		if missing, extra := unmatched(want.rows, got.rows, same); len(missing)+len(extra) > 0 {
			return &difference{"rows that the other lacks", showRows(want.columns, missing), showRows(want.columns, extra)}
		}
		if s.ordered(n) {
			first := 0
			for same(want.rows[first], got.rows[first]) {
				first++
			}
			return &difference{fmt.Sprintf("order, from row %d", first+1), showRows(want.columns, want.rows[first:]), showRows(want.columns, got.rows[first:])}
		}
	}
	if want.tag != got.tag {
		return &difference{"tag", want.tag, got.tag}
	}
	return nil
}

// unmatched pairs rows off and returns the rest of each side.
func unmatched(want, got []row, same func(w, g row) bool) (missing, extra []row) {
	// Sorting puts a row's match at the front as a rule.
	byBytes := func(a, b row) int { return slices.CompareFunc(a, b, bytes.Compare) }
	extra = slices.SortedFunc(slices.Values(got), byBytes)
	for _, w := range slices.SortedFunc(slices.Values(want), byBytes) {
		if i := slices.IndexFunc(extra, func(g row) bool { return same(w, g) }); i >= 0 {
			copy(extra[1:], extra[:i])
			extra = extra[1:]
		} else {
			missing = append(missing, w)
		}
	}
	return missing, extra
}

// errorKey is what must agree about an error.
func (a answer) errorKey() string {
	if a.failure == nil {
		return ""
	}
	key := fmt.Sprintf("%s at %d", a.failure.Code, a.failure.Position)
	if strings.HasPrefix(a.failure.Code, "23") {
		key += " on " + a.failure.ConstraintName + a.failure.ColumnName
	}
	return key
}

func (a answer) String() string {
	var parts []string
	for _, r := range a.results {
		parts = append(parts, strings.TrimSuffix(r.tag+" "+showRows(r.columns, r.rows), " none"))
	}
	if a.failure != nil {
		parts = append(parts, "ERROR "+a.errorKey()+": "+a.failure.Message)
	}
	return strings.Join(parts, "; ")
}

// String shows all that must agree about a column.
func (c column) String() string {
	text := fmt.Sprintf("%q:%s", c.name, typeNames([]uint32{c.oid})[0])
	if c.format == pgtype.BinaryFormatCode {
		text += "/binary"
	}
	return text
}

func typeNames(oids []uint32) []string {
	known := pgtype.NewMap()
	names := make([]string, len(oids))
	for i, oid := range oids {
		names[i] = fmt.Sprint(oid)
		if t, ok := known.TypeForOID(oid); ok {
			names[i] = t.Name
		}
	}
	return names
}

func showRows(columns []column, rows []row) string {
	const limit = 4
	if len(rows) == 0 {
		return "none"
	}
	var shown []string
	for _, r := range rows[:min(limit, len(rows))] {
		cells := make([]string, min(len(r), len(columns)))
		for i := range cells {
			cells[i] = columns[i].show(r[i])
		}
		shown = append(shown, "("+strings.Join(cells, "|")+")")
	}
	if len(rows) > limit {
		shown = append(shown, fmt.Sprintf("and %d more", len(rows)-limit))
	}
	return strings.Join(shown, " ")
}
