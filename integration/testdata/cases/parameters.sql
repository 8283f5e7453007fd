\i shop

-- A parameter takes its type from where it stands.
-- params: 1
SELECT name FROM customers WHERE id = $1;
-- params: O'Neil
SELECT id FROM customers WHERE name = $1;
-- params: '; DROP TABLE customers; --
SELECT count(*), $1 FROM customers WHERE name <> $1;
-- params: GB
SELECT id FROM customers WHERE country = $1;
-- params: paid | 0.1
SELECT id FROM orders WHERE status = $1 AND total > $2;
-- params: 2024-01-01 | 2024-02-29 12:00
SELECT id FROM orders WHERE placed BETWEEN $1 AND $2;
-- params: true
SELECT id FROM orders WHERE $1;
-- params: \N
SELECT id FROM orders WHERE customer IS NOT DISTINCT FROM $1;
-- params: \N
SELECT id FROM orders WHERE $1::int IS NULL OR customer = $1;
-- params: 10 | 13
SELECT id FROM orders WHERE id IN ($1, $2);
-- params: {10,13,NULL}
SELECT id FROM orders WHERE id = ANY ($1);
-- params: {}
SELECT id FROM customers WHERE name <> ALL ($1);
-- params: 2 | 1
SELECT id FROM orders ORDER BY id LIMIT $1 OFFSET $2;
-- params: %o%
SELECT id FROM customers WHERE name LIKE $1;
-- params: 1 | x
SELECT id + $1, name || $2 FROM customers;
-- params: 0 | none
SELECT coalesce(total, $1), CASE WHEN rush THEN status ELSE $2 END FROM orders;
-- params: 2
SELECT customer / $1, count(*) FROM orders GROUP BY customer / $1;
-- params: 1
SELECT customer FROM orders GROUP BY customer HAVING count(*) > $1;
-- params: 2
WITH mine AS (SELECT * FROM orders WHERE customer = $1) SELECT (SELECT max(id) FROM mine), $1;
-- params: 7
SELECT $1 UNION SELECT id FROM customers;
-- params: 1 | 3
SELECT * FROM generate_series($1::int, $2);
-- params: plain |
SELECT $1, $2;

-- Every type, there and back.
-- params: t | -32768 | 2147483647 | -9223372036854775808
SELECT $1::boolean, $2::int2, $3::int4, $4::int8;
-- params: 0.1 | NaN | -Infinity | 5e-324
SELECT $1::float4, $2::float8, $3::float4, $4::float8;
-- params: 1.005 | -0.000000000000000001 | 10000 | 0
SELECT $1::numeric(5,2), $2::numeric, $3::numeric, $4::numeric(3,2);
-- params: 日本語 🦆 | abcdef | a | \x00ff27
SELECT $1::text, $2::varchar(3), $3::char(3), $4::bytea;
-- params: 0001-01-01 | 23:59:59.999999 | 1969-12-31 23:59:59.5 | 2024-03-10 02:30-05 | -1 year 2 days -00:00:00.000003
SELECT $1::date, $2::time, $3::timestamp, $4::timestamptz, $5::interval;
-- params: infinity | -infinity
SELECT $1::date, $2::timestamptz;
-- params: A0EEBC999C0B4EF8BB6D6BB9BD380A11 | {"b":1, "a":2} | {"b":1, "a":2}
SELECT $1::uuid, $2::json, $3::jsonb;
-- params: {1,NULL} | {"a b",NULL,"NULL"} | {1.50} | {2024-01-01} | {}
SELECT $1::int8[], $2::text[], $3::numeric(3,2)[], $4::date[], $5::uuid[];
-- params: \N | \N | \N | \N
SELECT $1::int, $2::text, $3::numeric, $4::int[];

-- params: 18 | 3 | new | 1.005 | 2025-06-01 | \N
INSERT INTO orders VALUES ($1, $2, $3, $4, $5, $6);
-- params: 7 | seven | 8 | \N
INSERT INTO nothing VALUES ($1, $2), ($3, $4);
-- params: 100 | 2
INSERT INTO nothing SELECT id + $1, name FROM customers WHERE id <= $2;
SELECT * FROM orders WHERE id = 18;
SELECT * FROM nothing;

-- Mistakes.
-- params: one
SELECT name FROM customers WHERE id = $1;
-- params: 40000
SELECT id FROM items WHERE line = $1;
-- params: 1 | 2
SELECT $1::int;
-- params: 1
SELECT $1::int, $2::int;
-- params: 1 | 2
SELECT $2::int;
-- params: 1
SELECT $1 IS NULL;
-- params: 1 | 2
SELECT $1 + $2;
-- params: 1
SELECT * FROM customers WHERE id = $1 AND name = $1;
-- params: 0
SELECT id / $1 FROM customers;
-- params: much too long
INSERT INTO orders (status) VALUES ($1);
