package upkeep

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/lake/meta"
)

// A step is one statement that changes a table's files and none of its rows.
type step struct {
	kind  kind
	sql   string
	files []meta.File // those that it may replace
}

type kind string

const (
	partitioning kind = "partition"
	splitting    kind = "split"
	rewriting    kind = "rewrite"
	merging      kind = "merge"
)

// next returns what the policy would do first, or nil.
func (p policy) next(table *meta.Table, files []meta.File) *step {
	strays := misplaced(table, files)
	if p.thorough {
		if s := partitionStep(table); s != nil {
			return s
		}
		for _, f := range files {
			if f.Mixed {
				strays = append(strays, f)
			}
		}
		if len(strays) > 0 {
			return splitStep(table, oneStep(strays))
		}
	}
	if len(strays) > 0 {
		return nil
	}
	if worn := p.rewrite(files); len(worn) > 0 {
		// A little less than the share, which might otherwise round up on its way.
		threshold := strconv.FormatFloat(deletedShare(worn[len(worn)-1])*(1-1e-9), 'e', -1, 64)
		return &step{kind: rewriting, files: worn, sql: call("rewrite_data_files", table, "delete_threshold => "+threshold)}
	}
	if m := p.merge(files); m != nil {
		limits := fmt.Sprintf("max_file_size => %d, max_compacted_files => %d", m.below, m.groups)
		return &step{kind: merging, files: m.files, sql: call("merge_adjacent_files", table, limits)}
	}
	return nil
}

// dirs lists the folders in which a compaction writes, which are those of the files that it
// takes. A rewrite may take any with deletes. Listing all of a table's would take ever longer.
func (s *step) dirs(all []meta.File) (dirs []string) {
	taken := s.files
	switch s.kind {
	case rewriting:
		taken = slices.DeleteFunc(slices.Clone(all), func(f meta.File) bool { return f.Deleted == 0 })
	case partitioning, splitting:
		return nil
	}
	for _, f := range taken {
		dirs = append(dirs, f.Path[:strings.LastIndexByte(f.Path, '/')+1])
	}
	return dirs
}

func call(function string, table *meta.Table, options string) string {
	return fmt.Sprintf("CALL ducklake_%s('%s', %s, schema => %s, %s)", function, meta.Lake, ducksql.String(table.Name), ducksql.String(table.Schema), options)
}

// partitionStep makes new files hold one tenant each, unless they do.
func partitionStep(table *meta.Table) *step {
	if table.Tenant < 0 {
		return nil
	}
	key := ducksql.Ident(table.Columns[table.Tenant].Name)
	if slices.Contains(table.Partition, key) {
		return nil
	}
	partitioned := *table
	partitioned.Partition = append([]string{key}, table.Partition...)
	return &step{kind: partitioning, sql: partitioned.PartitionSQL()}
}

// splitStep writes the files' rows again, into the table's partitions. UPDATE keeps their ids.
func splitStep(table *meta.Table, files []meta.File) *step {
	sql := fmt.Sprintf("UPDATE %s SET %s = %[2]s", table.SQL(), ducksql.Ident(table.Columns[0].Name))
	if hidden := slices.ContainsFunc(table.Columns, func(c meta.Column) bool { return catalog.SameName(c.Name, "filename") }); !hidden {
		paths := make([]string, len(files))
		for i, f := range files {
			paths[i] = f.Path
		}
		sql += " WHERE list_contains(" + ducksql.Strings(paths) + ", filename)"
	}
	return &step{kind: splitting, files: files, sql: sql}
}
