SELECT schema_id, schema_name, path, CAST(CAST(path_is_relative AS INTEGER) AS BIGINT), begin_snapshot
FROM $meta.ducklake_schema
WHERE begin_snapshot <= $snapshot AND (end_snapshot IS NULL OR end_snapshot > $snapshot)
ORDER BY schema_id
