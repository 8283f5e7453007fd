\i shop
SELECT ROW(1, 'a b', NULL, '', 'q"\', 1.50, ARRAY[1, 2], ROW(true, 'x,y')), (id, name) FROM customers;
SELECT s, s.*, (s).id, (s.*)::text, (s).* FROM (SELECT id, name, joined FROM customers) s;
SELECT c::text, ROW(c.*, 1) FROM customers c;
SELECT c.id, o IS NULL, o IS NOT NULL, o::text FROM customers c LEFT JOIN orders o ON o.customer = c.id;
SELECT c.id, count(o), count(o.*) FROM customers c LEFT JOIN orders o ON o.customer = c.id GROUP BY c.id;
SELECT c.id, s FROM customers c LEFT JOIN (SELECT NULL::int AS x) s ON c.id = 1;
SELECT count(DISTINCT (customer, status)), array_agg((id, total) ORDER BY id) FROM orders;
SELECT DISTINCT (customer, rush) FROM orders ORDER BY 1;
SELECT id FROM orders ORDER BY (status, total) DESC, id;
SELECT a = b, a < b, a <> b, a IS DISTINCT FROM b FROM (SELECT (1, NULL::int) AS a, (1, NULL::int) AS b UNION ALL SELECT (1, 2), (1, NULL::int)) s;
SELECT a = b FROM (SELECT (1, interval '1 mon -1 day') AS a, (1, interval '29 days') AS b) s;
SELECT CASE WHEN id > 2 THEN (id, 1.5) WHEN id = 2 THEN (0, 100.5) END FROM customers;
SELECT (r).f2, (r).f1 + 1 FROM (SELECT (id, name) AS r FROM customers) s;
SELECT id, (id, 1) IN ((1, 1), (2, 2)), ROW(id) = ROW(1) FROM customers;
SELECT row_to_json(c), to_jsonb(c.*), to_json((1, 'a')), json_build_object('c', c) FROM customers c;
SELECT json_agg(s ORDER BY id), jsonb_agg(s ORDER BY id), array_to_json(array_agg(s ORDER BY id)) FROM (SELECT id, total FROM orders) s;
SELECT c.id, json_agg(o ORDER BY o.id) FROM customers c LEFT JOIN LATERAL (SELECT id FROM orders WHERE customer = c.id) o ON true GROUP BY 1;
SELECT jsonb_each('{"a": 1}'), (jsonb_each_text('{"b": "x"}')).*;
SELECT (e).key, (e).value FROM (SELECT jsonb_each('{"a": 1, "b": 2}') AS e) s;
SELECT * FROM unnest(ARRAY(SELECT 1));
SELECT unnest(array_agg((id, name))) FROM customers;
SELECT a = b FROM (SELECT (1, 2) AS a, (1, true) AS b) s;
SELECT (ROW(1, 2)).missing;
SELECT (id).x FROM customers;
SELECT (1, 2) = (1, 2, 3);
CREATE TABLE kept AS SELECT (1, 2);
-- refused
SELECT '(1,2)'::record;
