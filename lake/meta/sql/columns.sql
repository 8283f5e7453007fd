-- Every form that a column of a live table has had.
SELECT table_id, column_id, column_name, column_type, begin_snapshot, end_snapshot, parent_column,
       CAST(CAST(nulls_allowed AS INTEGER) AS BIGINT), default_value, default_value_type, initial_default
FROM $meta.ducklake_column
WHERE begin_snapshot <= $snapshot AND table_id IN (
    SELECT table_id FROM $meta.ducklake_table
    WHERE begin_snapshot <= $snapshot AND (end_snapshot IS NULL OR end_snapshot > $snapshot))
ORDER BY table_id, column_order, begin_snapshot
