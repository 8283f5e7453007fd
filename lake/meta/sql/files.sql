-- A table's present files. DuckLake compacts together only files with one schema version and one partition.
SELECT f.data_file_id, f.path, CAST(CASE WHEN f.path_is_relative THEN 1 ELSE 0 END AS BIGINT),
       f.file_size_bytes, f.record_count, d.delete_count, f.row_id_start, f.partition_id, v.keys,
       (SELECT max(schema_version) FROM $meta.ducklake_schema_versions WHERE table_id = $table AND begin_snapshot <= f.begin_snapshot),
       (SELECT min(partition_id) FROM $meta.ducklake_partition_column
        WHERE table_id = $table AND partition_id = f.partition_id AND column_id = $column AND transform = 'identity'),
       d.path, CAST(CASE WHEN d.path_is_relative THEN 1 ELSE 0 END AS BIGINT)
FROM $meta.ducklake_data_file f
LEFT JOIN $meta.ducklake_delete_file d ON d.data_file_id = f.data_file_id AND d.table_id = $table AND d.end_snapshot IS NULL
LEFT JOIN (
    SELECT data_file_id, string_agg(coalesce(length(partition_value) || ':' || partition_value, '-'), ',' ORDER BY partition_key_index) AS keys
    FROM $meta.ducklake_file_partition_value
    WHERE table_id = $table
    GROUP BY 1
) v ON v.data_file_id = f.data_file_id
WHERE f.table_id = $table AND f.end_snapshot IS NULL
ORDER BY f.data_file_id
