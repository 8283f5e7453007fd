\i stock
\before restock
\after stocktake

\scenario a second update waits and builds on the first
a> BEGIN;
a> UPDATE items SET qty = qty + 1 WHERE id = 1;
-- waits
b> UPDATE items SET qty = qty * 2 WHERE id = 1 RETURNING qty;
a> COMMIT;
b> \await

\scenario a second update waits for one that is rolled back
a> BEGIN;
a> UPDATE items SET qty = qty + 1 WHERE id = 1;
-- waits
b> UPDATE items SET qty = qty * 2 WHERE id = 1 RETURNING qty;
a> ROLLBACK;
b> \await

\scenario an update that waited keeps the other's columns
a> BEGIN;
a> UPDATE items SET name = 'renamed' WHERE id = 1;
-- waits
b> UPDATE items SET qty = 0;
a> COMMIT;
b> \await

\scenario an update that waited tests its condition again
a> BEGIN;
a> UPDATE items SET qty = 0 WHERE id = 1 AND qty = 10;
-- waits
b> UPDATE items SET qty = 5 WHERE id = 1 AND qty = 10;
a> COMMIT;
b> \await

\scenario an update that waited finds its row deleted
a> BEGIN;
a> DELETE FROM items WHERE id = 1;
-- waits
b> UPDATE items SET qty = 5 WHERE id < 3 RETURNING id;
a> COMMIT;
b> \await

\scenario an update that waited follows a row whose key changed
a> BEGIN;
a> UPDATE items SET id = 7 WHERE id = 1;
-- waits
b> UPDATE items SET qty = 5 WHERE name = 'bolt' RETURNING id;
a> COMMIT;
b> \await

\scenario an update that waited is checked on the new values
a> BEGIN;
a> UPDATE items SET qty = qty - 6 WHERE id = 1;
-- waits
b> UPDATE items SET qty = qty - 6 WHERE id = 1;
a> COMMIT;
b> \await

\scenario an update that waited leaves out rows added meanwhile
a> BEGIN;
a> UPDATE items SET qty = 1 WHERE id = 1;
a> INSERT INTO items (id) VALUES (4);
-- waits
b> UPDATE items SET name = 'seen' RETURNING id;
a> COMMIT;
b> \await

\scenario a delete that waited leaves out rows that came to match
a> BEGIN;
a> UPDATE items SET qty = qty + 10;
-- waits
b> DELETE FROM items WHERE qty = 20;
a> COMMIT;
b> \await

\scenario an update with a join waits and builds on the first
a> BEGIN;
a> UPDATE items SET qty = 100 WHERE id = 2;
-- waits
b> UPDATE items SET qty = qty + delta FROM moves WHERE item = id RETURNING id, qty;
a> COMMIT;
b> \await

\scenario a delete waits and returns the updated row
a> BEGIN;
a> UPDATE moves SET delta = 0 WHERE item = 1;
-- waits
b> DELETE FROM moves WHERE item = 1 RETURNING delta;
a> COMMIT;
b> \await

\scenario a row is deleted only once
a> BEGIN;
a> DELETE FROM moves WHERE item = 1;
-- waits
b> DELETE FROM moves RETURNING item;
a> COMMIT;
b> \await

\scenario three updates of a row take turns
a> BEGIN;
a> UPDATE items SET name = name || 'a' WHERE id = 1;
b> BEGIN;
-- waits
b> UPDATE items SET name = name || 'b' WHERE id = 1;
a> COMMIT;
b> \await
-- waits
c> UPDATE items SET name = name || 'c' WHERE id = 1;
b> COMMIT;
c> \await

\scenario two who wait for one row both get it
a> BEGIN;
a> UPDATE items SET qty = qty + 1 WHERE id = 1;
-- waits
b> UPDATE items SET qty = qty + 10 WHERE id = 1;
-- waits
c> UPDATE items SET qty = qty + 100 WHERE id = 1;
a> COMMIT;
b> \await
c> \await

\scenario writers of different rows do not wait
a> BEGIN;
a> UPDATE items SET qty = 1 WHERE id = 1;
a> DELETE FROM moves WHERE item = 1;
b> BEGIN;
b> UPDATE items SET qty = 2 WHERE id = 2;
b> DELETE FROM moves WHERE item = 2;
b> INSERT INTO items (id) VALUES (4);
b> COMMIT;
a> COMMIT;

\scenario a reader does not wait for a writer
a> BEGIN;
a> UPDATE items SET qty = 0;
a> DELETE FROM moves;
b> TABLE items;
b> TABLE moves;
a> COMMIT;

\scenario a failed statement frees its transaction's rows
a> BEGIN;
a> UPDATE items SET qty = 0 WHERE id = 1;
-- waits
b> UPDATE items SET qty = qty + 1 WHERE id = 1 RETURNING qty;
a> SELECT 1 / 0;
b> \await
a> ROLLBACK;

