-- A table's rows and bytes by tenant. Equal bounds are not enough to call a file one tenant's:
-- outside a partition, a merge can mix it with others, and that changes past snapshots too.
SELECT CAST(mixed AS BIGINT), CASE WHEN mixed = 0 THEN min_value END,
       CAST(sum(record_count) AS BIGINT), CAST(sum(file_size_bytes) AS BIGINT)
FROM (
    SELECT f.record_count, f.file_size_bytes, s.min_value,
           CASE WHEN f.partition_id IN (
                    SELECT partition_id FROM $meta.ducklake_partition_column
                    WHERE table_id = $table AND column_id = $column AND transform = 'identity')
                AND (s.min_value = s.max_value AND s.null_count = 0 OR s.null_count = f.record_count)
                THEN 0 ELSE 1 END AS mixed
    FROM $meta.ducklake_data_file f
    LEFT JOIN $meta.ducklake_file_column_stats s
        ON s.data_file_id = f.data_file_id AND s.table_id = $table AND s.column_id = $column
    WHERE f.table_id = $table AND f.begin_snapshot <= $snapshot AND (f.end_snapshot IS NULL OR f.end_snapshot > $snapshot)
) files
GROUP BY 1, 2
