-- What runs for which rows, and in what order.
CREATE TABLE t (id int PRIMARY KEY, g int, n int, j jsonb);
INSERT INTO t VALUES (1, 1, 0, '[1,2]'), (2, 1, 5, '{"a":1}'), (3, 2, 5, '3'), (4, 2, 2147483647, NULL);
CREATE SEQUENCE s;

-- An overflow is not optimized away.
SELECT id FROM t WHERE n + 1 > 0;
SELECT 0 < n * 2 FROM t;
SELECT id FROM t WHERE n - 1 > 0;

-- A subquery in a branch that is not taken does not fail.
SELECT id, CASE WHEN n <> 0 THEN (SELECT 10 / n) END FROM t;
SELECT id, CASE WHEN n = 0 THEN -1 ELSE (SELECT sum(u.id / t.n) FROM t u) END FROM t;
SELECT id, CASE WHEN jsonb_typeof(j) = 'array' THEN (SELECT count(*) FROM jsonb_array_elements(j)) END FROM t;
SELECT id, CASE WHEN jsonb_typeof(j) = 'array' THEN EXISTS (SELECT FROM jsonb_array_elements(j) e WHERE e = '2') END FROM t;
SELECT id, CASE WHEN n <> 0 THEN CASE WHEN 10 / n > 1 THEN (SELECT 20 / n) END END FROM t;
SELECT CASE WHEN (SELECT count(*) FROM t) = 1 THEN (SELECT id FROM t) END;
SELECT id, coalesce(n, (SELECT id FROM t)) FROM t;
SELECT id, CASE WHEN n <> 5 THEN (SELECT u.id FROM t u WHERE u.n = t.n) END FROM t;
SELECT id, CASE WHEN n = 5 THEN (SELECT u.id FROM t u WHERE u.n = t.n) END FROM t;
SELECT id, CASE WHEN id > 1 THEN (SELECT u.j FROM t u WHERE u.id = t.id + 1) END FROM t;
SELECT g, CASE WHEN g > 1 THEN (SELECT 1 / (g - 1)) END FROM t GROUP BY g;

-- Nor does one in an output that nothing reads.
SELECT id FROM (SELECT id, (SELECT u.id FROM t u WHERE u.g = t.g) AS other FROM t) x;
SELECT other FROM (SELECT id, (SELECT u.id FROM t u WHERE u.g = t.g) AS other FROM t) x;
SELECT count(*) FROM (SELECT DISTINCT (SELECT max(u.id) FROM t u WHERE u.g = t.g) FROM t) x;
SELECT id FROM (SELECT id, (SELECT -t.id) AS k FROM t ORDER BY k LIMIT 1) x;

-- A volatile subquery runs for each row.
SELECT count(DISTINCT v) FROM (SELECT (SELECT nextval('s') + 0 * g) FROM t GROUP BY g, id) x(v);
SELECT count(DISTINCT (SELECT nextval('s') + 0 * g)) FROM t;
SELECT count(*) FROM (SELECT FROM t GROUP BY g, id HAVING (SELECT nextval('s') + 0 * g) > 0) x;
SELECT currval('s');
SELECT count(*) FROM t a JOIN t b ON (SELECT nextval('s') + 0 * a.g * b.g) > 0;
SELECT count(*) FROM t a LEFT JOIN t b ON (SELECT nextval('s') + 0 * a.g * b.g) > 0;
SELECT currval('s');
DELETE FROM t WHERE (SELECT nextval('s') + 0 * g) < 0;
SELECT currval('s');
MERGE INTO t USING (VALUES (1), (2)) v(id) ON t.id = v.id WHEN MATCHED AND (SELECT nextval('s') + 0 * g) < 0 THEN DELETE;
SELECT currval('s');
WITH changed AS (UPDATE t SET g = g RETURNING (SELECT nextval('s') + 0 * g) v) SELECT count(DISTINCT v) FROM changed;

-- Volatile outputs and sets come after the sort.
SELECT id, nextval('s') FROM t ORDER BY id DESC LIMIT 2;
SELECT id, nextval('s') FROM t ORDER BY -id;
SELECT currval('s');
SELECT DISTINCT ON (g) g, id, generate_series(1, 2) FROM t ORDER BY g, id DESC;
SELECT DISTINCT ON (k) k, generate_series(1, 2) k2 FROM generate_series(1, 2) k ORDER BY k LIMIT 3;
SELECT timestamp '2020-01-01' - (date '2019-01-01' + id)::timestamp AS gap FROM t ORDER BY gap;
SELECT DISTINCT jsonb_build_array(10 / g) AS v FROM t ORDER BY v;

-- Equal outputs are separate keys.
SELECT g AS a, g AS b, count(*) FROM t GROUP BY a, ROLLUP (b);
SELECT g + 1 AS a, g + 1 AS b FROM t GROUP BY GROUPING SETS ((1), (2));
SELECT g AS a, g AS b FROM t GROUP BY 1, 2;

