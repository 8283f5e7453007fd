\i shop
\i samples
-- A value that is compared several times is computed once.
SELECT count(*) FROM (SELECT CASE floor(random() * 3)::int WHEN 0 THEN 'a' WHEN 1 THEN 'b' WHEN 2 THEN 'c' END AS x FROM generate_series(1, 500)) s WHERE x IS NULL;
SELECT count(*) FROM generate_series(1, 500) WHERE nullif(floor(random() * 2), 0) = 0;
SELECT count(DISTINCT r) > 400 FROM (SELECT random() AS r FROM generate_series(1, 500)) s WHERE r = r;
SELECT id, (SELECT max(total) FROM orders WHERE customer = c.id) BETWEEN 10 AND (SELECT avg(total) FROM orders) FROM customers c;
SELECT customer, CASE count(*) WHEN 1 THEN 'one' WHEN 2 THEN 'two' ELSE max(status) END FROM orders GROUP BY customer;
SELECT CASE id % 3 WHEN 0 THEN CASE id % 2 WHEN 0 THEN 'a' ELSE 'b' END WHEN 1 THEN 'c' END, count(*) FROM orders GROUP BY 1;
SELECT id, CASE row_number() OVER (ORDER BY id) WHEN 1 THEN 'first' WHEN count(*) OVER () THEN 'last' END FROM orders;
-- ANY and ALL over arrays that vary.
SELECT id, 1 = ANY (ints), 1 < ALL (ints), id <> ALL (ints), NULL::int = ANY (ints), 'a' LIKE ANY (words) FROM documents;
SELECT name, name LIKE ANY (ARRAY['A%', '%b']), name NOT ILIKE ALL (ARRAY['a%', NULL]) FROM customers;
SELECT 1 = ANY (NULL::int[]), 1 = ANY ('{}'), NULL::int = ALL ('{}'), 1.5 = ANY ('{1.50,2}'), 2 = ANY (ARRAY[1.5, 2.0]);
SELECT id FROM customers WHERE id = ANY (ARRAY(SELECT customer FROM orders));
SELECT id FROM customers WHERE (SELECT id) = ANY ((SELECT array_agg(customer) FROM orders)::int[]);
SELECT c.id, d.id FROM customers c LEFT JOIN documents d ON c.id = ANY (d.ints);
SELECT id, name LIKE ANY (SELECT left(name, 1) || '%' FROM customers WHERE id > 3) FROM customers;
SELECT id, (customer, id) > ALL (SELECT id, line FROM items), (id, 1) IN (SELECT id, nullif(line, 2) FROM items) FROM orders;
SELECT id FROM orders WHERE (id, total) = (SELECT id, total FROM orders ORDER BY id LIMIT 1);
SELECT id, (id, total) IS NULL, (id, total) IS NOT NULL, (customer, rush) IS DISTINCT FROM (1, NULL) FROM orders;
SELECT id, id > ALL (SELECT id FROM nothing), NULL::int > ALL (SELECT id FROM nothing), referrer <= ALL (SELECT id FROM customers WHERE id > 3) FROM customers;
-- Subscripts.
SELECT id, ints[-1], ints[NULL], ints[id], ints[:1], ints[3:], ints[-5:1], ints[2:1], ints[1:-1], ints[NULL:1] FROM documents WHERE array_position(ints, NULL) IS NULL;
SELECT (ARRAY[1, 2, 3])[1.6], (string_to_array('a,b', ','))[2], ('1 2'::int2vector)[0], ('{"a": [5, 6]}'::jsonb)['a'][1];
-- Sets in the select list.
SELECT generate_series(1, 3), unnest(ARRAY['a', 'b']);
SELECT generate_series(1, generate_series(1, 3));
SELECT id, unnest(ARRAY[3, 1, 2]) FROM customers ORDER BY id DESC;
SELECT unnest(words) AS word, count(*) FROM documents GROUP BY 1;
SELECT count(*), generate_series(1, count(*)) FROM customers;
SELECT DISTINCT generate_series(1, id) % 2 FROM customers;
SELECT generate_series(1, 10) * 2 AS n ORDER BY n DESC LIMIT 3;
SELECT CASE WHEN true THEN generate_series(1, 2) END;
SELECT CASE WHEN true THEN (SELECT generate_series(1, 1)) END;
SELECT * FROM unnest(ARRAY[1, 2], ARRAY['a']) WITH ORDINALITY;
SELECT * FROM ROWS FROM (generate_series(1, 2), lower('A')) AS r (a);
SELECT * FROM lower('A') l, current_user, coalesce(NULL, 1);
SELECT * FROM generate_series(5, 7) WITH ORDINALITY g (v, n);
SELECT d.id, w.* FROM documents d LEFT JOIN unnest(d.words) WITH ORDINALITY w (word, n) ON n > 1;
SELECT * FROM jsonb_each('{"a": 1, "b": [2]}') WITH ORDINALITY;
SELECT e, e.value FROM jsonb_array_elements('[1, 2]') e;
-- Joins that the engine takes only in some forms.
SELECT c.id, o.id FROM customers c LEFT JOIN LATERAL (SELECT id, total FROM orders WHERE customer = c.id) o ON o.total > 20 OR c.id = 1;
SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON o.id = (SELECT max(id) FROM orders WHERE customer = c.id);
SELECT c.id, o.id FROM orders o RIGHT JOIN customers c ON o.id = (SELECT max(id) FROM orders WHERE customer = c.id);
SELECT c.id, o.id FROM customers c FULL JOIN orders o ON o.customer = c.id AND o.id IN (SELECT id FROM items);
-- refused
SELECT c.id, o.id FROM customers c FULL JOIN orders o ON o.customer = c.id AND EXISTS (SELECT FROM items WHERE items.id = o.id AND line = c.id);
SELECT id, (SELECT count(*) FROM orders o LEFT JOIN items i ON i.id = o.id AND i.line = c.id) FROM customers c;
-- refused
SELECT id, (SELECT count(*) FROM orders o FULL JOIN items i ON i.id = o.id AND i.line = c.id) FROM customers c;
SELECT id, (SELECT count(*) FROM (SELECT id FROM orders LIMIT c.id) s) FROM customers c;
SELECT c.id, x.n FROM customers c, (items i JOIN LATERAL (SELECT c.id + i.line AS n) x ON i.id = 10);
SELECT id, (WITH RECURSIVE up AS (SELECT c.referrer AS id UNION ALL SELECT referrer FROM customers JOIN up USING (id)) SELECT count(id) FROM up) FROM customers c;
-- Grouping.
SELECT (SELECT name FROM customers WHERE id = customer), count(*) FROM orders GROUP BY (SELECT name FROM customers WHERE id = customer);
SELECT customer, (SELECT count(*) FROM items WHERE line <= count(o.id)) FROM orders o GROUP BY customer;
SELECT span, count(*) FROM (VALUES (interval '1 mon -30 days'), (interval '1 mon -30 days'), (interval '1 day')) v (span) GROUP BY ROLLUP (span);
SELECT count(*) FROM (SELECT DISTINCT j FROM (VALUES ('1.0'::jsonb), ('1.00')) v (j)) s;
SELECT count(*) FROM (SELECT '1.0'::jsonb UNION SELECT '1.00'::jsonb) s;
SELECT count(*) FROM (SELECT interval '1 mon -1 day' INTERSECT SELECT interval '29 days') s;
SELECT greatest(interval '1 mon -20 days', interval '15 days'), least(interval '1 day -20 hours', interval '5 hours');
SELECT count(*) FROM orders GROUP BY GROUPING SETS ((), ());
SELECT 1 AS one, status, count(*) FROM orders GROUP BY ROLLUP (one, status);
SELECT status::text, status, count(*) FROM orders GROUP BY CUBE (status::text, status);
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total DESC), mode() WITHIN GROUP (ORDER BY status) FILTER (WHERE rush) FROM orders;
SELECT sum(a * b), sum(a * b + a) FROM (VALUES (9999999999999.99::numeric(15,2), 9999999999999.99::numeric(15,2))) v (a, b);
-- Order and limits.
SELECT id FROM orders ORDER BY NULL::int, 'a'::text, id;
SELECT DISTINCT 'a', NULL, 1 FROM orders ORDER BY 1;
SELECT DISTINCT ON (id % 2, 1 + 1) id FROM orders ORDER BY id % 2, 1 + 1, id;
SELECT rush FROM orders ORDER BY rush OFFSET 1 FETCH FIRST 1 ROW WITH TIES;
SELECT ARRAY(SELECT name FROM customers ORDER BY id DESC LIMIT 3), ARRAY(SELECT DISTINCT status FROM orders ORDER BY 1), ARRAY(SELECT id FROM nothing);
SELECT id FROM orders LIMIT (SELECT -1);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n LIMIT 3;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT id FROM customers WHERE id IN (SELECT i FROM n)) SELECT 1;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM customers LEFT JOIN n ON true) SELECT 1;
WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT 2 UNION ALL SELECT i + 10 FROM n WHERE i < 10) SELECT * FROM n;
WITH u AS (SELECT 1 AS x UNION ALL SELECT 1) SELECT * FROM u;
SELECT 1e300::float8, 1e-300::float8 > 0, -9223372036854775808, pg_typeof(1 + 1.5), pg_typeof('a');
SELECT x FROM (VALUES (interval '1 day'), ('24 hours'), ('1 day'), (NULL)) v (x) EXCEPT ALL SELECT interval '24 hours' EXCEPT ALL SELECT interval '1 day' EXCEPT ALL SELECT interval '1 day';
SELECT count(*) FROM (VALUES (interval '1 day'), ('24 hours'), (NULL), ('2 days') EXCEPT VALUES (interval '48 hours')) s;
SELECT count(*) FROM (VALUES (interval '1 day'), ('24 hours'), ('1 day') INTERSECT ALL VALUES (interval '1 day'), ('1 day')) s;
-- A volatile condition is evaluated once for each row that reaches it.
CREATE SEQUENCE calls;
SELECT count(*) FROM (SELECT DISTINCT status FROM orders) s WHERE length(coalesce(status, '')) < 99 + nextval('calls');
SELECT count(*) FROM (SELECT rush FROM orders GROUP BY rush HAVING nextval('calls') > coalesce(rush::int, 0)) s;
SELECT nextval('calls');
SELECT ('123'::jsonb)[0], ('[1, "2"]'::jsonb)['1'], ('[1, "2"]'::jsonb)[1][0], ('[1, 2]'::jsonb)[-1];
-- Arrays and rows between two bounds.
SELECT id FROM documents WHERE ints > '{1}' AND ints <= '{3,3}';
SELECT id FROM documents WHERE words BETWEEN '{a}' AND '{b}';
SELECT r FROM (SELECT (id, id) AS r, (2, 0) AS low, (4, 0) AS high FROM customers) s WHERE r > low AND r < high;
