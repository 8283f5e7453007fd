package handler

import (
	"testing"

	"github.com/lakegate/lakegate/ingest/script"
	"github.com/lakegate/lakegate/ingest/spec"
)

func FuzzStatement(f *testing.F) {
	f.Add("WITH a AS (FROM batch)\nINSERT OR IGNORE INTO l.t AS x (a, b) BY NAME (FROM a) ON CONFLICT DO NOTHING")
	f.Add("MERGE INTO t USING batch ON true WHEN MATCHED THEN DELETE; WITH a; MERGE INTO t USING")
	f.Fuzz(func(t *testing.T, sql string) {
		file := &spec.File{}
		file.Handler.SQL = spec.Text{Value: sql, Line: 1}
		h, err := New(file, &script.Commands{})
		if err != nil {
			return
		}
		for _, s := range h.statements {
			if got := s.over(nil); got != s.tokens.String() || len(s.target) == 0 {
				t.Errorf("the query %q became %q", s.tokens, got)
			}
		}
	})
}
