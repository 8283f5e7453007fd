CREATE TABLE edge (a int, b int, label text);
INSERT INTO edge VALUES (1, 2, 'p'), (1, 3, 'q'), (2, 4, 'r'), (4, 1, NULL);

-- SEARCH and CYCLE
WITH RECURSIVE w(a, b) AS (SELECT a, b FROM edge WHERE a = 1 UNION ALL SELECT e.a, e.b FROM edge e JOIN w ON e.a = w.b AND e.b > 1)
  SEARCH DEPTH FIRST BY a, b SET seq SELECT * FROM w ORDER BY seq;
WITH RECURSIVE w AS (SELECT * FROM edge WHERE a = 1 UNION SELECT e.* FROM edge e, w WHERE e.a = w.b AND e.b > 1)
  SEARCH BREADTH FIRST BY b SET seq SELECT * FROM w ORDER BY seq;
WITH RECURSIVE w AS (SELECT * FROM edge UNION ALL SELECT e.* FROM edge e, w WHERE e.a = w.b) CYCLE a, label SET looped USING path SELECT * FROM w;
WITH RECURSIVE w(n) AS (SELECT 1 UNION ALL SELECT * FROM w) SEARCH DEPTH FIRST BY n SET seq CYCLE n SET mark TO 'yes' DEFAULT 'no' USING path TABLE w;
WITH RECURSIVE w(n) AS (SELECT 0.5 UNION ALL SELECT (n + 1) % 3 FROM w WHERE NOT seen) CYCLE n SET seen USING path SELECT n, seen FROM w;
WITH RECURSIVE w(n) AS (SELECT 1 UNION ALL SELECT n FROM w) CYCLE m SET seen USING path TABLE w;
WITH RECURSIVE w(n) AS (SELECT 1 UNION ALL SELECT n FROM w) CYCLE n, n SET seen USING path TABLE w;
WITH RECURSIVE w(n) AS (SELECT 1 UNION ALL SELECT n FROM w) SEARCH DEPTH FIRST BY m SET seq TABLE w;
WITH w(n) AS (SELECT 1) CYCLE n SET seen USING path TABLE w;

-- Subqueries in the condition of an outer join
SELECT x.a, x.b, y.a, y.b FROM edge x FULL JOIN edge y ON x.b = y.a AND y.b > (SELECT min(b) FROM edge);
SELECT x.b, y.b FROM edge x FULL JOIN edge y ON x.b = y.a AND EXISTS (SELECT FROM edge z WHERE z.a = y.b) AND x.a IN (SELECT b FROM edge);
SELECT x.b, y.b FROM edge x RIGHT JOIN edge y ON x.b = (SELECT max(z.a) FROM edge z WHERE z.b = y.b);

-- LIMIT by an outer column
SELECT n, ARRAY(SELECT b FROM edge ORDER BY b DESC LIMIT n) FROM unnest('{0,2,NULL,9}'::int[]) n;
SELECT n, b FROM generate_series(0, 2) n, LATERAL (SELECT b FROM edge ORDER BY a, b LIMIT 2 OFFSET n) e;
SELECT n, (SELECT count(*) FROM (SELECT FROM edge OFFSET n) e) FROM generate_series(3, 5) n;
SELECT (SELECT b FROM edge LIMIT n) FROM generate_series(-1, 0) n;

-- BETWEEN of rows
SELECT a, b, (a, b) BETWEEN (1, 3) AND (2, 4), (a, label) NOT BETWEEN SYMMETRIC (4, 'a') AND (1, 'q') FROM edge;

-- TABLESAMPLE
CREATE TABLE many AS SELECT generate_series(1, 10000) n;
SELECT count(*) FROM many TABLESAMPLE SYSTEM (100);
SELECT count(*) FROM many m TABLESAMPLE BERNOULLI (0) WHERE m.n > 0;
SELECT count(*) BETWEEN 2000 AND 3000 FROM many TABLESAMPLE BERNOULLI (25);
SELECT count(*) BETWEEN 2000 AND 3000 FROM many TABLESAMPLE BERNOULLI (25) REPEATABLE (1);
SELECT n FROM many TABLESAMPLE BERNOULLI (10) REPEATABLE (7) EXCEPT SELECT n FROM many TABLESAMPLE BERNOULLI (10) REPEATABLE (7);
SELECT count(*) BETWEEN 50 AND 170 FROM many x TABLESAMPLE BERNOULLI (10) REPEATABLE (7) JOIN many y TABLESAMPLE BERNOULLI (10) REPEATABLE (8) USING (n);
SELECT count(*) FROM many TABLESAMPLE SYSTEM (101);
SELECT count(*) FROM many TABLESAMPLE SYSTEM (1) REPEATABLE (NULL);
SELECT count(*) FROM many TABLESAMPLE other (1);

-- Hypothetical rows
SELECT rank(2) WITHIN GROUP (ORDER BY a), dense_rank(3) WITHIN GROUP (ORDER BY a), percent_rank(2) WITHIN GROUP (ORDER BY a DESC),
  cume_dist(1, 'p') WITHIN GROUP (ORDER BY a, label) FROM edge;
