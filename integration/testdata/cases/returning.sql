\i stock
\before restock
\after stocktake

\scenario insert returns the stored row
INSERT INTO items (id) VALUES (4), (5) RETURNING *;

\scenario insert returns expressions
INSERT INTO items AS i (id, name) VALUES (4, 'pin') RETURNING i.id + 1 AS next, upper(name), 'constant', NULL, i.*;

\scenario insert from a query returns its rows
INSERT INTO moves SELECT id, qty FROM items WHERE id > 1 RETURNING item, delta::numeric(5,1);

\scenario update returns the new values
UPDATE items SET qty = qty + 1 WHERE id < 3 RETURNING id, qty, qty > 15 AS many;

\scenario update returns the joined table's columns too
UPDATE items SET qty = 0 FROM moves WHERE item = id RETURNING *;

\scenario delete returns the old values
DELETE FROM items WHERE id > 1 RETURNING *, name || '!';

\scenario a write of no rows still describes its result
UPDATE items SET qty = 0 WHERE false RETURNING id, name;
DELETE FROM items WHERE id = 9 RETURNING qty;
INSERT INTO moves SELECT 1, 1 WHERE false RETURNING *;

\scenario a subquery in RETURNING reads the table as it was
UPDATE items SET qty = 0 WHERE id = 1 RETURNING (SELECT sum(qty) FROM items), (SELECT delta FROM moves WHERE item = id);

\scenario an error in RETURNING undoes the write
INSERT INTO items (id) VALUES (4) RETURNING 1 / qty;
DELETE FROM items RETURNING name::int;

\scenario RETURNING takes no aggregate
DELETE FROM items RETURNING count(*);
UPDATE items SET qty = 0 RETURNING missing;

\scenario RETURNING with parameters
-- params: 4 | x
INSERT INTO items (id) VALUES ($1) RETURNING id, $2 || id;

\scenario COPY puts out what a write returns
COPY (DELETE FROM items WHERE id = 1 RETURNING id, name) TO STDOUT;
COPY (DELETE FROM items) TO STDOUT;

\scenario a query reads what an insert in WITH returns
WITH added AS (INSERT INTO items (id) VALUES (4), (5) RETURNING id) SELECT sum(id) FROM added;

\scenario rows move between tables in one statement
WITH gone AS (DELETE FROM items WHERE qty > 10 RETURNING id, qty) INSERT INTO moves SELECT id, -qty FROM gone;

\scenario the outer query does not see a write in WITH
WITH changed AS (UPDATE items SET qty = 0 RETURNING id, qty) SELECT id, c.qty, i.qty FROM changed c JOIN items i USING (id);

\scenario a write in WITH runs although nothing reads it
WITH gone AS (DELETE FROM moves) SELECT count(*) FROM moves;

\scenario a write in WITH runs to its end under LIMIT
WITH changed AS (UPDATE items SET qty = 1 RETURNING qty) SELECT * FROM changed LIMIT 1;

\scenario a write in WITH runs once however often it is read
WITH added AS (INSERT INTO moves VALUES (8, 8) RETURNING item) SELECT * FROM added a, added b UNION ALL SELECT item, 0 FROM added;

\scenario a chain of writes in WITH
WITH item AS (INSERT INTO items (id) VALUES (4) RETURNING id), part AS (INSERT INTO parts SELECT 1, id FROM item RETURNING item)
INSERT INTO moves SELECT item, 1 FROM part RETURNING *;

\scenario writes in WITH change different rows of one table
WITH one AS (UPDATE items SET qty = 0 WHERE id = 1), two AS (DELETE FROM items WHERE id = 2) INSERT INTO items (id, qty) SELECT 4, sum(qty) FROM items;

\scenario a statement changes a row only once
WITH once AS (UPDATE items SET qty = qty + 1 RETURNING id) UPDATE items SET qty = qty + 100 WHERE id IN (TABLE once);

\scenario update or else insert with WITH
WITH changed AS (UPDATE items SET qty = 1 WHERE id = 4 RETURNING id) INSERT INTO items (id) SELECT 4 WHERE NOT EXISTS (TABLE changed);
WITH changed AS (UPDATE items SET qty = 1 WHERE id = 4 RETURNING id) INSERT INTO items (id) SELECT 4 WHERE NOT EXISTS (TABLE changed);

\scenario a plain query in WITH feeds a write in WITH
WITH top AS (SELECT max(id) AS id FROM items), gone AS (DELETE FROM items WHERE id = (TABLE top) RETURNING name) SELECT * FROM top, gone;

\scenario a failure undoes every write in WITH
WITH gone AS (DELETE FROM moves RETURNING item) INSERT INTO items (id) TABLE gone;
WITH gone AS (DELETE FROM moves RETURNING item) SELECT 1 / (item - 4) FROM gone;

\scenario two writes in WITH cannot take one key
WITH one AS (INSERT INTO items (id) VALUES (4)) INSERT INTO items (id) VALUES (4);

\scenario a foreign key is checked after all writes in WITH
WITH part AS (INSERT INTO parts VALUES (1, 4) RETURNING item) INSERT INTO items (id) TABLE part;
WITH gone AS (DELETE FROM items WHERE id = 4 RETURNING id) DELETE FROM parts WHERE item IN (TABLE gone);

\scenario a write in WITH must be at the top and return rows to be read
SELECT * FROM (WITH gone AS (DELETE FROM moves RETURNING *) TABLE gone) x;
WITH gone AS (DELETE FROM moves) TABLE gone;
CREATE VIEW v AS WITH gone AS (DELETE FROM moves RETURNING *) TABLE gone;