-- A recursion with no end is read in part.
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r WHERE n % 3 = 0 LIMIT 3;
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n + 1 FROM r) SELECT sum(n) FROM (SELECT n FROM r LIMIT 4) x;
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT EXISTS (SELECT FROM r WHERE n > 7);
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT id FROM t WHERE NOT EXISTS (SELECT FROM r WHERE n = id);

-- A view keeps the meaning of a regclass.
CREATE TABLE named (x int);
CREATE VIEW naming AS SELECT 'named'::regclass::text AS name;
ALTER TABLE named RENAME TO renamed;
SELECT * FROM naming;
SELECT pg_get_viewdef('naming') LIKE '%''renamed''%';
DROP TABLE renamed;

-- A view that groups by a key depends on it.
CREATE VIEW by_key AS SELECT id, g FROM t GROUP BY id;
ALTER TABLE t DROP CONSTRAINT t_pkey;
ALTER TABLE t DROP CONSTRAINT t_pkey CASCADE;
TABLE by_key;

-- Floats that are not finite.
SELECT var_pop(x), var_samp(x), stddev_pop(x::float4) FROM (VALUES ('NaN'::float8)) v(x);
SELECT var_pop(x), stddev(x), variance(DISTINCT x) FROM (VALUES (1), ('-Infinity'::float8), (NULL)) v(x);
SELECT regr_sxx(x, x), regr_syy(x, 1), regr_sxy(x, 1), covar_pop(x, 1), covar_samp(x, 1) FROM (VALUES ('inf'::float8)) v(x);
SELECT var_pop(x), var_samp(x) FROM (VALUES (-1), (-3::float8), (NULL)) v(x);
SELECT sum(id) OVER (ORDER BY id::float8 RANGE 'NaN' PRECEDING) FROM t;
SELECT id, sum(id) OVER (ORDER BY id ROWS BETWEEN 9223372036854775807 FOLLOWING AND UNBOUNDED FOLLOWING) FROM t;

SELECT format('none', VARIADIC NULL::text[]), concat(VARIADIC NULL::text[]);
SELECT format('%s', VARIADIC NULL::text[]);
SELECT json_object_agg(DISTINCT 9 - g, n) FROM t;
SELECT m, to_char(make_interval(months => m), 'RM') FROM unnest('{-24,-11,-1,0,5,12}'::int[]) m;
SELECT to_char(12, '99.'), to_char(12.5, 'FM99.'), to_char(12, 'FM99.9'), to_char(12, '99.S'), to_char(-12, '99.PR'), to_char(1e17::float8, '999999999999999999.99');
SELECT (y || '-07-01 12:00 MSK')::timestamptz, make_timestamp(y, 7, 1, 12, 0, 0) AT TIME ZONE 'MSK', (y || '-01-01 VET')::timestamptz
  FROM unnest('{1950,2005,2012,2020}'::int[]) y;

-- A char(n) keeps its padding among values of other widths.
CREATE TABLE c (a char(3), b char(5), free bpchar);
INSERT INTO c VALUES ('x', 'x', 'x '), ('y', 'z', 'x');
SELECT a FROM c UNION ALL SELECT 'q ' UNION ALL SELECT b FROM c;
SELECT count(*) FROM (SELECT a FROM c UNION SELECT b FROM c) u;
SELECT coalesce(a, 'none'), CASE WHEN a = b THEN a ELSE b END, ARRAY[a, b], 'p '::bpchar, 'p '::text::bpchar FROM c;
SELECT free, length(free), octet_length(free), free || '|', free LIKE 'x ', free = a, free::char(4), free::varchar FROM c;
SELECT count(DISTINCT free), count(*) FILTER (WHERE free IN ('x  ', 'w')) FROM c;
SELECT a FROM c WHERE a = 'x  ' AND free = 'x' AND b IN ('x ', 'w') AND b IN (SELECT a FROM c) AND a = ANY ('{"x "}');
SELECT max(a), min(coalesce(b, a)) FROM c WHERE a >= 'y ';
SELECT * FROM c JOIN (SELECT b AS a FROM c) d USING (a);

-- A key cannot hold a longer spelling of a value.
CREATE TABLE k (j jsonb UNIQUE, b bpchar UNIQUE, i interval UNIQUE);
INSERT INTO k VALUES ('{"v1.0": [10, 1.05, "\"2.50"]}', 'a', '1 mon');
INSERT INTO k (j) VALUES ('{"v1.0": [10, 1.05, "\"2.50"]}');
INSERT INTO k (i) VALUES ('30 days');
-- refused
INSERT INTO k (j) VALUES ('[1.0]');
-- refused
UPDATE k SET b = 'a ';

SET search_path = pg_catalog, missing, public;
SELECT current_schema, current_schemas(true), current_schemas(false);