\scenario a large update waits for a small one
a> INSERT INTO items (id) SELECT generate_series(10, 24000);
a> BEGIN;
a> UPDATE items SET qty = 5 WHERE id = 11;
-- waits
b> UPDATE items SET qty = qty + 1;
a> COMMIT;
b> \await
a> DELETE FROM items WHERE id > 12;

\scenario a small update waits for a large one
a> INSERT INTO items (id) SELECT generate_series(10, 24000);
a> BEGIN;
a> UPDATE items SET qty = qty + 1;
-- waits
b> UPDATE items SET qty = qty * 5 WHERE id = 11;
a> COMMIT;
b> \await
a> DELETE FROM items WHERE id > 12;

\scenario a truncate waits for a writer
a> BEGIN;
a> UPDATE moves SET delta = 0 WHERE item = 1;
a> INSERT INTO moves VALUES (9, 9);
-- waits
b> TRUNCATE moves;
a> COMMIT;
b> \await

\scenario an insert waits for a key and fails
a> BEGIN;
a> INSERT INTO items (id, name) VALUES (4, 'a');
-- waits
b> INSERT INTO items (id, name) VALUES (4, 'b');
a> COMMIT;
b> \await

\scenario an insert waits for a key that is rolled back
a> BEGIN;
a> INSERT INTO items (id, code) VALUES (4, 'x');
-- waits
b> INSERT INTO items (id, code) VALUES (5, 'x');
a> ROLLBACK;
b> \await

\scenario an insert waits for a key that is being deleted
a> BEGIN;
a> DELETE FROM items WHERE id = 1;
-- waits
b> INSERT INTO items (id, name) VALUES (1, 'b');
a> COMMIT;
b> \await

\scenario an insert waits for a delete that is rolled back
a> BEGIN;
a> DELETE FROM items WHERE id = 1;
-- waits
b> INSERT INTO items (id, name) VALUES (1, 'b');
a> ROLLBACK;
b> \await

\scenario an update waits for the key that it wants
a> BEGIN;
a> UPDATE items SET code = 'x' WHERE id = 1;
-- waits
b> UPDATE items SET code = 'x' WHERE id = 2;
a> COMMIT;
b> \await

\scenario an insert waits for a large load with its key
a> BEGIN;
a> INSERT INTO items (id) SELECT generate_series(10, 24000);
-- waits
b> INSERT INTO items (id) VALUES (20000);
a> COMMIT;
b> \await
a> DELETE FROM items WHERE id > 12;

\scenario DO NOTHING waits for a key and skips it
a> BEGIN;
a> INSERT INTO items (id, name) VALUES (4, 'a');
-- waits
b> INSERT INTO items (id, name) VALUES (4, 'b'), (5, 'b') ON CONFLICT DO NOTHING RETURNING id;
a> COMMIT;
b> \await

\scenario DO UPDATE waits for a new row and updates it
a> BEGIN;
a> INSERT INTO items (id, qty) VALUES (4, 1);
-- waits
b> INSERT INTO items (id, qty) VALUES (4, 1) ON CONFLICT (id) DO UPDATE SET qty = items.qty + 1 RETURNING qty;
a> COMMIT;
b> \await

