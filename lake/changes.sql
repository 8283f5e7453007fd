-- Each version of a row lasts until the row's next event. Those from before the range have the snapshot -1.
WITH events AS (
    SELECT rowid, snapshot, bool_or(stores) AS stores
    FROM (SELECT rowid, snapshot, true AS stores FROM $versions UNION ALL SELECT rowid, snapshot, false FROM $removals)
    WHERE rowid IN (SELECT rowid FROM $removals)
    GROUP BY rowid, snapshot
), steps AS MATERIALIZED (
    SELECT rowid, snapshot, stores, lag(snapshot) OVER life AS since, lag(stores, 1, false) OVER life AS existed
    FROM events
    WINDOW life AS (PARTITION BY rowid ORDER BY snapshot)
)
SELECT s.snapshot AS $snapshot, t.rowid AS rowid, if(s.stores, 'update_preimage', 'delete') AS $kind $columns
FROM steps s JOIN $versions t ON t.rowid = s.rowid AND t.snapshot = s.since
WHERE s.existed
UNION ALL
SELECT t.snapshot, t.rowid, if(s.existed, 'update_postimage', 'insert') $columns
FROM $versions t LEFT JOIN steps s ON s.rowid = t.rowid AND s.snapshot = t.snapshot
WHERE t.snapshot >= 0
