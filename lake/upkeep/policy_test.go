package upkeep

import (
	"slices"
	"testing"

	"github.com/lakegate/lakegate/lake/meta"
)

func TestJobs(t *testing.T) {
	files := func(count int, rows, deleted int64, change ...func(*meta.File)) (all []*meta.File) {
		for range count {
			f := &meta.File{Rows: rows, Deleted: deleted, Bytes: 1000 + 20*rows}
			if deleted > 0 {
				f.Deletes = []meta.DeleteFile{{Begin: 5}}
			}
			for _, apply := range change {
				apply(f)
			}
			all = append(all, f)
		}
		return all
	}
	other := func(f *meta.File) { f.Group.Partition = 2 }
	past := func(f *meta.File) { f.End = 9 }
	mixed := func(f *meta.File) { f.Mixed = true }
	for name, c := range map[string]struct {
		policy policy
		table  traits
		files  []*meta.File
		want   []int // the data files of each job
	}{
		"a few small files":              {busy, traits{}, files(7, 1, 0), nil},
		"a few of each group":            {busy, traits{}, slices.Concat(files(5, 1, 0), files(5, 1, 0, other)), nil},
		"small files beside larger ones": {busy, traits{}, slices.Concat(files(8, 1, 0), files(3, 50_000, 0)), []int{8}},
		"delete files count":             {busy, traits{}, files(4, 10, 1), []int{4}},
		"a few deletes in a large file":  {busy, traits{}, files(1, 1_000_000, 1000), nil},
		"bulk deletes in large files":    {busy, traits{}, files(2, 3_000_000, 2_000_000), []int{1, 1}},
		"very many files":                {busy, traits{}, files(600, 1, 0), []int{512, 88}},
		"files of the past":              {busy, traits{}, files(8, 1, 0, past), []int{8}},
		"the past joins in":              {busy, traits{}, slices.Concat(files(4, 10, 1), files(1, 5, 2, past)), []int{5}},
		"what a repack leaves":           {vacuum, traits{}, slices.Concat(files(1, 10, 0), files(1, 5, 2, past)), nil},
		"rows that have expired":         {vacuum, traits{oldest: 6}, files(1, 5, 2, past), []int{1}},
		"two files at rest":              {settled, traits{}, files(2, 1000, 0), []int{2}},
		"a sorted table":                 {vacuum, traits{sorted: true}, slices.Concat(files(9, 10, 0), files(2, 10, 1)), []int{1, 1}},
		"a mixed file":                   {busy, traits{splits: true}, files(1, 10, 0, mixed), []int{1}},
		"a mixed file that is to stay":   {settled, traits{}, files(1, 10, 0, mixed), nil},
	} {
		var got []int
		for _, j := range c.policy.jobs(c.files, c.table) {
			got = append(got, len(j.files))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: want jobs of %v files, got %v", name, c.want, got)
		}
	}
}
