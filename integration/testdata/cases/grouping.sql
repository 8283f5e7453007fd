\i shop
\i samples

SELECT count(*), count(total), count(DISTINCT total), sum(total), avg(total), min(total), max(total) FROM orders;
SELECT count(*), count(id), sum(id), avg(id), min(name), array_agg(id), string_agg(name, ','), bool_and(id > 0) FROM nothing;
SELECT id, count(*) FROM nothing GROUP BY id;
SELECT count(*), sum(1), max('a');
SELECT sum(i2), sum(i4), sum(i8), sum(n), avg(i2), avg(i4), avg(i8), avg(n) FROM numbers;
SELECT sum(i2), sum(i4), sum(i8) FROM numbers WHERE i2 > 0;
SELECT sum(f4), sum(f8), avg(f4), avg(f8) FROM numbers WHERE id IN (1, 3, 8);
SELECT min(f4), max(f4), min(f8), max(f8), min(wide), max(bare) FROM numbers;
SELECT min(t), max(t), min(v), max(c), count(DISTINCT u) FROM strings;
SELECT min(d), max(t), min(ts), max(tz), min(span), sum(span) FROM moments;
SELECT bool_and(rush), bool_or(rush), every(id > 9) FROM orders;
SELECT array_agg(status ORDER BY id DESC), array_agg(DISTINCT status ORDER BY status), string_agg(status, ', ' ORDER BY total, id) FROM orders;
SELECT count(*) FILTER (WHERE rush), sum(total) FILTER (WHERE NOT rush), max(id) FILTER (WHERE false) FROM orders;
SELECT sum(DISTINCT quantity), avg(DISTINCT quantity), sum(quantity * price) FROM items;
-- approximate
SELECT stddev(quantity::float8), var_pop(quantity::float8), corr(quantity, price) FROM items;

SELECT status, count(*), sum(total) FROM orders GROUP BY status;
SELECT customer, rush, count(*) FROM orders GROUP BY 1, 2;
SELECT customer % 2 AS parity, count(*) FROM orders GROUP BY parity;
SELECT customer % 2 AS customer, count(*) FROM orders GROUP BY customer;
SELECT (customer + 1) * 2, count(*) FROM orders o GROUP BY o.customer + 1;
SELECT count(*) FROM orders GROUP BY placed::date;
SELECT status FROM orders GROUP BY status, status;
SELECT * FROM items GROUP BY id, line, sku, quantity, price;
SELECT 'constant', count(*) FROM nothing GROUP BY 1;
SELECT count(*) FROM moments GROUP BY span;
SELECT ints, count(*) FROM documents GROUP BY ints;
SELECT id, count(*) FROM orders JOIN items USING (id) GROUP BY id;
SELECT customer FROM orders GROUP BY customer HAVING count(*) > 1 AND customer < 2;
SELECT 1 FROM orders HAVING true;
SELECT count(*) FROM orders HAVING min(id) > 10;
SELECT status FROM orders GROUP BY status ORDER BY count(*) DESC, max(id);
SELECT DISTINCT count(*) FROM orders GROUP BY customer;

-- Grouping sets, where a NULL key and a rolled-up one look alike.
SELECT status, rush, count(*), grouping(status, rush) FROM orders GROUP BY ROLLUP (status, rush);
SELECT status, rush, sum(total), grouping(rush), grouping(status) FROM orders GROUP BY CUBE (status, rush);
SELECT status, customer, count(*) FROM orders GROUP BY GROUPING SETS (status, customer, ());
SELECT status, count(*) FROM orders GROUP BY GROUPING SETS (status, status);
SELECT status, count(*) FROM orders GROUP BY DISTINCT ROLLUP (status), ROLLUP (status);
SELECT customer, status, rush, count(*) FROM orders GROUP BY customer, ROLLUP ((status, rush));
SELECT status, rush, count(*) FROM orders GROUP BY GROUPING SETS (ROLLUP (status), CUBE (rush));
SELECT coalesce(status, 'all'), count(status) FROM orders GROUP BY ROLLUP (status);
SELECT customer % 2, count(*) FROM orders GROUP BY ROLLUP (customer % 2) ORDER BY grouping(customer % 2), 1;
SELECT status, count(*) FROM orders GROUP BY ROLLUP (status) HAVING status IS NULL;
SELECT * FROM (SELECT status, count(*) FROM orders GROUP BY ROLLUP (status)) s WHERE status IS NULL;
SELECT id, count(*) FROM nothing GROUP BY ROLLUP (id);
SELECT 1 FROM orders GROUP BY ();

