package upkeep

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/lake/meta"
)

// stepBytes bounds what one step reads, as far as DuckLake lets it be: commits wait meanwhile.
const stepBytes = 64 << 20

// A policy says when files are worth compacting.
type policy struct {
	// tiers are sizes, ascending. Files below one are merged once a group has crowd of them,
	// so that a row is copied once for each tier, and not once for each merge.
	tiers []int64
	crowd int
	// Files with deletes are rewritten once that saves at least this much, and more than it costs.
	minSaving int64
	// thorough rewrites files whatever it costs, and splits those that mix tenants.
	thorough bool
}

var (
	routine = policy{tiers: []int64{256 << 10, 4 << 20}, crowd: 16, minSaving: 8 * fileBurden}
	vacuum  = policy{tiers: []int64{256 << 10, 4 << 20, 32 << 20}, crowd: 2, thorough: true}
)

// What later statements and commits pay for a file and for a deleted row, in rows rewritten.
const (
	fileBurden    = 20_000
	deletedBurden = 8
)

// A merge is DuckLake's merging of up to so many groups' files below a size.
type merge struct {
	below  int64
	groups int
	files  []meta.File // all that it may take
}

func (p policy) merge(files []meta.File) *merge {
	for _, below := range p.tiers {
		m, crowded, largest := &merge{below: below}, false, int64(1)
		for _, group := range grouped(files, func(f meta.File) bool { return f.Deleted == 0 && f.Bytes < below }) {
			if len(group) > 1 {
				m.files, crowded, largest = append(m.files, group...), crowded || len(group) >= p.crowd, max(largest, bytes(group))
			}
		}
		if crowded {
			const maxGroups = 32
			m.groups = int(min(max(stepBytes/largest, 1), maxGroups))
			return m
		}
	}
	return nil
}

// rewrite returns the files to rewrite without their deleted rows. DuckLake takes all files
// above a share of deleted rows, so they are the first few in that order. It makes each group's one.
func (p policy) rewrite(files []meta.File) []meta.File {
	files = slices.DeleteFunc(slices.Clone(files), func(f meta.File) bool { return f.Deleted == 0 })
	slices.SortStableFunc(files, func(a, b meta.File) int { return cmp.Compare(deletedShare(b), deletedShare(a)) })
	var saving, cost int64
	worthwhile, seen := 0, map[meta.Group]bool{}
	for i, f := range files {
		if saving, cost = saving+f.Deleted*deletedBurden, cost+f.Rows-f.Deleted; seen[f.Group] {
			saving += fileBurden
		} else {
			cost += fileBurden
		}
		seen[f.Group] = true
		if p.thorough || saving >= max(cost, p.minSaving) {
			worthwhile = i + 1
		}
	}
	return oneStep(files[:worthwhile])
}

func deletedShare(f meta.File) float64 { return float64(f.Deleted) / float64(f.Rows) }

// oneStep returns as many of the first files as a step takes.
func oneStep(files []meta.File) []meta.File {
	const maxFiles = 256
	var total int64
	for i, f := range files {
		if total += f.Bytes; i > 0 && total > stepBytes || i == maxFiles {
			return files[:i]
		}
	}
	return files
}

// misplaced returns the files of the partitions that do not lie in one folder within the table's.
// DuckLake fails on those with an internal error, which stops the engine.
func misplaced(table *meta.Table, files []meta.File) (strays []meta.File) {
	for _, group := range grouped(files, func(f meta.File) bool { return f.Group.Partition != 0 }) {
		if slices.ContainsFunc(group, func(f meta.File) bool {
			return !strings.HasPrefix(f.Path, table.Dir) || path.Dir(f.Path) != path.Dir(group[0].Path)
		}) {
			strays = append(strays, group...)
		}
	}
	return strays
}

func grouped(files []meta.File, wanted func(meta.File) bool) map[meta.Group][]meta.File {
	groups := map[meta.Group][]meta.File{}
	for _, f := range files {
		if wanted(f) {
			groups[f.Group] = append(groups[f.Group], f)
		}
	}
	return groups
}

func bytes(files []meta.File) (total int64) {
	for _, f := range files {
		total += f.Bytes
	}
	return total
}
