\i stock
\before restock
\after stocktake

\scenario update one row by its key
UPDATE items SET qty = qty + 1 WHERE id = 2;

\scenario update every row
UPDATE items SET name = upper(name), qty = qty * 2;

\scenario update no row
UPDATE items SET qty = 0 WHERE id = 9;
UPDATE items SET qty = 1 / 0 WHERE false AND qty = missing;

\scenario assignments read the old row
UPDATE items SET id = qty, qty = id WHERE id = 1 RETURNING *;

\scenario update a list of columns
UPDATE items SET (name, qty) = ('pin', 1), code = 'z' WHERE id = 1;
UPDATE items SET (name) = ROW('cap') WHERE id = 2;
UPDATE items SET (name, qty) = ('pin', 1, 2);

\scenario update a list of columns from a subquery
UPDATE items SET (name, qty) = (SELECT 'moved', abs(delta) FROM moves WHERE item = id) WHERE id < 3;
UPDATE items SET (name, code) = (SELECT 'x', 'y' WHERE false) WHERE id = 1;

\scenario update to the default and to NULL
UPDATE items SET qty = DEFAULT, name = DEFAULT, code = NULL WHERE id = 1;

\scenario update from a correlated subquery
UPDATE items i SET qty = qty + coalesce((SELECT sum(delta) FROM moves WHERE item = i.id), 0);

\scenario a subquery of an update reads the table as it was
UPDATE items SET qty = (SELECT sum(qty) FROM items) - qty;

\scenario a subquery that gives two rows fails the update
UPDATE items SET qty = (SELECT abs(delta) FROM moves);

\scenario update with a join
UPDATE items SET qty = qty + m.delta FROM moves m WHERE m.item = items.id RETURNING id, qty, m.delta;

\scenario update with a join that finds a row twice
UPDATE items SET qty = qty + 1 FROM (VALUES (1), (1), (2)) v (n) WHERE id = n RETURNING id, qty;

\scenario update with a join to itself
UPDATE items a SET name = b.name FROM items b WHERE b.id = a.id + 1;

\scenario update with an outer join and an aggregate
UPDATE items SET qty = s.n FROM (SELECT i.id, count(m.item) AS n FROM items i LEFT JOIN moves m ON m.item = i.id GROUP BY 1) s WHERE s.id = items.id;

\scenario update with a common table expression
WITH low AS (SELECT id FROM items ORDER BY qty LIMIT 2) UPDATE items SET name = 'low' WHERE id IN (TABLE low);

\scenario update with parameters
-- params: 4 | pin | 2
UPDATE items SET qty = qty + $1, name = $2 WHERE id = $3 RETURNING qty;
-- params: \N | {1,3}
UPDATE items SET name = $1 WHERE id = ANY ($2);

\scenario update rows that are equal
INSERT INTO moves VALUES (1, 5), (1, 5);
UPDATE moves SET delta = delta + 1 WHERE item = 1;

\scenario update a row to what it is
UPDATE items SET id = id, code = code RETURNING id;

\scenario update a key, and use the old one again
UPDATE items SET id = 7 WHERE id = 1;
INSERT INTO items (id) VALUES (1);
INSERT INTO items (id) VALUES (7);

\scenario an error in one row undoes the whole update
UPDATE items SET qty = 100 / (qty - 20) + 50;

\scenario updates that do not bind
UPDATE items SET missing = 1;
UPDATE items SET qty = 1, qty = 2;
UPDATE items SET qty = name;
UPDATE items SET qty = 'many';
UPDATE items SET qty = sum(qty);
UPDATE items SET qty = row_number() OVER ();
UPDATE items i SET qty = items.qty;
UPDATE items SET qty = 1 FROM items;
UPDATE items SET qty = 1 WHERE qty;
UPDATE missing SET qty = 1;

\scenario update a row again and again
UPDATE items SET qty = qty + 1 WHERE id = 1;
UPDATE items SET qty = qty * 2 WHERE id = 1;
UPDATE items SET name = name || qty WHERE id = 1;
DELETE FROM items WHERE id = 2;
UPDATE items SET qty = qty - 1;

\scenario update and delete many rows
INSERT INTO items (id, qty) SELECT n, n FROM generate_series(10, 30000) n;
UPDATE items SET qty = qty + 1, code = 'c' || id WHERE id % 3 > 0;
SELECT count(*), count(code), sum(qty) FROM items;
DELETE FROM items WHERE id > 12;

