-- Every name that any table has had.
SELECT t.table_id, s.schema_name, t.table_name, t.begin_snapshot, t.end_snapshot
FROM $meta.ducklake_table t
JOIN $meta.ducklake_schema s USING (schema_id)
ORDER BY t.table_id, t.begin_snapshot
