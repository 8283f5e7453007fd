package upkeep

import (
	"slices"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/lake/meta"
)

func TestRoutineStep(t *testing.T) {
	files := func(count int, rows, deleted int64, tenant string) []meta.File {
		file := meta.File{Path: "t/" + tenant + "/f", Rows: rows, Deleted: deleted, Bytes: 1000 + 20*rows, Group: meta.Group{Partition: 1, Keys: tenant}}
		return slices.Repeat([]meta.File{file}, count)
	}
	stray := files(1, 1, 0, "a")
	stray[0].Path = "t/elsewhere/f"
	for name, c := range map[string]struct {
		files []meta.File
		want  string // part of the statement
		takes int
	}{
		"a few small files":              {files(15, 1, 0, "a"), "", 0},
		"a few of each tenant":           {slices.Concat(files(10, 1, 0, "a"), files(10, 1, 0, "b")), "", 0},
		"small files beside larger ones": {slices.Concat(files(16, 1, 0, "a"), files(3, 50_000, 0, "a")), "max_file_size => 262144", 16},
		"many larger files":              {files(16, 150_000, 0, "a"), "max_file_size => 4194304, max_compacted_files => 1", 16},
		"a partition in two folders":     {slices.Concat(files(16, 1, 0, "a"), stray), "", 0},
		"a few deletes in a large file":  {files(1, 1_000_000, 1000, "a"), "", 0},
		"a bulk delete":                  {files(1, 1_000_000, 500_000, "a"), "delete_threshold => 4.99", 1},
		"bulk deletes in large files":    {files(5, 3_000_000, 2_000_000, "a"), "rewrite", 1},
		"a delete for each tenant":       {slices.Concat(files(1, 10, 1, "a"), files(1, 10, 1, "b")), "", 0},
		"small files with deletes":       {slices.Concat(files(1, 1_000_000, 1000, "a"), files(10, 10, 1, "a")), "delete_threshold => 9.99", 10},
	} {
		s := routine.next(&meta.Table{Dir: "t/"}, c.files)
		if (s == nil) != (c.want == "") || s != nil && (!strings.Contains(s.sql, c.want) || len(s.files) != c.takes) {
			t.Errorf("%s: got %.200v", name, s)
		}
	}
}
