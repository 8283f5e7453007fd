package meta

import (
	"context"
	"fmt"
)

// catalogIndexes are those that DuckLake lacks. Without them, each read of a table goes through every table's files and statistics.
var catalogIndexes = map[string]string{
	"ducklake_data_file":            "table_id, begin_snapshot",
	"ducklake_delete_file":          "table_id",
	"ducklake_file_column_stats":    "table_id, column_id",
	"ducklake_file_partition_value": "table_id",
}

// AddIndexes gives a Postgres catalog those that it does not have yet. Other writers wait while one is built, and are otherwise unaffected.
func (db *DB) AddIndexes(ctx context.Context) error {
	if db.pool == nil {
		return nil
	}
	for table, columns := range catalogIndexes {
		name, exists := "lakegate_"+table, false
		if err := db.pool.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", db.tables+"."+name).Scan(&exists); err != nil {
			return err
		}
		if exists {
			continue
		}
		create := fmt.Sprintf("SET LOCAL lock_timeout = '1s'; CREATE INDEX IF NOT EXISTS %s ON %s.%s (%s)", name, db.tables, table, columns)
		if _, err := db.pool.Exec(ctx, create); err != nil {
			return err
		}
	}
	return nil
}
