-- As columns.sql, for one table, which need not be alive.
SELECT table_id, column_id, column_name, column_type, begin_snapshot, end_snapshot, parent_column,
       CAST(CAST(nulls_allowed AS INTEGER) AS BIGINT), default_value, default_value_type, initial_default
FROM $meta.ducklake_column
WHERE table_id = $table AND begin_snapshot <= $snapshot
ORDER BY column_order, begin_snapshot
