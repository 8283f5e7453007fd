SELECT s.snapshot_id, $micros, c.commit_extra_info, c.changes_made, c.author, c.commit_message
FROM $meta.ducklake_snapshot s
JOIN $meta.ducklake_snapshot_changes c USING (snapshot_id)
WHERE s.snapshot_id <= $present
ORDER BY s.snapshot_id
