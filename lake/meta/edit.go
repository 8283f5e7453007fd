package meta

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/types"
)

// Edit is a change of a table's files that the gateway has written itself, and enters in the catalog by DuckLake's specification.
type Edit struct {
	Table *Table
	// Added hold their rows' ids.
	Added []Written
	// Deletes has, for each data file that loses rows, the file that lists all its deleted ones, or nil if none is left.
	Deletes map[File]*Written
}

// Written is a new Parquet file in a table's folder.
type Written struct {
	Path, Tenant        string
	Rows, Bytes, Footer int64
	// stats has DuckDB's statistics by quoted column name.
	stats map[string]map[string]string
}

// NewWritten reads a row of COPY's RETURN_STATS.
func NewWritten(row []types.Value, tenant string) Written {
	w := Written{Path: text(row[0]), Tenant: tenant, Rows: number(row[1]), Bytes: number(row[2]), Footer: number(row[3]), stats: map[string]map[string]string{}}
	eachEntry(row[4], func(column string, stats types.Value) {
		w.stats[column] = map[string]string{}
		eachEntry(stats, func(name string, value types.Value) { w.stats[column][name] = text(value) })
	})
	return w
}

func eachEntry(m types.Value, visit func(key string, value types.Value)) {
	entries, _ := m.([]types.Value)
	for _, entry := range entries {
		visit(text(entry.([]types.Value)[0]), entry.([]types.Value)[1])
	}
}

// stat is one of a column's statistics as SQL.
func (w Written) stat(c Column, name string) string {
	if value, known := w.stats[ducksql.Ident(c.Name)][name]; known {
		return ducksql.String(value)
	}
	return "NULL"
}

func (w Written) count(c Column, name string) int64 {
	n, _ := strconv.ParseInt(w.stats[ducksql.Ident(c.Name)][name], 10, 64)
	return n
}

func (w Written) values(c Column) int64 { return w.Rows - w.count(c, "null_count") }

// CanEdit reports whether a table's files are so plain that an Edit can describe them.
func (db *DB) CanEdit(t *Table) bool {
	return db.kind != sqliteFile && t.ID != Planned && db.CanRegister(t) && !slices.ContainsFunc(t.Columns, func(c Column) bool {
		name := strings.ToLower(c.Name)
		return c.Type.OID.Elem() != 0 || c.Type.OID == types.Interval || name == "filename" || name == "file_row_number"
	})
}

// EditSQL returns the statements that make edits the snapshot after head, or fail if there is one.
// It returns none if a file has changed since its edit was made.
func (db *DB) EditSQL(ctx context.Context, head *Snapshot, info *Info, edits []*Edit) ([]string, error) {
	rows, err := db.query(ctx, "SELECT next_file_id FROM $meta.ducklake_snapshot WHERE snapshot_id = $head", args{"head": head.ID})
	if len(rows) == 0 {
		return nil, err
	}
	s := &script{db: db, snapshot: head.ID + 1, nextFile: number(rows[0][0])}
	var changes []string
	for _, edit := range edits {
		if ok, err := s.edit(ctx, edit); !ok {
			return nil, err
		}
		if changes = append(changes, fmt.Sprint("deleted_from_table:", edit.Table.ID)); len(edit.Added) > 0 {
			changes = append(changes, fmt.Sprint("inserted_into_table:", edit.Table.ID))
		}
	}
	extra, err := info.encode()
	body := s.statements
	s.statements = nil
	// Caches of statistics go by next_file_id, so it moves even if no file is added.
	s.add("INSERT INTO %s.ducklake_snapshot (snapshot_id, snapshot_time, schema_version, next_catalog_id, next_file_id) "+
		"SELECT %d, now(), schema_version, next_catalog_id, %d FROM %[1]s.ducklake_snapshot WHERE snapshot_id = %[4]d", s.snapshot, s.nextFile+1, head.ID)
	s.insert("snapshot_changes (snapshot_id, changes_made, author, commit_message, commit_extra_info)",
		s.snapshot, ducksql.String(strings.Join(changes, ",")), ducksql.String(commitAuthor), ducksql.String(commitMessage), extra)
	return append(s.statements, body...), err
}

// script collects statements for DuckLake's tables, in SQL that Postgres and DuckDB both take.
type script struct {
	db                 *DB
	snapshot, nextFile int64
	statements         []string
}

// add puts the schema of DuckLake's tables ahead of the arguments.
func (s *script) add(format string, values ...any) {
	s.statements = append(s.statements, fmt.Sprintf(format, append([]any{s.db.tables}, values...)...))
}

func (s *script) insert(into string, values ...any) {
	spelled := make([]string, len(values))
	for i, value := range values {
		spelled[i] = fmt.Sprint(value)
	}
	s.add("INSERT INTO %s.ducklake_%s VALUES (%s)", into, strings.Join(spelled, ", "))
}