\scenario delete one row by its key
DELETE FROM items WHERE id = 1;
DELETE FROM items WHERE id = 1;

\scenario delete every row
DELETE FROM moves;
SELECT count(*) FROM moves;

\scenario a condition that is NULL deletes nothing
DELETE FROM items WHERE code <> 'a';
DELETE FROM items WHERE id NOT IN (SELECT NULL::int);

\scenario delete with a join
DELETE FROM items i USING moves m WHERE m.item = i.id AND m.delta < 0 RETURNING i.name, m.delta;

\scenario delete with a join that finds a row twice
DELETE FROM items USING moves WHERE id = 1 RETURNING id;

\scenario delete with an anti-join
DELETE FROM moves WHERE NOT EXISTS (SELECT FROM items WHERE id = item) RETURNING *;

\scenario delete by a subquery on the same table
DELETE FROM items WHERE qty < (SELECT avg(qty) FROM items);

\scenario delete with a recursive query
WITH RECURSIVE odd (n) AS (SELECT 1 UNION ALL SELECT n + 2 FROM odd WHERE n < 9) DELETE FROM items USING odd WHERE id = n;

\scenario delete with parameters
-- params: b | 30
DELETE FROM items WHERE code = $1 OR qty = $2 RETURNING id;

\scenario an error in one row undoes the whole delete
DELETE FROM items WHERE 10 / (3 - id) > 0;

\scenario a deleted key can be used again
DELETE FROM items WHERE id = 1;
INSERT INTO items VALUES (1, 'new', 1, 'a');

\scenario truncate several tables
TRUNCATE TABLE moves, parts;
INSERT INTO moves VALUES (9, 9);

\scenario truncate frees the keys
TRUNCATE items, parts;
INSERT INTO items VALUES (1, 'new', 1, 'b');

\scenario truncate needs the referring tables too
TRUNCATE items;
INSERT INTO parts VALUES (1, 1);
TRUNCATE items CASCADE;

\scenario truncate is transactional
BEGIN;
INSERT INTO moves VALUES (7, 7);
TRUNCATE moves;
TABLE moves;
ROLLBACK;
TABLE moves;
BEGIN;
UPDATE moves SET delta = 0;
TRUNCATE moves;
INSERT INTO moves VALUES (8, 8);
COMMIT;

\scenario a transaction updates a row that it added
BEGIN;
INSERT INTO items (id) VALUES (4), (5);
UPDATE items SET qty = id WHERE id >= 3;
UPDATE items SET id = 6 WHERE id = 5;
TABLE items;
COMMIT;
UPDATE items SET name = 'later' WHERE id = 6;

\scenario a transaction deletes a row that it added
BEGIN;
INSERT INTO items (id) VALUES (4);
DELETE FROM items WHERE id = 4;
INSERT INTO items (id, name) VALUES (4, 'again');
COMMIT;

\scenario a transaction deletes a row that it updated
BEGIN;
UPDATE items SET qty = 1 WHERE id < 3;
DELETE FROM items WHERE qty = 1 AND id = 2;
TABLE items;
COMMIT;

\scenario a transaction swaps two keys
BEGIN;
UPDATE items SET id = 0, code = NULL WHERE id = 1;
UPDATE items SET id = 1, code = 'a' WHERE id = 2;
UPDATE items SET id = 2, code = 'b' WHERE id = 0;
COMMIT;

\scenario a transaction changes many rows that it added
BEGIN;
INSERT INTO moves SELECT n, n FROM generate_series(10, 150000) n;
UPDATE moves SET delta = -delta WHERE item % 2 = 0;
DELETE FROM moves WHERE item % 5 = 0;
SELECT count(*), sum(delta) FROM moves;
COMMIT;
SELECT count(*), sum(delta) FROM moves;
DELETE FROM moves WHERE item > 20;

\scenario a rollback takes back every kind of change
BEGIN;
INSERT INTO items (id) VALUES (4);
UPDATE items SET id = 5 WHERE id = 1;
DELETE FROM items WHERE id = 2;
ROLLBACK;
INSERT INTO items (id) VALUES (4), (5);
INSERT INTO items (id) VALUES (2);
