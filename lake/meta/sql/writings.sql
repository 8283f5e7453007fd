SELECT snapshot_id, changes_made,
  CAST(CASE WHEN commit_extra_info LIKE '%"lakegate_commit":%' THEN 1 ELSE 0 END AS BIGINT),
  CAST(CASE WHEN commit_extra_info LIKE '%"moves":true%' THEN 1 ELSE 0 END AS BIGINT)
FROM $meta.ducklake_snapshot_changes
WHERE changes_made || ',' LIKE '%:$table,%'
