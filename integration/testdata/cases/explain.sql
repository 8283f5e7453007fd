-- Plans differ from PostgreSQL's, so only errors and effects are compared.
CREATE TABLE items (id int PRIMARY KEY, tags text[], doc jsonb);
EXPLAIN SELECT missing FROM items;
EXPLAIN (SIDEWAYS) SELECT 1;
EXPLAIN (FORMAT poem) SELECT 1;
EXPLAIN (COSTS maybe) SELECT 1;
EXPLAIN (TIMING) SELECT 1;
EXPLAIN (WAL) SELECT 1;
EXPLAIN EXECUTE missing;
EXPLAIN ANALYZE SELECT 1 / (n - 1) FROM generate_series(1, 2) n;
BEGIN READ ONLY;
EXPLAIN ANALYZE DELETE FROM items;
ROLLBACK;
EXPLAIN (COSTS off) SELECT 1;
EXPLAIN (ANALYZE, COSTS off, TIMING off, SUMMARY off) SELECT 1;
-- refused
EXPLAIN (FORMAT xml) SELECT 1;
-- refused
EXPLAIN (GENERIC_PLAN) SELECT 1;

-- Every kind of expression and relation can be described.
-- gateway only
EXPLAIN VERBOSE SELECT DISTINCT ON (id) tags[1], tags[1:id], -id, (ROW(id, 2)).f1, i, id IS DISTINCT FROM 2, greatest(id, 1), nullif(id + 1, 2),
  CASE id + 1 WHEN 1 THEN 'a' END, 'x' LIKE ANY (tags), ARRAY(SELECT id FROM items ORDER BY 1), EXISTS (TABLE items), (id, 1) < ALL (SELECT 1, 2),
  unnest(tags), sum(id) FILTER (WHERE id > 0) OVER (ORDER BY id NULLS FIRST ROWS 1 PRECEDING), 1e60::float8, 'pg_class'::regclass
  FROM items i FULL JOIN (VALUES (1), (2)) v (n) ON n = id, unnest(tags) WITH ORDINALITY u OFFSET 1;
-- gateway only
EXPLAIN (VERBOSE, FORMAT json) SELECT grouping(id), count(DISTINCT id), string_agg('a', '' ORDER BY id), percentile_disc(0.5) WITHIN GROUP (ORDER BY id)
  FROM items GROUP BY ROLLUP (id) EXCEPT ALL SELECT 1, 2, '', 3 ORDER BY 1 FETCH FIRST 2 ROWS WITH TIES;
-- gateway only
EXPLAIN VERBOSE WITH gone AS (DELETE FROM items RETURNING id), unread AS (UPDATE items SET doc = '1') INSERT INTO items TABLE gone ON CONFLICT DO NOTHING;
-- gateway only
EXPLAIN VERBOSE MERGE INTO items USING (SELECT 1 AS n) s ON n = id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (n) RETURNING *;
-- gateway only
EXPLAIN DECLARE c CURSOR FOR SELECT * FROM items, pg_settings FOR UPDATE OF items;
-- gateway only
EXPLAIN CREATE TABLE other AS TABLE items;
TABLE other;