\scenario DO UPDATE waits for an update and builds on it
a> BEGIN;
a> UPDATE items SET qty = 50 WHERE id = 1;
-- waits
b> INSERT INTO items (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = items.qty + 1 RETURNING qty;
a> COMMIT;
b> \await

\scenario DO UPDATE waits for a delete and inserts
a> BEGIN;
a> DELETE FROM items WHERE id = 1;
-- waits
b> INSERT INTO items (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = items.qty + 1 RETURNING qty;
a> COMMIT;
b> \await

\scenario DO UPDATE locks a row that its condition leaves alone
a> BEGIN;
a> INSERT INTO items (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = 0 WHERE false;
b> SELECT id FROM items WHERE id = 1 FOR UPDATE NOWAIT;
a> COMMIT;

\scenario MERGE waits and chooses its clause again
a> BEGIN;
a> UPDATE items SET qty = 0 WHERE id = 1;
-- waits
b> MERGE INTO items USING moves ON id = item WHEN MATCHED AND qty = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET name = 'kept';
a> COMMIT;
b> \await

\scenario MERGE waits for a delete and inserts
a> BEGIN;
a> DELETE FROM items WHERE id = 1;
-- waits
b> MERGE INTO items USING moves ON id = item WHEN MATCHED THEN UPDATE SET name = 'old' WHEN NOT MATCHED THEN INSERT (id) VALUES (item);
a> COMMIT;
b> \await

\scenario FOR UPDATE makes a writer wait
a> BEGIN;
a> SELECT qty FROM items WHERE id = 1 FOR UPDATE;
-- waits
b> UPDATE items SET qty = qty + 1 WHERE id = 1 RETURNING qty;
a> UPDATE items SET qty = 50 WHERE id = 1;
a> COMMIT;
b> \await

\scenario FOR UPDATE waits and returns the new row
a> BEGIN;
a> UPDATE items SET qty = 50 WHERE id = 1;
a> DELETE FROM items WHERE id = 2;
-- waits
b> SELECT id, qty FROM items ORDER BY id FOR UPDATE;
a> COMMIT;
b> \await

\scenario FOR UPDATE with LIMIT moves on when its row stops matching
a> BEGIN;
a> UPDATE items SET qty = 0 WHERE id = 1;
-- waits
b> SELECT id FROM items WHERE qty > 0 ORDER BY id LIMIT 1 FOR UPDATE;
a> COMMIT;
b> \await

\scenario FOR UPDATE outside a transaction holds nothing
a> SELECT id FROM items FOR UPDATE;
b> SELECT id FROM items FOR UPDATE NOWAIT;

\scenario NOWAIT fails on a locked row only
a> BEGIN;
a> UPDATE items SET qty = 0 WHERE id = 1;
b> SELECT id FROM items FOR UPDATE NOWAIT;
b> SELECT id FROM items WHERE id > 1 FOR UPDATE NOWAIT;
a> SELECT id FROM items FOR UPDATE NOWAIT;
a> COMMIT;

\scenario SKIP LOCKED gives each worker its own row
a> BEGIN;
a> SELECT id FROM items ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
b> BEGIN;
b> SELECT id FROM items ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
c> SELECT id FROM items ORDER BY id FOR UPDATE SKIP LOCKED;
a> SELECT id FROM items ORDER BY id FOR UPDATE SKIP LOCKED;
a> COMMIT;
b> COMMIT;

\scenario a queue is served by SKIP LOCKED in a subquery
a> BEGIN;
a> DELETE FROM items WHERE id = (SELECT id FROM items ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id;
b> WITH next AS (SELECT id FROM items ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) UPDATE items SET name = 'taken' FROM next WHERE items.id = next.id RETURNING items.id;
a> COMMIT;

\scenario FOR SHARE admits sharers and no writer
a> BEGIN;
a> SELECT id FROM items WHERE id = 1 FOR SHARE;
b> BEGIN;
b> SELECT id FROM items WHERE id = 1 FOR SHARE;
-- waits
c> UPDATE items SET qty = 0 WHERE id = 1;
a> COMMIT;
b> SELECT qty FROM items WHERE id = 1;
b> COMMIT;
c> \await

\scenario FOR KEY SHARE admits an update that keeps the keys
a> BEGIN;
a> SELECT id FROM items WHERE id = 1 FOR KEY SHARE;
b> UPDATE items SET qty = 0 WHERE id = 1;
b> SELECT id FROM items WHERE id = 1 FOR NO KEY UPDATE NOWAIT;
b> SELECT id FROM items WHERE id = 1 FOR UPDATE NOWAIT;
-- waits
b> UPDATE items SET id = 7 WHERE id = 1;
a> COMMIT;
b> \await

\scenario FOR NO KEY UPDATE admits only FOR KEY SHARE
a> BEGIN;
a> SELECT id FROM items WHERE id = 1 FOR NO KEY UPDATE;
b> SELECT id FROM items FOR KEY SHARE SKIP LOCKED;
b> SELECT id FROM items FOR SHARE SKIP LOCKED;
b> SELECT id FROM items FOR NO KEY UPDATE SKIP LOCKED;
a> COMMIT;

\scenario FOR UPDATE locks both sides of a join unless OF names one
a> BEGIN;
a> SELECT id, delta FROM items JOIN moves ON item = id WHERE id = 1 FOR UPDATE;
a> SELECT id, delta FROM items i JOIN moves ON item = id WHERE id = 2 FOR UPDATE OF i;
b> SELECT id FROM items FOR UPDATE SKIP LOCKED;
b> SELECT item FROM moves FOR UPDATE SKIP LOCKED;
a> COMMIT;

\scenario FOR UPDATE needs rows that are a table's
SELECT count(*) FROM items FOR UPDATE;
SELECT DISTINCT qty FROM items FOR UPDATE;
SELECT qty FROM items GROUP BY qty FOR SHARE;
SELECT id FROM items UNION SELECT 1 FOR UPDATE;
SELECT id FROM items LEFT JOIN moves ON item = id FOR UPDATE;
SELECT id FROM items FOR UPDATE OF moves;

\scenario a deadlock on rows fails one and frees the other
a> BEGIN;
a> UPDATE items SET qty = 1 WHERE id = 1;
b> BEGIN;
b> UPDATE items SET qty = 2 WHERE id = 2;
-- waits
a> UPDATE items SET qty = qty + 1 WHERE id = 2;
b> UPDATE items SET qty = 2 WHERE id = 1;
a> \await
b> COMMIT;
a> COMMIT;

\scenario a deadlock on keys
a> BEGIN;
a> INSERT INTO items (id) VALUES (4);
b> BEGIN;
b> INSERT INTO items (id) VALUES (5);
-- waits
a> INSERT INTO items (id) VALUES (5);
b> INSERT INTO items (id) VALUES (4);
a> \await
b> ROLLBACK;
a> COMMIT;

\scenario a deadlock of two sharers who both write
a> BEGIN;
a> SELECT id FROM items WHERE id = 1 FOR SHARE;
b> BEGIN;
b> SELECT id FROM items WHERE id = 1 FOR SHARE;
-- waits
a> UPDATE items SET qty = 1 WHERE id = 1;
b> UPDATE items SET qty = 2 WHERE id = 1;
a> \await
b> ROLLBACK;
a> COMMIT;

\scenario a deadlock of three across two tables
a> BEGIN;
a> UPDATE items SET qty = 1 WHERE id = 1;
b> BEGIN;
b> UPDATE items SET qty = 2 WHERE id = 2;
c> BEGIN;
c> DELETE FROM moves WHERE item = 1;
-- waits
a> UPDATE items SET qty = qty + 1 WHERE id = 2;
-- waits
b> UPDATE moves SET delta = 0 WHERE item = 1;
c> DELETE FROM items WHERE id = 1;
b> \await
b> COMMIT;
a> \await
a> COMMIT;
c> ROLLBACK;

\scenario a savepoint recovers from a deadlock
a> BEGIN;
a> UPDATE items SET qty = 1 WHERE id = 1;
b> BEGIN;
b> UPDATE items SET qty = 2 WHERE id = 2;
b> SAVEPOINT s;
-- waits
a> UPDATE items SET qty = qty + 1 WHERE id = 2;
b> UPDATE items SET qty = 2 WHERE id = 1;
b> ROLLBACK TO s;
b> COMMIT;
a> \await
a> COMMIT;

\scenario lock_timeout ends a wait for a row
a> BEGIN;
a> UPDATE items SET qty = 1 WHERE id = 2;
b> SET lock_timeout = '20ms';
b> UPDATE items SET qty = 2;
c> SELECT id FROM items FOR UPDATE SKIP LOCKED;
a> COMMIT;

\scenario lock_timeout ends a wait for a key
a> BEGIN;
a> INSERT INTO items (id) VALUES (4);
b> BEGIN;
b> SET LOCAL lock_timeout = 20;
b> INSERT INTO items (id) VALUES (4);
b> COMMIT;
b> SHOW lock_timeout;
a> COMMIT;

\scenario statement_timeout ends a wait
a> BEGIN;
a> DELETE FROM items WHERE id = 1;
b> SET statement_timeout = '200ms';
b> DELETE FROM items WHERE id = 1;
a> ROLLBACK;

\scenario an idle transaction is ended and frees its rows
b> BEGIN;
b> UPDATE items SET qty = 0 WHERE id = 1;
b> SET LOCAL idle_in_transaction_session_timeout = '50ms';
a> UPDATE items SET qty = qty + 1 WHERE id = 1 RETURNING qty;
b> COMMIT;

\scenario DO NOTHING waits for a delete and then inserts
a> BEGIN;
a> DELETE FROM items WHERE id = 3;
-- waits
b> INSERT INTO items (id, name) VALUES (3, 'again'), (2, 'no') ON CONFLICT DO NOTHING RETURNING id;
a> COMMIT;
b> \await

\scenario DO NOTHING skips a key whose delete is rolled back
a> BEGIN;
a> DELETE FROM items WHERE id = 3;
-- waits
b> INSERT INTO items (id, name) VALUES (3, 'again') ON CONFLICT (id) DO NOTHING RETURNING 1 / (id - 3);
a> ROLLBACK;
b> \await

\scenario DO NOTHING keeps no lock on a key that it skips
a> BEGIN;
a> INSERT INTO items (id, name) VALUES (3, 'a') ON CONFLICT DO NOTHING;
b> INSERT INTO items (id, name) VALUES (3, 'b') ON CONFLICT DO NOTHING;
b> DELETE FROM items WHERE id = 3;
a> COMMIT;

\scenario DO NOTHING skips most of many rows
INSERT INTO items (id) SELECT generate_series(1, 30000) ON CONFLICT DO NOTHING;
INSERT INTO items (id) SELECT generate_series(1, 30005) ON CONFLICT DO NOTHING RETURNING id;
DELETE FROM items WHERE id > 3;
