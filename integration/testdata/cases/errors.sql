\i shop

-- Syntax. A position counts characters, not bytes.
SELEC 1;
SELECT 1 +;
SELECT * FROM;
SELECT 'žluťoučký', 1 1;
SELECT 'unfinished;
SELECT (1;
SELECT 1 AS "";
SELECT 123abc;
SELECT 1 < 2 < 3;
SELECT * FROM customers QUALIFY true;
FROM customers;
SELECT * EXCLUDE (id) FROM customers;
SELECT [1, 2];
SELECT *;

-- Names.
SELECT * FROM missing;
SELECT * FROM nowhere.customers;
SELECT * FROM elsewhere.public.customers;
SELECT missing FROM customers;
SELECT '日本語', missing FROM customers;
SELECT c.missing FROM customers c;
SELECT x.id FROM customers c;
SELECT x.* FROM customers c;
SELECT id AS renamed FROM customers WHERE renamed = 1;
SELECT id AS a, a + 1 FROM customers;
SELECT x FROM (SELECT 1 AS x, 2 AS x) s;
SELECT id AS x, name AS x FROM customers ORDER BY x;
SELECT missing(1);
SELECT nowhere.lower('A');
SELECT lower(1);
SELECT lower('a', 'b');
SELECT 1::missing;
SELECT $1;

-- Types.
SELECT id + name FROM customers;
SELECT name = 1 FROM customers;
SELECT true = 1;
SELECT '1.1' = 1;
SELECT 'a' + 'b';
SELECT NOT id FROM customers;
SELECT id AND true FROM customers;
SELECT * FROM customers WHERE id;
SELECT * FROM customers WHERE id = 'one';
SELECT * FROM customers WHERE id IN (1, 'two');
SELECT CASE WHEN id THEN 1 END FROM customers;
SELECT CASE WHEN true THEN id ELSE name END FROM customers;
SELECT coalesce(id, name) FROM customers;
SELECT ARRAY[id, name] FROM customers;
SELECT ARRAY[];
SELECT joined::int FROM customers;
SELECT id[1] FROM customers;
VALUES (1), (1, 2);
VALUES (1), (true);

-- Clauses.
SELECT id FROM customers ORDER BY 2;
SELECT id FROM customers ORDER BY 0;
SELECT id FROM customers ORDER BY 'a';
SELECT DISTINCT id FROM customers ORDER BY name;
SELECT DISTINCT ON (id) id FROM customers ORDER BY name;
SELECT id FROM customers LIMIT -1;
SELECT id FROM customers OFFSET -1;
SELECT id FROM customers LIMIT id;
SELECT id FROM customers LIMIT true;
SELECT * FROM customers WHERE generate_series(1, 2) = 1;

-- Values that fail while the query runs.
SELECT 1 / 0;
SELECT 100 / quantity FROM items;
SELECT 100 % quantity FROM items;
SELECT price / quantity FROM items;
SELECT 1::float8 / quantity FROM items;
SELECT name::int FROM customers;
SELECT id * 2147483647 FROM customers;
SELECT total::smallint FROM orders;
SELECT total::numeric(4,2) FROM orders;
SELECT 1 / (g - 9000) FROM generate_series(1, 10000) g;
SELECT count(*) FROM customers;

-- What the gateway does not set out to do.
-- refused
CREATE DATABASE another;
-- refused
DROP DATABASE another;
-- refused
DO $$ BEGIN END $$;
-- refused
CREATE TRIGGER audit AFTER INSERT ON orders EXECUTE FUNCTION audit();
-- refused
CREATE PUBLICATION everything FOR ALL TABLES;
-- refused
COPY orders TO PROGRAM 'true';

-- A name may not touch a parameter.
SELECT $1a;
SELECT 'é', $12é_3 + 1;
SELECT '$1a' AS "$2b", 1 AS x$3c, $q$ $4d $q$;
