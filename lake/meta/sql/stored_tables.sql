-- The last form of each table, with the last snapshot that has it if it was dropped.
SELECT t.table_id, s.path, CAST(CAST(s.path_is_relative AS INTEGER) AS BIGINT), t.path, CAST(CAST(t.path_is_relative AS INTEGER) AS BIGINT),
       CASE WHEN t.end_snapshot IS NOT NULL THEN (SELECT max(snapshot_id) FROM $meta.ducklake_snapshot WHERE snapshot_id < t.end_snapshot) END, t.schema_id
FROM (SELECT *, row_number() OVER (PARTITION BY table_id ORDER BY end_snapshot DESC NULLS FIRST) AS age FROM $meta.ducklake_table) t
JOIN $meta.ducklake_schema s ON s.schema_id = t.schema_id
WHERE t.age = 1
ORDER BY t.table_id
