\i stock
\before restock
\after stocktake

\scenario READ COMMITTED sees each commit as it comes
a> BEGIN;
a> TABLE items;
b> BEGIN;
b> UPDATE items SET qty = 0 WHERE id = 1;
b> INSERT INTO items (id) VALUES (4);
a> TABLE items;
b> COMMIT;
a> TABLE items;
a> COMMIT;

\scenario READ COMMITTED sees new commits beside its own changes
a> BEGIN;
a> UPDATE items SET qty = 0 WHERE id = 1;
a> INSERT INTO items (id) VALUES (4);
b> DELETE FROM items WHERE id = 2;
b> INSERT INTO items (id) VALUES (5);
a> UPDATE items SET name = 'all' RETURNING id, qty;
a> COMMIT;

\scenario READ COMMITTED overwrites what it read before
a> BEGIN;
a> SELECT qty FROM items WHERE id = 1;
b> UPDATE items SET qty = 11 WHERE id = 1;
a> UPDATE items SET qty = 12 WHERE id = 1;
a> COMMIT;

\scenario READ UNCOMMITTED reads nothing uncommitted
a> BEGIN;
a> DELETE FROM items;
b> BEGIN ISOLATION LEVEL READ UNCOMMITTED;
b> TABLE items;
a> ROLLBACK;
b> COMMIT;

\scenario REPEATABLE READ keeps its snapshot
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE items;
b> UPDATE items SET qty = 0 WHERE id = 1;
b> DELETE FROM items WHERE id = 2;
b> INSERT INTO items (id) VALUES (4);
a> TABLE items;
a> COMMIT;

\scenario REPEATABLE READ has one snapshot for all tables
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE items;
b> DELETE FROM moves;
a> TABLE moves;
a> COMMIT;

\scenario REPEATABLE READ takes its snapshot at the first query
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> SET LOCAL lock_timeout = 0;
b> DELETE FROM moves WHERE item = 1;
a> SELECT 1;
b> DELETE FROM moves WHERE item = 2;
a> TABLE moves;
a> COMMIT;

\scenario REPEATABLE READ sees its own changes on its snapshot
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> UPDATE items SET qty = 1 WHERE id = 1;
b> UPDATE items SET qty = 2 WHERE id = 2;
a> INSERT INTO moves SELECT id, qty FROM items;
a> TABLE items;
a> COMMIT;

\scenario REPEATABLE READ keeps its snapshot past ROLLBACK TO
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> SAVEPOINT s;
a> TABLE moves;
b> DELETE FROM moves;
a> ROLLBACK TO s;
a> TABLE moves;
a> COMMIT;

\scenario REPEATABLE READ cannot update a row changed since
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE items;
b> UPDATE items SET qty = 11 WHERE id = 1;
a> UPDATE items SET qty = qty + 1 WHERE id = 1;
a> COMMIT;

\scenario REPEATABLE READ cannot update a row changed and changed back
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE items;
b> UPDATE items SET qty = 11 WHERE id = 1;
b> UPDATE items SET qty = 10 WHERE id = 1;
a> UPDATE items SET qty = qty + 1 WHERE id = 1;
a> COMMIT;

\scenario REPEATABLE READ cannot delete a row deleted since
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE moves;
b> DELETE FROM moves WHERE item = 1;
a> DELETE FROM moves;
a> COMMIT;

\scenario REPEATABLE READ cannot lock a row changed since
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE items;
b> UPDATE items SET qty = 11 WHERE id = 1;
a> SELECT id FROM items WHERE id = 2 FOR UPDATE;
a> SELECT id FROM items WHERE id = 1 FOR SHARE;
a> COMMIT;

\scenario REPEATABLE READ waits for a writer and fails
a> BEGIN;
a> UPDATE items SET qty = 11 WHERE id = 1;
b> BEGIN ISOLATION LEVEL REPEATABLE READ;
-- waits
b> UPDATE items SET qty = qty + 1 WHERE id = 1;
a> COMMIT;
b> \await
b> COMMIT;

\scenario REPEATABLE READ waits for a writer who rolls back
a> BEGIN;
a> UPDATE items SET qty = 50 WHERE id = 1;
b> BEGIN ISOLATION LEVEL REPEATABLE READ;
-- waits
b> UPDATE items SET qty = qty + 1 WHERE id = 1;
a> ROLLBACK;
b> \await
b> COMMIT;

\scenario REPEATABLE READ waits for one who only locked
a> BEGIN;
a> SELECT id FROM items FOR UPDATE;
b> BEGIN ISOLATION LEVEL REPEATABLE READ;
-- waits
b> UPDATE items SET qty = qty + 1 WHERE id = 1;
a> COMMIT;
b> \await
b> COMMIT;

\scenario REPEATABLE READ cannot insert a key taken since
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE items;
b> INSERT INTO items (id) VALUES (4);
a> INSERT INTO items (id) VALUES (4);
a> COMMIT;

