package meta

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/types"
)

// Edit is a change of a table's rows for which the gateway has written the files itself.
type Edit struct {
	Table *Table
	// Added has a file for each tenant. Its rows hold their ids.
	Added map[string]*Written
	// Deletes has, for each data file that loses rows, the file that lists all its deleted ones, or nil if none is left.
	Deletes map[*File]*Written
}

// CanEdit reports whether a table's files are so plain that an Edit can describe them.
func (db *DB) CanEdit(t *Table) bool {
	return db.kind != sqliteFile && t.ID != Planned && db.CanRegister(t) && !slices.ContainsFunc(t.Columns, func(c Column) bool {
		name := strings.ToLower(c.Name)
		return c.Type.OID.Elem() != 0 || c.Type.OID == types.Interval || name == "filename" || name == "file_row_number"
	})
}

// Edit adds an edit, unless a file has changed since it was made.
func (s *Script) Edit(ctx context.Context, edit *Edit) (ok bool, err error) {
	if ok, err := s.editDeletes(ctx, edit); !ok || len(edit.Added) == 0 {
		return ok, err
	}
	table := edit.Table
	s.Note("inserted_into_table", table)
	var partition, rows, bytes int64
	if table.Tenant >= 0 {
		if partition, err = s.db.PartitionID(ctx, table); err != nil {
			return false, err
		}
	}
	for tenant, written := range edit.Added {
		file := Placed{Written: written, Fields: table.Fields(), Partition: partition}
		if partition != 0 {
			file.Keys = []types.Value{tenant}
		}
		s.AddFile(table, file)
		rows, bytes = rows+file.Rows, bytes+file.Bytes
	}
	s.add("UPDATE %s.ducklake_table_stats SET record_count = record_count + %d, file_size_bytes = file_size_bytes + %d WHERE table_id = %d", rows, bytes, table.ID)
	return true, s.widenBounds(ctx, edit)
}

func (s *Script) editDeletes(ctx context.Context, edit *Edit) (ok bool, err error) {
	var ids []int64
	for file := range edit.Deletes {
		ids = append(ids, file.ID)
	}
	files, err := s.db.Files(ctx, edit.Table, ids...)
	if err != nil {
		return false, err
	}
	s.Note("deleted_from_table", edit.Table)
	for file, deletes := range edit.Deletes {
		if file.Inlined || !slices.ContainsFunc(files, func(now *File) bool { return now.ID == file.ID && file.Unchanged(now) }) {
			return false, nil
		}
		end := "UPDATE %s.ducklake_%s SET end_snapshot = %d WHERE table_id = %d AND data_file_id = %d AND end_snapshot IS NULL"
		if s.add(end, "delete_file", s.snapshot, edit.Table.ID, file.ID); deletes == nil {
			s.add(end, "data_file", s.snapshot, edit.Table.ID, file.ID)
		} else {
			s.addDeletes(edit.Table, file.ID, deletes, 0)
		}
	}
	return true, nil
}

// widenBounds makes the table's statistics cover the added files'.
func (s *Script) widenBounds(ctx context.Context, edit *Edit) error {
	stats, err := s.db.query(ctx, "SELECT column_id, min_value, max_value FROM $meta.ducklake_table_column_stats WHERE table_id = $table", args{"table": edit.Table.ID})
	if err != nil {
		return err
	}
	for _, old := range stats {
		c, alive := edit.Table.column(number(old[0]))
		if !alive {
			continue
		}
		var bounds [][]types.Value
		if old[1] != nil || old[2] != nil {
			bounds = append(bounds, old[1:])
		}
		var nulls, nan bool
		for file := range maps.Values(edit.Added) {
			name := ducksql.Ident(c.Name)
			if nulls, nan = nulls || file.count(name, "null_count") != int64(0), nan || file.hasNaN(name) == true; file.values(name) != int64(0) {
				bounds = append(bounds, []types.Value{file.stat(name, "min"), file.stat(name, "max")})
			}
		}
		low, high, err := s.db.widest(ctx, Field{Stored: c.Stored}, bounds)
		if err != nil {
			return err
		}
		s.add("UPDATE %s.ducklake_table_column_stats SET contains_null = contains_null OR %t, contains_nan = contains_nan OR %t, min_value = %s, max_value = %s "+
			"WHERE table_id = %d AND column_id = %d", nulls, nan, constant(low), constant(high), edit.Table.ID, c.ID)
	}
	return nil
}

// widest returns the bounds that cover pairs of them. One that some pair lacks is unknown.
func (db *DB) widest(ctx context.Context, f Field, bounds [][]types.Value) (low, high types.Value, err error) {
	if len(bounds) == 0 {
		return nil, nil, nil
	}
	from, release := db.Engine.Feed([]types.Type{types.Of(types.Text), types.Of(types.Text)}, func() types.RowReader { return types.SliceReader(bounds) })
	defer release()
	key := func(column string) string { // DuckLake compares the bounds of these as text
		if f.Stored == "JSON" || f.Stored == "BLOB" {
			return column
		}
		return fmt.Sprintf("TRY_CAST(%s AS %s)", column, f.Stored)
	}
	rows, err := db.Rows(ctx, fmt.Sprintf("SELECT if(count(%s) = count(*), arg_min(c0, %[1]s), NULL), if(count(%s) = count(*), arg_max(c1, %[2]s), NULL) FROM %s", key("c0"), key("c1"), from))
	if err != nil {
		return nil, nil, err
	}
	return rows[0][0], rows[0][1], nil
}
