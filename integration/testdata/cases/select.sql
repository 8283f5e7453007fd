\i shop

-- Select lists and column names.
SELECT 1, 'a', NULL, true, 1.5, 1e3, 2147483648, 9223372036854775808, -2147483648;
SELECT;
SELECT FROM customers;
TABLE customers;
SELECT *, id, c.* FROM customers c;
SELECT id AS "Mixed Case", name "select", country AS "a""b", id x, id AS x FROM customers;
SELECT id + 1, -id, (id), id::text, (id + 1)::text, CAST(name AS varchar), coalesce(name, ''), nullif(id, 1), greatest(id, 2) FROM customers;
SELECT CASE WHEN id > 1 THEN name END, CASE id WHEN 1 THEN 0 ELSE referrer END, ARRAY[id], id IS NULL, (SELECT 1 AS one), EXISTS (SELECT) FROM customers;
SELECT 1::int2, '1'::int8, 1::float, 1::numeric(3,1), 'a'::char(2), 'a'::varchar, date '2024-01-01', interval '1 day', timestamptz '2024-01-01';
SELECT 1 AS qualify, 2 AS pivot, 3 AS asof, 4 AS semi, 5 AS anti, 6 AS lambda, 7 AS positional;
SELECT 0x1F, 0o17, 0b101, 1_000, .5, 5., $$a'b$$, E'\x41\u00e9\101', U&'d\0061t';
SELECT /* a /* nested */ comment */ 'a'
  'b';
SELECT 1 AS a_name_that_is_longer_than_the_sixty_three_bytes_that_postgres_keeps_of_it;
SELECT NAME, Customers.ID FROM CUSTOMERS;
VALUES (1, 'a'), (2.5, NULL);
VALUES (2), (1), (NULL) ORDER BY column1 DESC;
;

-- Three-valued logic.
SELECT a, b, a AND b, a OR b, NOT a, a = b, a IS DISTINCT FROM b FROM (VALUES (true), (false), (NULL)) x (a), (VALUES (true), (false), (NULL)) y (b);
SELECT rush IS TRUE, rush IS NOT TRUE, rush IS FALSE, rush IS NOT FALSE, rush IS UNKNOWN, rush IS NOT UNKNOWN FROM orders;
SELECT id FROM orders WHERE NOT rush;
SELECT id, customer IN (1, NULL), customer NOT IN (1, NULL), customer NOT IN (1, 2), customer IN (1.0, id) FROM orders;
SELECT id, total BETWEEN 0 AND 100, total NOT BETWEEN 0 AND NULL, total BETWEEN SYMMETRIC 100 AND 0 FROM orders;
SELECT id, CASE status WHEN 'paid' THEN 1 WHEN NULL THEN 2 ELSE 2.5 END FROM orders;
SELECT id, CASE WHEN quantity <> 0 THEN 100 / quantity END FROM items;
SELECT coalesce(NULL, total, customer, 0), nullif(status, 'paid'), greatest(total, customer, NULL), least(customer, 2) FROM orders;
SELECT id FROM orders WHERE (customer, status) = (1, 'paid');
SELECT id, (customer, total) < (2, 100), (customer, total) <> (1, 100) FROM orders;
SELECT id FROM orders WHERE (customer, status) IN ((1, 'open'), (2, 'paid'));
SELECT id, customer = ANY (ARRAY[1, NULL]), customer <> ALL ('{1,2}'), customer > ALL ('{}'::int[]) FROM orders;

-- Order.
SELECT name FROM customers ORDER BY name;
SELECT name FROM customers ORDER BY name DESC;
SELECT name FROM customers ORDER BY 1 NULLS FIRST;
SELECT name FROM customers ORDER BY name DESC NULLS LAST;
SELECT id FROM orders ORDER BY status, total DESC, id;
SELECT -id AS id FROM orders ORDER BY id;
SELECT -id AS id FROM orders ORDER BY id + 0;
SELECT -id AS id FROM orders ORDER BY orders.id;
SELECT id FROM orders ORDER BY rush, id USING >;
SELECT id, id FROM orders ORDER BY id;
SELECT id FROM orders ORDER BY 1 + 1, id;
SELECT name FROM customers ORDER BY name COLLATE "C";
-- unordered
SELECT id, status FROM orders ORDER BY status;

-- Limits.
SELECT id FROM orders ORDER BY id LIMIT 3;
SELECT id FROM orders ORDER BY id LIMIT 0;
SELECT id FROM orders ORDER BY id LIMIT ALL OFFSET 6;
SELECT id FROM orders ORDER BY id LIMIT NULL OFFSET NULL;
SELECT id FROM orders ORDER BY id OFFSET 100;
SELECT id FROM orders ORDER BY id LIMIT 1 + 1 OFFSET '2';
SELECT id FROM orders ORDER BY id LIMIT 1.5;
SELECT id FROM orders ORDER BY id LIMIT (SELECT min(customer) FROM orders);
SELECT id FROM orders ORDER BY id OFFSET 1 ROW FETCH FIRST 2 ROWS ONLY;
SELECT id FROM orders ORDER BY id LIMIT 9223372036854775807;
SELECT total FROM orders WHERE total < 1000 ORDER BY total DESC FETCH FIRST 1 ROW WITH TIES;

-- DISTINCT.
SELECT DISTINCT status FROM orders;
SELECT DISTINCT * FROM items;
SELECT DISTINCT customer % 2 FROM orders ORDER BY customer % 2 DESC;
SELECT DISTINCT ON (customer) customer, id FROM orders ORDER BY customer, total DESC, id;
SELECT DISTINCT ON (1) status, total FROM orders ORDER BY 1 DESC, 2 LIMIT 3;
SELECT DISTINCT ON (rush) id FROM orders ORDER BY rush, id DESC;

-- Functions in FROM.
SELECT * FROM generate_series(1, 3);
SELECT g, g.g FROM generate_series(10, 1, -4) g;
SELECT * FROM generate_series(1, 0);
SELECT * FROM unnest(ARRAY['b', NULL, 'a']) WITH ORDINALITY;
SELECT * FROM unnest(ARRAY[5, 6]) WITH ORDINALITY AS u (value, n) ORDER BY n DESC;
SELECT id, generate_series(1, id) FROM customers WHERE id < 4;
SELECT g, g::text AS t, g % 7 = 0 FROM generate_series(1, 5000) g ORDER BY g DESC;

SELECT n, generate_series(1, 3) FROM (VALUES (1), (2)) v (n) ORDER BY n FETCH FIRST 1 ROW WITH TIES;
SELECT pg_typeof(generate_series(1, 3));
SELECT pg_typeof(n), count(*) FROM (VALUES (1)) v (n);
SELECT pg_typeof(1) OVER ();
SELECT pg_typeof(value => 1);
SELECT * FROM unnest(DISTINCT ARRAY[1], ARRAY[2]);
