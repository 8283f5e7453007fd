package meta

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
)

// File is a data file that a table has now.
type File struct {
	ID   int64
	Path string
	// Deletes is the file that lists the deleted rows, if any.
	Deletes string
	// Rows counts the Deleted ones too.
	Bytes, Rows, Deleted int64
	Group                Group
	// Mixed says that the table is scoped, and the file was not written for one tenant.
	Mixed bool

	// numbered says that the catalog gives the file a range of rowids.
	numbered bool
}

// Group is what files must share for DuckLake to compact them together.
type Group struct {
	SchemaVersion int64
	// Partition is 0 for a file that was written without partition keys.
	Partition int64
	Keys      string
}

// Files lists a table's files, oldest first.
func (db *DB) Files(ctx context.Context, table *Table) ([]File, error) {
	values := args{"table": table.ID, "column": -1}
	if table.Tenant >= 0 {
		values["column"] = table.Columns[table.Tenant].ID
	}
	rows, err := db.query(ctx, "files.sql", values)
	files := make([]File, len(rows))
	for i, row := range rows {
		files[i] = File{
			ID: number(row[0]), Bytes: number(row[3]), Rows: number(row[4]), Deleted: number(row[5]), numbered: row[6] != nil,
			Group: Group{Partition: number(row[7]), Keys: text(row[8]), SchemaVersion: number(row[9])}, Mixed: table.Tenant >= 0 && row[10] == nil,
		}
		if files[i].Path = subfolder(table.Dir, row[1], row[2]); row[11] != nil {
			files[i].Deletes = subfolder(table.Dir, row[11], row[12])
		}
	}
	return files, err
}

// KeepRowIDs prepares files for merging, and reports whether their rows will keep their ids.
//
// DuckLake numbers the rows of a merged file afresh if the catalog gives its sources consecutive ranges.
// That is wrong where it sorts them. It is also wrong for a file that holds its rows' ids, as one written
// by UPDATE does. No reader uses the range of such a file, so it is taken out of the catalog.
func (db *DB) KeepRowIDs(ctx context.Context, table *Table, files []File) (bool, error) {
	sorted, err := db.query(ctx, "SELECT sort_id FROM $meta.ducklake_sort_info WHERE table_id = $table AND end_snapshot IS NULL", args{"table": table.ID})
	if err != nil || len(sorted) > 0 || db.Encrypted {
		return false, err
	}
	var paths, ids []string
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !f.numbered })
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	if len(paths) == 0 {
		return true, nil
	}
	rows, err := db.Rows(ctx, "SELECT file_name FROM parquet_schema("+ducksql.Strings(paths)+") WHERE name = '_ducklake_internal_row_id'")
	if err != nil || len(rows) == 0 {
		return err == nil, err
	}
	for _, row := range rows {
		i := slices.Index(paths, text(row[0]))
		if i < 0 { // the path was read as a pattern
			return false, nil
		}
		ids = append(ids, strconv.FormatInt(files[i].ID, 10))
	}
	_, err = db.query(ctx, "UPDATE $meta.ducklake_data_file SET row_id_start = NULL WHERE data_file_id IN ($ids)", args{"ids": strings.Join(ids, ", ")})
	return err == nil, err
}
