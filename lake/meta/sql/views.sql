SELECT view_id, schema_id, view_name, sql
FROM $meta.ducklake_view
WHERE begin_snapshot <= $snapshot AND (end_snapshot IS NULL OR end_snapshot > $snapshot)
ORDER BY view_id
