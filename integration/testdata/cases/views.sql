\i shop

CREATE VIEW paid AS SELECT * FROM orders WHERE status = 'paid';
CREATE VIEW spending (who, spent) AS SELECT c.name, sum(p.total), count(*) FROM customers c JOIN paid p ON p.customer = c.id GROUP BY c.name;
CREATE VIEW latest AS SELECT id, placed FROM orders ORDER BY placed DESC NULLS LAST LIMIT 3;
CREATE VIEW constants AS SELECT 'a' AS t, NULL AS n, 1.50::numeric(3,2) AS d, 'x'::char(3) AS c, ARRAY[1] AS "An Array";
CREATE VIEW everyone AS WITH c AS (SELECT id FROM customers) SELECT id FROM c UNION SELECT customer FROM orders;
CREATE RECURSIVE VIEW digits (n) AS SELECT 0 UNION ALL SELECT n + 1 FROM digits WHERE n < 9;
TABLE paid;
TABLE spending;
TABLE constants;
TABLE everyone;
SELECT sum(n) FROM digits;
SELECT id FROM latest WHERE id < 17;
SELECT a.id, b.id FROM paid a JOIN paid b ON a.total = b.total;
SELECT id FROM customers c WHERE EXISTS (SELECT FROM paid WHERE customer = c.id);
SELECT x FROM public.paid AS p (x);
INSERT INTO orders VALUES (18, 3, 'paid', 1, NULL, NULL);
TABLE spending;

-- A view's names keep the meaning that they had when it was made.
WITH orders AS (SELECT 1) SELECT count(*) FROM paid;
CREATE SCHEMA other;
CREATE TABLE other.orders (id int);
SET search_path = other, public;
SELECT count(*) FROM paid;
SELECT count(*) FROM orders;
CREATE VIEW here AS SELECT * FROM orders;
RESET search_path;
SELECT * FROM other.here;
SELECT * FROM here;

CREATE OR REPLACE VIEW latest AS SELECT id, placed, rush FROM orders WHERE id = 10;
TABLE latest;
CREATE OR REPLACE VIEW latest AS SELECT id FROM orders;
CREATE OR REPLACE VIEW latest AS SELECT id AS renamed, placed, rush FROM orders;
CREATE OR REPLACE VIEW latest AS SELECT id::int, placed, rush FROM orders;
CREATE OR REPLACE VIEW orders AS SELECT 1;
CREATE VIEW paid AS SELECT 1;
CREATE VIEW twice AS SELECT id, id FROM orders;
CREATE VIEW wide (a, b) AS SELECT 1;
CREATE VIEW broken AS SELECT missing FROM orders;
CREATE TABLE paid (id int);

DROP TABLE orders;
DROP VIEW paid;
DROP TABLE paid;
DROP VIEW orders;
DROP VIEW missing;
DROP VIEW IF EXISTS missing, latest;
DROP VIEW paid, spending;
TABLE spending;
DROP SCHEMA other;
DROP SCHEMA other CASCADE;
DROP TABLE orders CASCADE;
TABLE everyone;
