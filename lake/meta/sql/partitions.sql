SELECT p.table_id, c.column_id, c.transform
FROM $meta.ducklake_partition_info p
JOIN $meta.ducklake_partition_column c ON c.partition_id = p.partition_id AND c.table_id = p.table_id
WHERE p.begin_snapshot <= $snapshot AND (p.end_snapshot IS NULL OR p.end_snapshot > $snapshot)
ORDER BY p.table_id, c.partition_key_index
