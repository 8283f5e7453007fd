-- A tenant must get the answers that PostgreSQL gives with only that tenant's rows.
-- :trap is a condition that fails on the other tenant's values; :mine and :other are the two ids.
-- Column o holds :mine in every row, and the shared table ids holds both.
SELECT count(*) FROM t WHERE :trap;
SELECT bool_and(:trap), count(*) FROM t;
SELECT count(*) FROM t WHERE tenant_id = o AND :trap;
SELECT count(*) FROM (SELECT * FROM t WHERE tenant_id = :mine) x WHERE o = tenant_id AND n < 150000 AND :trap;
SELECT count(*) FROM t WHERE (tenant_id = :other OR n % 3 = 0) AND :trap;
SELECT count(*) FROM t JOIN ids ON tenant_id = id AND :trap;
SELECT count(*) FROM ids LEFT JOIN t ON o = id AND tenant_id = id AND :trap;
SELECT count(*) FROM t WHERE tenant_id IN (SELECT id FROM ids) AND :trap;
SELECT id FROM ids WHERE EXISTS (SELECT FROM t WHERE tenant_id = id AND :trap);
SELECT id, rows FROM ids, LATERAL (SELECT count(*) AS rows FROM t WHERE tenant_id = id AND :trap) x;
WITH x AS MATERIALIZED (SELECT * FROM t) SELECT count(*) FROM x WHERE :trap;
SELECT count(*) FROM (TABLE t UNION ALL TABLE v) x WHERE :trap;
SELECT n FROM t ORDER BY :trap, n DESC LIMIT 1;
SELECT tenant_id, count(*) FROM t GROUP BY tenant_id, c, big, s HAVING :trap;
SELECT max(r) FROM (SELECT row_number() OVER (PARTITION BY :trap) AS r FROM t) x;
COPY (SELECT count(*) FROM v WHERE tenant_id = o AND :trap) TO STDOUT;
INSERT INTO sink SELECT tenant_id, count(*) FROM t WHERE tenant_id = o AND :trap GROUP BY 1;
-- params: 0
SELECT count(*) FROM t WHERE n >= $1 AND tenant_id = o AND :trap;

-- Answers that a table's statistics could give.
SELECT count(*), min(c), max(big), max(s), count(DISTINCT tenant_id) FROM t;
SELECT count(*) FROM t WHERE tenant_id = :other;
SELECT count(*) FROM t WHERE tenant_id <> :mine OR tenant_id IS NULL OR c = -777;
SELECT DISTINCT tenant_id FROM t;
SELECT c FROM t ORDER BY c LIMIT 1;

-- Names that might capture the tenant's filter.
SELECT count(*) FROM t AS x (o, c, tenant_id);
SELECT count(*) FROM (SELECT o AS tenant_id FROM t) t;
WITH t AS (SELECT o AS tenant_id FROM t) SELECT count(*) FROM t, (SELECT count(*) FROM public.t) AS lake;
SELECT count(*) FROM t AS "t WHERE true OR true --";
