package upkeep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
)

// A repack reads files itself, as DuckLake would, since DuckLake's scans can neither choose files nor show deleted rows.

// source is a file that a step reads.
type source struct {
	*meta.File
	// n is its place in the step, and job that of its job.
	n, job int
	form   *form
}

// form is the Parquet schema of some files.
type form struct {
	signature string
	names     map[int64]string // by field id
	has       map[string]bool  // by name
}

// readable reports whether a repack can read a file, as far as the catalog tells.
func readable(f *meta.File) bool {
	plain := func(path string) bool {
		return strings.HasSuffix(path, ".parquet") && !strings.ContainsAny(path, "*?[")
	}
	return plain(f.Path) && f.Inlined == 0 && !slices.ContainsFunc(f.Deletes, func(d meta.DeleteFile) bool { return !plain(d.Path) })
}

// canRepack reports whether the gateway can write files with these fields, and their statistics.
func canRepack(db *meta.DB, fields meta.Fields) bool {
	return !db.Encrypted && len(fields) > 0 && !fields.Any(func(f meta.Field) bool {
		return f.Stored == "VARIANT" || strings.HasPrefix(string(f.Stored), "GEOMETRY") ||
			slices.Contains([]string{"file_index", "file_row_number"}, strings.ToLower(f.Name))
	})
}

// inspect gives the sources their forms, and returns those that do not hold the fields under their own names.
// Such files come from other writers: with columns missing, say, or from before a column was renamed.
func inspect(ctx context.Context, db *meta.DB, table *meta.Table, fields meta.Fields, sources []*source) (unfit []*meta.File, err error) {
	mappings, err := db.Mappings(ctx, table)
	if err != nil {
		return nil, err
	}
	rows, err := db.Rows(ctx, "SELECT file_name, name, field_id, concat_ws(' ', name, type, converted_type, logical_type, scale, precision, num_children) "+
		"FROM parquet_schema("+paths(sources)+")")
	if err != nil {
		return nil, err
	}
	forms := map[string]*form{}
	for _, row := range rows {
		f := forms[row[0].(string)]
		if f == nil {
			f = &form{names: map[int64]string{}, has: map[string]bool{}}
			forms[row[0].(string)] = f
		}
		if id, known := row[2].(int64); known {
			f.names[id] = row[1].(string)
		}
		f.has[row[1].(string)], f.signature = true, f.signature+row[3].(string)+"\n"
	}
	for _, s := range sources {
		if s.form = forms[s.Path]; s.form == nil || !s.fits(fields, mappings) {
			unfit = append(unfit, s.File)
		}
	}
	return unfit, nil
}

func (s *source) fits(fields meta.Fields, mappings map[int64]map[int64]string) bool {
	names := s.form.names
	if mapping, mapped := s.Mapping.(int64); mapped {
		names = mappings[mapping]
	}
	const listItem = "element" // which writers name as they like
	return (s.FirstRowID != nil || s.form.has[meta.RowIDColumn]) && (!s.Partial || s.form.has[meta.SnapshotColumn]) &&
		!fields.Any(func(f meta.Field) bool {
			return names[f.ID] == "" || f.Name != listItem && (names[f.ID] != f.Name || !s.form.has[f.Name])
		})
}

func paths(sources []*source) string {
	all := make([]string, len(sources))
	for i, s := range sources {
		all[i] = s.Path
	}
	return ducksql.Strings(all)
}

// perFile is a number, or nil, that depends on which of the files a row is read from.
func perFile[T any](files []T, value func(T) types.Value) string {
	values := make([]string, len(files))
	for i, f := range files {
		if values[i] = "NULL"; value(f) != nil {
			values[i] = fmt.Sprint(value(f))
		}
	}
	return "CAST([" + strings.Join(values, ", ") + "] AS BIGINT[])[CAST(file_index AS BIGINT) + 1]"
}

// rowsSQL selects every row that the sources hold: its job, file and position,
// its id, the snapshot that it was born in, the end of its file, and c0, c1, ….
func rowsSQL(fields meta.Fields, sources []*source) string {
	var selects []string
	for _, alike := range groupBy(sources, func(s *source) string { return fmt.Sprint(s.Partial, s.form.signature) }) {
		id := meta.RowIDColumn
		if !alike[0].form.has[id] {
			id = perFile(alike, func(s *source) types.Value { return s.FirstRowID }) + " + file_row_number"
		}
		born := perFile(alike, func(s *source) types.Value { return s.Begin })
		if alike[0].Partial {
			born = "greatest(" + born + ", CAST(" + meta.SnapshotColumn + " AS BIGINT))"
		}
		items := []string{
			perFile(alike, func(s *source) types.Value { return s.job }) + " AS job", perFile(alike, func(s *source) types.Value { return s.n }) + " AS file",
			"file_row_number AS pos", id + " AS id", born + " AS born", "nullif(" + perFile(alike, func(s *source) types.Value { return s.End }) + ", 0) AS ended",
		}
		for i, f := range fields {
			items = append(items, fmt.Sprintf("CAST(p.%s AS %s) AS %s", ducksql.Ident(f.Name), f.Stored, plan.ColumnName(i)))
		}
		selects = append(selects, "SELECT "+strings.Join(items, ", ")+" FROM read_parquet("+paths(alike)+", hive_partitioning = false) AS p")
	}
	return strings.Join(selects, " UNION ALL ")
}

// deletesSQL selects the file and position of each row that a delete file lists, and the first snapshot that lacks it.
func deletesSQL(sources []*source) string {
	type deletes struct {
		meta.DeleteFile
		n int
	}
	var files []deletes
	var names []string
	for _, s := range sources {
		for _, d := range s.Deletes {
			files, names = append(files, deletes{d, s.n}), append(names, d.Path)
		}
	}
	const none = "SELECT 0::BIGINT AS file, 0::BIGINT AS pos, 0::BIGINT AS since, 0::BIGINT AS " + meta.SnapshotColumn + " WHERE false"
	listed := none
	if len(files) > 0 { // only some delete files have a snapshot for each row
		listed += fmt.Sprintf(" UNION ALL BY NAME SELECT %s AS file, %s AS since, * EXCLUDE (file_path) FROM read_parquet(%s, hive_partitioning = false, union_by_name = true)",
			perFile(files, func(d deletes) types.Value { return d.n }), perFile(files, func(d deletes) types.Value { return d.Begin }), ducksql.Strings(names))
	}
	return "SELECT file, pos, min(greatest(since, " + meta.SnapshotColumn + ")) AS deleted FROM (" + listed + ") GROUP BY file, pos"
}
