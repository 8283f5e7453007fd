\i stock
\before restock
\after stocktake

\scenario ROLLBACK TO takes back an insert
BEGIN;
INSERT INTO items (id) VALUES (4);
SAVEPOINT s;
INSERT INTO items (id) VALUES (5);
ROLLBACK TO SAVEPOINT s;
TABLE items;
INSERT INTO items (id, name) VALUES (5, 'again');
COMMIT;

\scenario ROLLBACK TO takes back the second of two updates
BEGIN;
UPDATE items SET qty = 1 WHERE id = 1;
SAVEPOINT s;
UPDATE items SET qty = 2;
ROLLBACK TO s;
UPDATE items SET qty = qty + 100 WHERE id = 1;
COMMIT;

\scenario ROLLBACK TO brings back a deleted row and its key
BEGIN;
INSERT INTO items (id) VALUES (4);
SAVEPOINT s;
DELETE FROM items WHERE id IN (1, 4);
ROLLBACK TO s;
INSERT INTO items (id) VALUES (1), (4) ON CONFLICT DO NOTHING;
COMMIT;

\scenario ROLLBACK TO takes back a truncate
BEGIN;
INSERT INTO moves VALUES (7, 7);
SAVEPOINT s;
TRUNCATE moves;
INSERT INTO moves VALUES (8, 8);
ROLLBACK TO s;
COMMIT;

\scenario ROLLBACK TO takes back a large load
BEGIN;
INSERT INTO moves VALUES (7, 7);
SAVEPOINT s;
INSERT INTO moves SELECT n, n FROM generate_series(1, 150000) n;
UPDATE moves SET delta = 0;
ROLLBACK TO s;
COMMIT;

\scenario ROLLBACK TO takes back settings
BEGIN;
SET application_name = 'kept';
SAVEPOINT s;
SET application_name = 'lost';
SET LOCAL TimeZone = 'Asia/Tokyo';
ROLLBACK TO s;
SELECT current_setting('application_name'), current_setting('TimeZone');
COMMIT;

\scenario a savepoint recovers from a violation
BEGIN;
INSERT INTO items (id) VALUES (4);
SAVEPOINT s;
INSERT INTO items (id) VALUES (5), (1);
SELECT 1;
ROLLBACK TO s;
INSERT INTO items (id) VALUES (5);
COMMIT;

\scenario a savepoint recovers from a bad COPY
BEGIN;
SAVEPOINT s;
COPY moves (item) FROM STDIN;
1
x
\.
ROLLBACK TO s;
DELETE FROM moves WHERE item = 4;
COMMIT;

\scenario a failed transaction takes no SAVEPOINT or RELEASE
BEGIN;
DELETE FROM moves;
SAVEPOINT s;
SELEC;
SAVEPOINT t;
RELEASE s;
COMMIT;

\scenario a savepoint can be returned to twice
BEGIN;
SAVEPOINT s;
DELETE FROM items WHERE id = 1;
ROLLBACK TO s;
DELETE FROM items WHERE id = 2;
ROLLBACK TO s;
DELETE FROM items WHERE id = 3;
COMMIT;

\scenario RELEASE keeps the work and forgets the name
BEGIN;
SAVEPOINT outermost;
SAVEPOINT s;
DELETE FROM moves;
RELEASE SAVEPOINT s;
TABLE moves;
ROLLBACK TO s;
ROLLBACK TO outermost;
SAVEPOINT s;
DELETE FROM items WHERE id = 1;
RELEASE s;
COMMIT;

\scenario ROLLBACK TO forgets later savepoints
BEGIN;
SAVEPOINT one;
UPDATE items SET qty = 1;
SAVEPOINT two;
UPDATE items SET qty = 2;
ROLLBACK TO one;
RELEASE two;
ROLLBACK;

\scenario RELEASE forgets later savepoints
BEGIN;
SAVEPOINT one;
SAVEPOINT two;
RELEASE one;
ROLLBACK TO two;
ROLLBACK;

\scenario a savepoint hides an earlier one of its name
BEGIN;
SAVEPOINT s;
UPDATE items SET qty = 1;
SAVEPOINT s;
UPDATE items SET qty = 2;
ROLLBACK TO s;
TABLE items;
RELEASE s;
ROLLBACK TO s;
COMMIT;

\scenario savepoints need a transaction block
SAVEPOINT s;
RELEASE s;
ROLLBACK TO s;
BEGIN;
SAVEPOINT s;
COMMIT AND CHAIN;
ROLLBACK TO s;
ROLLBACK;

\scenario ROLLBACK TO frees a row for one who waits
a> BEGIN;
a> SAVEPOINT s;
a> UPDATE items SET qty = 0 WHERE id = 1;
-- waits
b> UPDATE items SET qty = qty + 1 WHERE id = 1 RETURNING qty;
a> ROLLBACK TO s;
b> \await
a> COMMIT;

\scenario ROLLBACK TO frees a key for one who waits
a> BEGIN;
a> SAVEPOINT s;
a> INSERT INTO items (id, name) VALUES (4, 'a');
-- waits
b> INSERT INTO items (id, name) VALUES (4, 'b');
a> ROLLBACK TO s;
b> \await
a> COMMIT;

\scenario ROLLBACK TO keeps the locks taken before the savepoint
a> BEGIN;
a> SELECT id FROM items WHERE id = 1 FOR SHARE;
a> SAVEPOINT s;
a> DELETE FROM items WHERE id = 1;
a> ROLLBACK TO s;
b> SELECT id FROM items WHERE id = 1 FOR SHARE NOWAIT;
b> SELECT id FROM items WHERE id = 1 FOR UPDATE NOWAIT;
a> COMMIT;

\scenario a read-only transaction refuses every write
BEGIN READ ONLY;
SAVEPOINT s;
UPDATE items SET qty = 0 WHERE false;
ROLLBACK TO s;
DELETE FROM items;
ROLLBACK TO s;
TRUNCATE moves;
ROLLBACK TO s;
MERGE INTO items USING moves ON id = item WHEN MATCHED THEN DELETE;
ROLLBACK TO s;
WITH gone AS (DELETE FROM moves) SELECT 1;
ROLLBACK TO s;
SELECT id FROM items FOR UPDATE;
COMMIT;

\scenario a transaction becomes read-only but not writable again
BEGIN;
DELETE FROM moves WHERE item = 1;
SAVEPOINT s;
SET TRANSACTION READ ONLY;
DELETE FROM moves;
ROLLBACK TO s;
DELETE FROM moves WHERE item = 2;
COMMIT;
BEGIN READ ONLY;
SELECT 1;
SET TRANSACTION READ WRITE;
ROLLBACK;

\scenario a session can be read-only by default
SET default_transaction_read_only = on;
DELETE FROM moves;
BEGIN READ WRITE;
DELETE FROM moves WHERE item = 1;
COMMIT;
