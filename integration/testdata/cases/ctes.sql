\i shop

WITH paid AS (SELECT * FROM orders WHERE status = 'paid') SELECT count(*), sum(total) FROM paid;
WITH a AS (SELECT id FROM customers), b AS (SELECT id * 2 AS id FROM a) SELECT * FROM a JOIN b USING (id);
WITH a (x) AS (SELECT id, name FROM customers) SELECT * FROM a;
WITH a AS MATERIALIZED (SELECT id FROM customers) SELECT * FROM a x, a y WHERE x.id = y.id + 4;
WITH a AS NOT MATERIALIZED (VALUES (1), (2)) TABLE a;
WITH unused AS (SELECT 1 / quantity FROM items) SELECT 1;
WITH once AS (SELECT random() AS r) SELECT x.r = y.r FROM once x, once y;
WITH a AS (SELECT 1 AS x) SELECT * FROM a UNION ALL SELECT x + 1 FROM a;
SELECT id, (WITH mine AS (SELECT total FROM orders WHERE customer = c.id) SELECT max(total) FROM mine) FROM customers c;

-- A CTE hides a table, but not from itself or from a qualified name.
WITH orders AS (SELECT id FROM orders WHERE rush) SELECT * FROM orders;
WITH orders AS (SELECT 1) SELECT count(*) FROM public.orders;
WITH a AS (SELECT 1 AS x) SELECT * FROM (WITH a AS (SELECT x + 1 AS x FROM a) SELECT * FROM a) s, a;
WITH "A" AS (SELECT 1), a AS (SELECT 2) SELECT * FROM "A", a;

-- Recursion.
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT sum(i) FROM n;
WITH RECURSIVE n (i) AS (VALUES (0) UNION SELECT (i + 3) % 7 FROM n) SELECT * FROM n;
WITH RECURSIVE fib (a, b) AS (SELECT 0::bigint, 1::bigint UNION ALL SELECT b, a + b FROM fib WHERE b < 1e15) SELECT max(b) FROM fib;
WITH RECURSIVE chain AS (
  SELECT id, 0 AS depth, ARRAY[id] AS path, name FROM customers WHERE referrer IS NULL
  UNION ALL
  SELECT c.id, depth + 1, path || c.id, chain.name || '/' || c.name FROM chain JOIN customers c ON c.referrer = chain.id)
SELECT * FROM chain ORDER BY path;
WITH RECURSIVE s (t) AS (SELECT 'a' UNION ALL SELECT t || 'b' FROM s WHERE length(t) < 4) SELECT * FROM s;
WITH RECURSIVE days (d) AS (SELECT date '2024-02-27' UNION ALL SELECT d + 1 FROM days WHERE d < '2024-03-02') SELECT * FROM days;
WITH RECURSIVE halves (x) AS (SELECT 1.0 UNION ALL SELECT x * 0.5 FROM halves WHERE x > 0.01) SELECT * FROM halves;
WITH RECURSIVE growth (x) AS (SELECT 1.0 UNION ALL SELECT x * 10 FROM growth WHERE x < 100000) SELECT * FROM growth;
WITH RECURSIVE n (i) AS (SELECT id FROM nothing UNION ALL SELECT i + 1 FROM n) SELECT * FROM n;
WITH RECURSIVE plain AS (SELECT 1 UNION ALL SELECT 2) SELECT * FROM plain;
WITH RECURSIVE a AS (SELECT * FROM b), b AS (SELECT 1 AS x) SELECT * FROM a;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3), m (j) AS (SELECT i FROM n UNION ALL SELECT j * 10 FROM m WHERE j < 100) SELECT * FROM m;

-- Mistakes.
WITH a AS (SELECT 1), a AS (SELECT 2) SELECT 1;
WITH a (x, y) AS (SELECT 1) SELECT 1;
WITH a AS (SELECT * FROM b), b AS (SELECT 1) SELECT 1;
WITH n AS (SELECT 1 UNION ALL SELECT * FROM n) SELECT 1;
WITH RECURSIVE n AS (SELECT * FROM n) SELECT 1;
WITH RECURSIVE n (i) AS (SELECT i FROM n UNION ALL SELECT 1) SELECT 1;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT a.i FROM n a, n b) SELECT 1;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT max(i) FROM n) SELECT 1;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 0.5 FROM n WHERE i < 3) SELECT * FROM n;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i * 1000 FROM n) SELECT count(*) FROM n WHERE i > 0;

-- refused
WITH RECURSIVE r (j) AS (SELECT '1'::jsonb UNION SELECT '1.0'::jsonb FROM r) SELECT count(*) FROM r;