\scenario REPEATABLE READ cannot settle a conflict with a row that it does not see
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE items;
b> INSERT INTO items (id) VALUES (4);
a> SAVEPOINT s;
a> INSERT INTO items (id) VALUES (4) ON CONFLICT DO NOTHING;
a> ROLLBACK TO s;
a> INSERT INTO items (id) VALUES (4) ON CONFLICT (id) DO UPDATE SET qty = 1;
a> COMMIT;

\scenario REPEATABLE READ cannot merge into a row changed since
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE items;
b> UPDATE items SET qty = 11 WHERE id = 1;
a> MERGE INTO items USING moves ON id = item WHEN MATCHED THEN UPDATE SET qty = 0;
a> COMMIT;

\scenario REPEATABLE READ allows write skew
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
b> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> SELECT sum(qty) FROM items;
b> SELECT sum(qty) FROM items;
a> UPDATE items SET qty = 0 WHERE id = 1;
b> UPDATE items SET qty = 0 WHERE id = 2;
a> COMMIT;
b> COMMIT;

\scenario SERIALIZABLE refuses write skew
a> BEGIN ISOLATION LEVEL SERIALIZABLE;
b> BEGIN ISOLATION LEVEL SERIALIZABLE;
a> SELECT sum(qty) FROM items;
b> SELECT sum(qty) FROM items;
a> UPDATE items SET qty = 0 WHERE id = 1;
b> UPDATE items SET qty = 0 WHERE id = 2;
a> COMMIT;
b> COMMIT;

\scenario SERIALIZABLE refuses two inserts that each checked for the other
a> BEGIN ISOLATION LEVEL SERIALIZABLE;
b> BEGIN ISOLATION LEVEL SERIALIZABLE;
a> INSERT INTO moves SELECT 9, 1 WHERE NOT EXISTS (SELECT FROM moves WHERE item = 9);
b> INSERT INTO moves SELECT 9, 2 WHERE NOT EXISTS (SELECT FROM moves WHERE item = 9);
a> COMMIT;
b> COMMIT;

\scenario SERIALIZABLE refuses skew across two tables
a> BEGIN ISOLATION LEVEL SERIALIZABLE;
b> BEGIN ISOLATION LEVEL SERIALIZABLE;
a> INSERT INTO moves SELECT 9, count(*) FROM items;
b> INSERT INTO items (id, qty) SELECT 9, count(*) FROM moves;
b> COMMIT;
a> COMMIT;

\scenario SERIALIZABLE refuses a lost update
a> BEGIN ISOLATION LEVEL SERIALIZABLE;
b> BEGIN ISOLATION LEVEL SERIALIZABLE;
b> SELECT qty FROM items WHERE id = 1;
a> UPDATE items SET qty = 11 WHERE id = 1;
a> COMMIT;
b> UPDATE items SET qty = 12 WHERE id = 1;
b> COMMIT;

\scenario SERIALIZABLE lets blind inserts overlap
a> BEGIN ISOLATION LEVEL SERIALIZABLE;
b> BEGIN ISOLATION LEVEL SERIALIZABLE;
a> INSERT INTO moves VALUES (8, 8);
b> INSERT INTO moves VALUES (9, 9);
a> COMMIT;
b> COMMIT;

\scenario SERIALIZABLE lets writers of different tables overlap
a> BEGIN ISOLATION LEVEL SERIALIZABLE;
b> BEGIN ISOLATION LEVEL SERIALIZABLE;
a> UPDATE items SET qty = qty + 1;
b> UPDATE moves SET delta = delta + 1;
a> COMMIT;
b> COMMIT;

\scenario SERIALIZABLE lets a reader finish beside a writer
a> BEGIN ISOLATION LEVEL SERIALIZABLE;
a> TABLE items;
b> BEGIN ISOLATION LEVEL SERIALIZABLE;
b> UPDATE items SET qty = 0;
b> COMMIT;
a> TABLE items;
a> COMMIT;

\scenario a transaction succeeds when it is tried again
a> SET default_transaction_isolation = 'serializable';
a> BEGIN;
a> TABLE items;
b> UPDATE items SET qty = 11 WHERE id = 1;
a> UPDATE items SET qty = qty + 1 WHERE id = 1;
a> ROLLBACK AND CHAIN;
a> SHOW transaction_isolation;
a> UPDATE items SET qty = qty + 1 WHERE id = 1;
a> COMMIT;

\scenario the level is set before the first query and outside savepoints
BEGIN;
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
SELECT current_setting('transaction_isolation');
SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
ROLLBACK;
BEGIN;
SAVEPOINT s;
SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
ROLLBACK;

\scenario a session chooses its transactions' level
a> SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ;
a> BEGIN;
a> TABLE moves;
b> DELETE FROM moves;
a> TABLE moves;
a> COMMIT;

\scenario an uncommitted table is its maker's alone
a> BEGIN;
a> CREATE TABLE private AS TABLE moves;
b> TABLE private;
a> ROLLBACK;