func (s *script) edit(ctx context.Context, edit *Edit) (ok bool, err error) {
	table := edit.Table
	files, err := s.db.Files(ctx, table)
	if err != nil {
		return false, err
	}
	for file, deletes := range edit.Deletes {
		if !slices.ContainsFunc(files, func(now File) bool { return now.ID == file.ID && now.Deletes == file.Deletes }) {
			return false, nil
		}
		end := "UPDATE %s.ducklake_%s SET end_snapshot = %d WHERE table_id = %d AND data_file_id = %d AND end_snapshot IS NULL"
		if s.add(end, "delete_file", s.snapshot, table.ID, file.ID); deletes == nil {
			s.add(end, "data_file", s.snapshot, table.ID, file.ID)
			continue
		}
		s.insert("delete_file (delete_file_id, table_id, begin_snapshot, data_file_id, path, path_is_relative, format, delete_count, file_size_bytes, footer_size)",
			s.nextFile, table.ID, s.snapshot, file.ID, relative(table, deletes), true, "'parquet'", deletes.Rows, deletes.Bytes, deletes.Footer)
		s.nextFile++
	}
	for _, file := range edit.Added {
		s.addFile(table, file)
	}
	if len(edit.Added) > 0 {
		err = s.widenBounds(ctx, edit)
	}
	return err == nil, err
}

func relative(table *Table, file *Written) string {
	return ducksql.String(strings.TrimPrefix(file.Path, table.Dir))
}

func (s *script) addFile(table *Table, file Written) {
	id := s.nextFile
	s.nextFile++
	partition := "NULL"
	if len(table.Partition) > 0 {
		partition = fmt.Sprintf("(SELECT partition_id FROM %s.ducklake_partition_info WHERE table_id = %d AND end_snapshot IS NULL)", s.db.tables, table.ID)
		s.insert("file_partition_value (data_file_id, table_id, partition_key_index, partition_value)", id, table.ID, 0, ducksql.String(file.Tenant))
	}
	s.insert("data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative, file_format, record_count, file_size_bytes, footer_size, partition_id)",
		id, table.ID, s.snapshot, relative(table, &file), true, "'parquet'", file.Rows, file.Bytes, file.Footer, partition)
	s.add("UPDATE %s.ducklake_table_stats SET record_count = record_count + %d, file_size_bytes = file_size_bytes + %d WHERE table_id = %d", file.Rows, file.Bytes, table.ID)
	for _, c := range table.Columns {
		nulls, nan := file.count(c, "null_count"), "CAST("+file.stat(c, "has_nan")+" AS BOOLEAN)"
		s.insert("file_column_stats (data_file_id, table_id, column_id, column_size_bytes, value_count, null_count, min_value, max_value, contains_nan)",
			id, table.ID, c.ID, file.count(c, "column_size_bytes"), file.values(c), nulls, file.stat(c, "min"), file.stat(c, "max"), nan)
		s.add("UPDATE %s.ducklake_table_column_stats SET contains_null = contains_null OR %t, contains_nan = contains_nan OR %s WHERE table_id = %d AND column_id = %d",
			nulls > 0, nan, table.ID, c.ID)
	}
}

// widenBounds makes the table's bounds cover the added files'. One that some values lack becomes unknown.
func (s *script) widenBounds(ctx context.Context, edit *Edit) error {
	stats, err := s.db.query(ctx, "SELECT column_id, min_value, max_value FROM $meta.ducklake_table_column_stats WHERE table_id = $table", args{"table": edit.Table.ID})
	if err != nil {
		return err
	}
	for _, old := range stats {
		c, alive := edit.Table.column(number(old[0]))
		var bounds []string
		if old[1] != nil || old[2] != nil {
			bounds = append(bounds, "("+textLiteral(old[1])+", "+textLiteral(old[2])+")")
		}
		for _, file := range edit.Added {
			if file.values(c) > 0 {
				bounds = append(bounds, "("+file.stat(c, "min")+", "+file.stat(c, "max")+")")
			}
		}
		if !alive || len(bounds) == 0 {
			continue
		}
		widest, err := s.db.Rows(ctx, fmt.Sprintf(
			"SELECT if(count(low) = count(*), arg_min(low, %s), NULL), if(count(high) = count(*), arg_max(high, %s), NULL) FROM (VALUES %s) AS bounds(low, high)",
			ducksql.Cast("low", c.Type), ducksql.Cast("high", c.Type), strings.Join(bounds, ", ")))
		if err != nil {
			return err
		}
		s.add("UPDATE %s.ducklake_table_column_stats SET min_value = %s, max_value = %s WHERE table_id = %d AND column_id = %d",
			textLiteral(widest[0][0]), textLiteral(widest[0][1]), edit.Table.ID, c.ID)
	}
	return nil
}

func textLiteral(v types.Value) string { return ducksql.Literal(v, types.Of(types.Text)) }

// Transact runs statements on DuckLake's tables, all or none.
func (db *DB) Transact(ctx context.Context, statements []string) error {
	if db.pool == nil {
		return db.ExecAtomically(ctx, statements...)
	}
	return pgx.BeginTxFunc(ctx, db.pool, pgx.TxOptions{BeginQuery: "BEGIN; SET LOCAL standard_conforming_strings = on"}, func(tx pgx.Tx) error {
		_, err := tx.Conn().PgConn().Exec(ctx, strings.Join(statements, ";\n")).ReadAll()
		return err
	})
}
