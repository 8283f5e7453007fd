\i shop

SELECT c.name, o.id FROM customers c JOIN orders o ON o.customer = c.id;
SELECT c.name, o.id FROM customers c LEFT JOIN orders o ON o.customer = c.id;
SELECT c.name, o.id FROM customers c RIGHT JOIN orders o ON o.customer = c.id;
SELECT c.name, o.id FROM customers c FULL JOIN orders o ON o.customer = c.id;
SELECT c.id, o.id FROM customers c, orders o WHERE o.customer = c.id AND o.rush;
SELECT count(*) FROM customers CROSS JOIN orders CROSS JOIN items;
SELECT * FROM customers CROSS JOIN nothing;
SELECT * FROM customers LEFT JOIN nothing ON true;
SELECT * FROM nothing FULL JOIN customers USING (id, name);

-- A condition in ON keeps the outer row, and the same one in WHERE drops it.
SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON o.customer = c.id AND o.status = 'paid';
SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON o.customer = c.id WHERE o.status = 'paid';
SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON o.customer = c.id AND c.country = 'US';
SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer = c.id WHERE o.id IS NULL;
SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON false;
SELECT c.id, o.id FROM customers c JOIN orders o ON NULL;
SELECT c.id, s.one FROM customers c LEFT JOIN (SELECT customer, 1 AS one FROM orders) s ON s.customer = c.id;
SELECT c.id, s.st FROM customers c LEFT JOIN (SELECT customer, coalesce(status, 'none') AS st FROM orders) s ON s.customer = c.id;

-- Conditions other than equality.
SELECT a.id, b.id FROM orders a JOIN orders b ON a.total < b.total AND a.placed >= b.placed;
SELECT a.id, b.id FROM customers a JOIN customers b ON a.country IS NOT DISTINCT FROM b.country;
SELECT a.id, b.id FROM customers a LEFT JOIN customers b ON a.referrer = b.id OR a.id = b.referrer;
SELECT o.id, i.sku FROM orders o JOIN items i ON o.total = i.quantity * i.price;
SELECT c.id, o.id FROM customers c JOIN orders o ON o.placed::date - c.joined BETWEEN 1400 AND 1462;
SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON o.customer = c.id AND EXISTS (SELECT FROM items i WHERE i.id = o.id);

-- USING and NATURAL merge columns, and put them first.
SELECT * FROM orders JOIN items USING (id);
SELECT * FROM orders LEFT JOIN items USING (id);
SELECT * FROM orders RIGHT JOIN items USING (id);
SELECT id, orders.id, items.id FROM orders FULL JOIN items USING (id);
SELECT * FROM orders NATURAL JOIN items;
SELECT id FROM customers FULL JOIN orders USING (id) FULL JOIN items USING (id) ORDER BY id;
SELECT * FROM (SELECT 1 AS a) x NATURAL JOIN (SELECT 2 AS b) y;
SELECT * FROM (SELECT 1::smallint AS k) x JOIN (SELECT 1.0::float8 AS k) y USING (k);
SELECT u.id FROM orders JOIN items USING (id) AS u;
SELECT items.*, orders.status FROM orders JOIN items USING (id);

-- Nesting and aliases.
SELECT c.name, i.sku FROM customers c LEFT JOIN (orders o JOIN items i ON i.id = o.id) ON o.customer = c.id;
SELECT c.name, i.sku FROM customers c LEFT JOIN orders o ON o.customer = c.id JOIN items i ON i.id = o.id;
SELECT j.sku, j.total FROM (orders JOIN items USING (id)) AS j;
SELECT * FROM (orders JOIN items USING (id)) AS j (a, b) WHERE a = 10;
SELECT x, y, country FROM customers AS c (x, y);
SELECT public.orders.id FROM public.orders JOIN public.items ON public.items.id = orders.id;
SELECT a.name, b.name, c.name FROM customers a JOIN customers b ON b.referrer = a.id LEFT JOIN customers c ON c.referrer = b.id;
SELECT c.id, v.label FROM customers c JOIN (VALUES ('GB', 'Britain'), ('US ', 'States')) v (code, label) ON c.country = v.code;

-- LATERAL.
SELECT c.id, o.id FROM customers c, LATERAL (SELECT id FROM orders WHERE customer = c.id ORDER BY total DESC LIMIT 1) o;
SELECT c.id, o.* FROM customers c LEFT JOIN LATERAL (SELECT id, total FROM orders WHERE customer = c.id ORDER BY id LIMIT 2) o ON true;
SELECT c.id, s.n, s.sum FROM customers c CROSS JOIN LATERAL (SELECT count(*) AS n, sum(total) FROM orders WHERE customer = c.id) s;
SELECT id, twice, more FROM items, LATERAL (SELECT quantity * 2 AS twice) a, LATERAL (SELECT twice + line AS more) b;
SELECT c.id, g FROM customers c, generate_series(1, c.referrer) g WHERE c.id < 6;
SELECT c.id, v.x FROM customers c, LATERAL (VALUES (c.id), (c.referrer)) v (x);
SELECT c.id, u.x FROM customers c JOIN LATERAL (SELECT c.id AS x UNION SELECT customer FROM orders WHERE customer < c.id) u ON u.x > 1;

-- Mistakes.
SELECT id FROM customers, orders;
SELECT * FROM customers, customers;
SELECT * FROM customers c JOIN orders c ON true;
SELECT customers.id FROM customers c;
SELECT * FROM customers JOIN orders USING (name);
SELECT * FROM orders JOIN items USING (id, id);
SELECT * FROM customers c JOIN orders o ON c.id;
SELECT * FROM customers c JOIN orders o ON c.name = o.id;
SELECT * FROM customers c, orders o JOIN items i ON i.id = c.id;
SELECT * FROM customers c, (SELECT c.id) s;
SELECT * FROM customers c RIGHT JOIN LATERAL (SELECT c.id) s ON true;
SELECT orders.id FROM (orders JOIN items USING (id)) j;
SELECT * FROM nothing AS n (a, b, c);
SELECT * FROM customers c JOIN orders o ON count(*) > 0;