-- Mistakes.
SELECT id, count(*) FROM orders;
SELECT id FROM orders GROUP BY customer;
SELECT * FROM orders GROUP BY id;
SELECT customer FROM orders GROUP BY customer + 1;
SELECT customer FROM orders GROUP BY customer HAVING total > 0;
SELECT customer FROM orders GROUP BY customer ORDER BY total;
SELECT count(*) AS n FROM orders HAVING n > 1;
SELECT id FROM orders WHERE count(*) > 1;
SELECT count(*) FROM orders GROUP BY 1;
SELECT count(*) FROM orders GROUP BY 2;
SELECT sum(count(*)) FROM orders;
SELECT sum(status) FROM orders;
SELECT sum(*) FROM orders;
SELECT count() FROM orders;
SELECT lower(DISTINCT status) FROM orders;
SELECT count(*) FILTER (WHERE id) FROM orders;
SELECT array_agg(DISTINCT status ORDER BY id) FROM orders;
SELECT grouping(id) FROM orders GROUP BY status;
SELECT count(*) FROM documents GROUP BY j;

-- A subquery that is spelled as a key is that key only if its names mean the same.
SELECT (SELECT (SELECT a) FROM (VALUES (7)) inside (a)) FROM (VALUES (1), (2)) outside (a) GROUP BY (SELECT a);
WITH w AS (SELECT 1 AS z) SELECT (WITH w AS (SELECT 5 AS z) SELECT (SELECT z FROM w)) GROUP BY (SELECT z FROM w);

-- FILTER comes before the arguments.
SELECT sum(x::int) FILTER (WHERE x <> 'a'), array_agg(DISTINCT x::int ORDER BY x::int DESC) FILTER (WHERE x <> 'a'),
  string_agg(x, chr(44) ORDER BY x::int) FILTER (WHERE x NOT IN (SELECT 'a')) FROM (VALUES ('10'), ('a'), ('2'), ('2')) v (x);
SELECT n, sum(6 / n) FILTER (WHERE n <> 0) OVER (ORDER BY n) FROM generate_series(0, 3) n ORDER BY n;

-- An aggregate gets a subquery's rows in their order, though there are enough for several threads.
CREATE VIEW shuffled AS SELECT n FROM generate_series(1, 300000) n ORDER BY n % 1000 DESC, n;
SELECT md5(string_agg(n::text, ',')), md5(ARRAY(SELECT n FROM shuffled)::text) FROM shuffled;
WITH w AS (TABLE shuffled) SELECT md5(array_agg(m)::text) FROM (SELECT n + 1 AS m FROM w WHERE n > 5) s;
SELECT k, json_agg(s) FILTER (WHERE n > 1) FROM (SELECT n % 2 AS k, n FROM generate_series(1, 6) n ORDER BY -n) s GROUP BY k;
SELECT (SELECT array_agg(n) FROM (SELECT DISTINCT n FROM generate_series(1, top) n ORDER BY n DESC) s) FROM generate_series(2, 4) top;
WITH w AS MATERIALIZED (TABLE shuffled) SELECT md5(jsonb_agg(n)::text), (SELECT count(*) FROM w a JOIN w b USING (n)) FROM w;
SELECT array_agg(n) FROM (SELECT n FROM generate_series(1, 5) n ORDER BY n DESC FETCH FIRST 2 ROWS WITH TIES) s;