SELECT a, rank('q') WITHIN GROUP (ORDER BY label NULLS FIRST) FILTER (WHERE b <> 2), rank(NULL) WITHIN GROUP (ORDER BY label) FROM edge GROUP BY a;
SELECT rank(1) WITHIN GROUP (ORDER BY a), percent_rank(1) WITHIN GROUP (ORDER BY a), cume_dist(1) WITHIN GROUP (ORDER BY a) FROM edge WHERE false;

-- RANGE over times, intervals and floats that are not finite
CREATE TABLE ranged (id int, at time, span interval, f float8);
INSERT INTO ranged VALUES (1, '00:30', '1 day', '-inf'), (2, '01:00', '29 days', -1), (4, '23:30', '1 mon', 0), (8, '24:00', '30 days 1 hour', 'inf'),
  (16, NULL, NULL, NULL), (32, '12:00', '-1 mon 40 days', 'NaN');
SELECT id, sum(id) OVER (ORDER BY at RANGE BETWEEN '1 day 1 hour' PRECEDING AND '45 min' FOLLOWING), sum(id) OVER (ORDER BY at DESC RANGE '30 min' PRECEDING) FROM ranged;
SELECT id, sum(id) OVER (ORDER BY span RANGE BETWEEN '1 day' PRECEDING AND '1 mon -20 days' FOLLOWING) FROM ranged;
SELECT sum(id) OVER (ORDER BY span RANGE '-1 day' PRECEDING) FROM ranged;
SELECT id, sum(id) OVER (ORDER BY f RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM ranged;
SELECT id, sum(id) OVER (ORDER BY f DESC RANGE BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM ranged;
-- refused
SELECT id, sum(id) OVER (ORDER BY f RANGE BETWEEN 'inf' PRECEDING AND 'inf' FOLLOWING) FROM ranged;

-- COPY that leaves rows out
CREATE TABLE loaded (n int, note text DEFAULT 'none', day date);
COPY loaded (n) FROM STDIN WHERE n > 1 AND note = 'none';
1
2
\N
\.
COPY loaded FROM STDIN (FORMAT csv, ON_ERROR ignore, LOG_VERBOSITY verbose);
x,bad number,2020-01-01
5,good,2020-01-01
6,bad day,2020-13-01
\.
COPY loaded FROM STDIN (FORMAT csv, ON_ERROR ignore);
7,short
\.
TABLE loaded;

-- A small cursor moves back without SCROLL.
BEGIN;
DECLARE c CURSOR FOR SELECT b FROM edge ORDER BY b;
FETCH ALL FROM c;
FETCH BACKWARD 2 FROM c;
COMMIT;

-- WHERE CURRENT OF
BEGIN;
INSERT INTO edge VALUES (9, 9, 'new');
DECLARE c CURSOR FOR SELECT e.b FROM edge e JOIN loaded ON n = 5 ORDER BY b DESC FOR UPDATE OF e;
FETCH c;
UPDATE edge SET label = 'first' WHERE CURRENT OF c;
FETCH c;
UPDATE edge SET a = a + 10 WHERE CURRENT OF c RETURNING *;
UPDATE edge SET a = a + 10 WHERE CURRENT OF c RETURNING *;
MOVE c;
DELETE FROM edge WHERE CURRENT OF c;
DELETE FROM edge WHERE CURRENT OF c;
SAVEPOINT s;
DELETE FROM loaded WHERE CURRENT OF c;
ROLLBACK TO s;
FETCH ALL FROM c;
DELETE FROM edge WHERE CURRENT OF c;
ROLLBACK TO s;
DELETE FROM edge WHERE CURRENT OF missing;
ROLLBACK TO s;
COMMIT;
TABLE edge;

-- One row of VALUES may hold sets.
INSERT INTO loaded (n, note) VALUES (generate_series(20, 22), DEFAULT) RETURNING n, note;
INSERT INTO loaded (n) VALUES (generate_series(1, 2)), (3);

-- Settings that only tune
SET enable_seqscan = no;
SET work_mem = '0.5GB';
SET effective_cache_size = 1000;
SET random_page_cost = 1.10;
SET plan_cache_mode = force_custom_plan;
SELECT name, setting, unit, boot_val, current_setting(name) FROM pg_settings
  WHERE name IN ('enable_seqscan', 'work_mem', 'effective_cache_size', 'random_page_cost', 'plan_cache_mode', 'join_collapse_limit', 'jit_above_cost');
RESET work_mem;
SHOW work_mem;
SET work_mem = '1kB';
SET work_mem = '1 lb';
SET cursor_tuple_fraction = 2;

SELECT label FROM edge WHERE label IS NOT NULL ORDER BY label USING ~>~;

-- gateway only
EXPLAIN (VERBOSE) SELECT sum(id) OVER (ORDER BY span RANGE '1 day' PRECEDING) FROM ranged TABLESAMPLE BERNOULLI (50) REPEATABLE (1);
-- gateway only
EXPLAIN (VERBOSE) WITH RECURSIVE w(n) AS (SELECT 1 UNION ALL SELECT n FROM w) CYCLE n SET seen USING path TABLE w;
-- gateway only
EXPLAIN (VERBOSE) SELECT random(), (SELECT b FROM edge LIMIT e.a) FROM edge e ORDER BY a LIMIT 1;
