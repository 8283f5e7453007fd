-- Every name that a live table has had.
SELECT table_id, table_name, path, CAST(CAST(path_is_relative AS INTEGER) AS BIGINT), begin_snapshot, end_snapshot, schema_id
FROM $meta.ducklake_table
WHERE begin_snapshot <= $snapshot AND table_id IN (
    SELECT table_id FROM $meta.ducklake_table
    WHERE begin_snapshot <= $snapshot AND (end_snapshot IS NULL OR end_snapshot > $snapshot))
ORDER BY table_id, begin_snapshot
