\i shop

SELECT customer FROM orders UNION SELECT referrer FROM customers;
SELECT customer FROM orders UNION ALL SELECT referrer FROM customers;
SELECT customer FROM orders INTERSECT SELECT referrer FROM customers;
SELECT customer FROM orders INTERSECT ALL SELECT referrer FROM customers;
SELECT customer FROM orders EXCEPT SELECT referrer FROM customers;
SELECT customer FROM orders EXCEPT ALL SELECT referrer FROM customers;
TABLE items EXCEPT ALL SELECT DISTINCT * FROM items;
TABLE nothing UNION SELECT id, name FROM customers;
SELECT id FROM customers INTERSECT SELECT id FROM nothing;

-- INTERSECT binds more tightly, and the rest go left to right.
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3;
(SELECT 1 UNION SELECT 2) INTERSECT SELECT 2;
SELECT 1 EXCEPT SELECT 1 UNION SELECT 1;
SELECT 1 UNION ALL SELECT 1 UNION SELECT 2 UNION ALL SELECT 2;
SELECT 1 UNION ALL (SELECT 1 UNION SELECT 1);

-- Names come from the left, and types from both.
SELECT id AS left_name FROM customers UNION SELECT id AS right_name FROM orders;
SELECT line FROM items UNION SELECT total FROM orders;
SELECT price FROM items UNION SELECT total FROM orders;
SELECT total FROM orders UNION SELECT total FROM orders;
SELECT quantity FROM items UNION SELECT 0.5::float8;
SELECT status FROM orders UNION SELECT name FROM customers;
SELECT country FROM customers UNION SELECT 'GB ';
SELECT joined FROM customers UNION SELECT placed FROM orders;
SELECT 1 UNION SELECT '2' UNION SELECT NULL;
SELECT NULL UNION SELECT 'a';
SELECT ARRAY[1] UNION SELECT ARRAY[1::bigint] UNION SELECT '{2}';
SELECT 1 AS x, 2 AS x UNION SELECT 3, 4;

SELECT id FROM customers UNION SELECT customer FROM orders ORDER BY id DESC LIMIT 3;
SELECT id, name FROM customers UNION ALL SELECT id, sku FROM items ORDER BY 2, 1 OFFSET 2;
(SELECT id FROM orders ORDER BY id LIMIT 2) UNION ALL (SELECT id FROM orders ORDER BY id DESC LIMIT 2) ORDER BY 1;
SELECT * FROM (SELECT id, 'c' AS kind FROM customers UNION ALL SELECT id, 'o' FROM orders) s WHERE kind = 'o' AND id > 15;
SELECT id FROM customers c WHERE EXISTS (SELECT c.id INTERSECT SELECT customer FROM orders);

-- Mistakes.
SELECT 1, 2 UNION SELECT 1;
SELECT id FROM customers UNION SELECT name FROM customers;
SELECT 1 EXCEPT SELECT 'one';
SELECT NULL UNION SELECT NULL UNION SELECT 1;
SELECT id FROM customers UNION SELECT id FROM orders ORDER BY name;
SELECT id FROM customers UNION SELECT id FROM orders ORDER BY id + 1;
SELECT '1'::json UNION SELECT '2'::json;
