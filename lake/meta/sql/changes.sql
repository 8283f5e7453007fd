SELECT s.snapshot_id, s.schema_version, c.changes_made, c.commit_extra_info
FROM $meta.ducklake_snapshot s
LEFT JOIN (SELECT * FROM $meta.ducklake_snapshot_changes WHERE snapshot_id BETWEEN $first AND $last) c USING (snapshot_id)
WHERE s.snapshot_id BETWEEN $first AND $last
ORDER BY s.snapshot_id
