package clients

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

// TestSuperset replays a recording. The rows of a statement marked "varies" are each server's own,
// and one marked "unordered" leaves ties.
func TestSuperset(t *testing.T) {
	compare(t, func(t *testing.T, l login) string {
		s := connect(t, l.url(), new(transcript))
		var oid string
		must(t, s.QueryRow(t.Context(), "SELECT 'orders'::regclass::oid::text").Scan(&oid))
		for sql := range strings.SplitSeq(strings.TrimSuffix(read(t, "testdata/superset.sql"), ";\n"), ";\n") {
			results, err := s.PgConn().Exec(t.Context(), strings.ReplaceAll(sql, ":orders", oid)).ReadAll()
			if err != nil {
				t.Fatalf("%s\n  %v", sql, err)
			}
			var rows []string
			for _, row := range results[0].Rows {
				rows = append(rows, strings.ReplaceAll(string(bytes.Join(row, []byte("|"))), oid, ":orders"))
			}
			if strings.Contains(sql, "-- varies") {
				continue
			}
			if !strings.Contains(sql, "ORDER BY") || strings.Contains(sql, "-- unordered") {
				slices.Sort(rows)
			}
			s.show(rows)
		}
		return s.String()
	})
}
