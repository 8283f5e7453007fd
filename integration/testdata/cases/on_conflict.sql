\i stock
\before restock
\after stocktake

\scenario DO NOTHING skips a taken key
INSERT INTO items (id, name) VALUES (1, 'skipped'), (4, 'added') ON CONFLICT (id) DO NOTHING RETURNING id;

\scenario DO NOTHING without a target covers every key
INSERT INTO items (id, code) VALUES (1, 'x'), (4, 'a'), (5, 'e') ON CONFLICT DO NOTHING RETURNING id;

\scenario DO NOTHING keeps the first of two new rows
INSERT INTO items (id, name) VALUES (4, 'first'), (4, 'second') ON CONFLICT DO NOTHING RETURNING name;

\scenario a skipped row takes none of its keys
INSERT INTO items (id, code) VALUES (1, 'x'), (4, 'x'), (4, 'y'), (5, 'y') ON CONFLICT DO NOTHING RETURNING id, code;

\scenario a conflict on another key is still an error
INSERT INTO items (id, code) VALUES (4, 'a') ON CONFLICT (id) DO NOTHING;
INSERT INTO items (id, code) VALUES (1, 'z') ON CONFLICT (code) DO UPDATE SET qty = 0;

\scenario ON CONFLICT on a table without keys
INSERT INTO moves VALUES (1, 5) ON CONFLICT DO NOTHING;
INSERT INTO moves VALUES (1, 5) ON CONFLICT (item) DO NOTHING;

\scenario NULL conflicts with nothing
INSERT INTO items (id, code) VALUES (4, NULL), (5, NULL) ON CONFLICT (code) DO UPDATE SET qty = 99;

\scenario DO UPDATE changes some rows and adds others
INSERT INTO items (id, qty) VALUES (1, 1), (4, 4) ON CONFLICT (id) DO UPDATE SET qty = items.qty + excluded.qty RETURNING *;

\scenario DO UPDATE with a condition
INSERT INTO items AS i (id, qty) VALUES (1, 15), (2, 15) ON CONFLICT (id) DO UPDATE SET qty = excluded.qty WHERE i.qty < excluded.qty RETURNING id;

\scenario DO UPDATE on a unique column
INSERT INTO items (id, code, name) VALUES (8, 'b', 'renamed') ON CONFLICT (code) DO UPDATE SET name = excluded.name RETURNING id;

\scenario ON CONFLICT names a constraint
INSERT INTO items (id) VALUES (1) ON CONFLICT ON CONSTRAINT items_pkey DO UPDATE SET name = 'named';
INSERT INTO items (id) VALUES (1) ON CONFLICT ON CONSTRAINT missing DO NOTHING;
INSERT INTO items (id) VALUES (1) ON CONFLICT ON CONSTRAINT items_qty_check DO NOTHING;

\scenario excluded holds the defaults
INSERT INTO items (id) VALUES (2) ON CONFLICT (id) DO UPDATE SET qty = excluded.qty, name = excluded.name;

\scenario DO UPDATE sets a list, a default and a subquery
INSERT INTO items (id, name) VALUES (1, 'x') ON CONFLICT (id) DO UPDATE SET (name, qty) = (excluded.name, DEFAULT), code = (SELECT max(delta)::text FROM moves WHERE item = excluded.id);

\scenario DO UPDATE changes the key itself
INSERT INTO items (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 7 RETURNING id, name;
INSERT INTO items (id) VALUES (2) ON CONFLICT (id) DO UPDATE SET id = 3;

\scenario DO UPDATE cannot change an old row twice
INSERT INTO items (id) VALUES (1), (1) ON CONFLICT (id) DO UPDATE SET qty = 0;

\scenario DO UPDATE cannot change a row that the statement added
INSERT INTO items (id) VALUES (4), (4) ON CONFLICT (id) DO UPDATE SET qty = 0;

\scenario the updated row is checked
INSERT INTO items (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = -1;
INSERT INTO items (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = NULL;
INSERT INTO items (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET code = 'b';

\scenario the proposed row is checked although it conflicts
INSERT INTO items (id, qty) VALUES (1, -1) ON CONFLICT DO NOTHING;
INSERT INTO items (id, qty) VALUES (1, NULL) ON CONFLICT (id) DO UPDATE SET qty = 1;

\scenario a skipped row needs no parent
INSERT INTO parts VALUES (1, 1);
INSERT INTO parts VALUES (1, 9) ON CONFLICT DO NOTHING;
INSERT INTO parts VALUES (1, 9) ON CONFLICT (id) DO UPDATE SET item = excluded.item;

\scenario upsert from a query
INSERT INTO items (id, qty) SELECT item, abs(delta) FROM moves ON CONFLICT (id) DO UPDATE SET qty = excluded.qty;

\scenario upsert with parameters
-- params: 2 | 5 | 3
INSERT INTO items (id, qty) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET qty = excluded.qty * $3 RETURNING qty;

\scenario upsert meets the transaction's own rows
BEGIN;
INSERT INTO items (id, qty) VALUES (4, 1) ON CONFLICT (id) DO UPDATE SET qty = items.qty + 1;
INSERT INTO items (id, qty) VALUES (4, 1) ON CONFLICT (id) DO UPDATE SET qty = items.qty + 1;
DELETE FROM items WHERE id = 1;
INSERT INTO items (id, qty) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET qty = items.qty + 1;
COMMIT;

\scenario upsert in WITH
WITH put AS (INSERT INTO items (id) VALUES (3), (4) ON CONFLICT (id) DO UPDATE SET qty = 1 RETURNING id, qty) INSERT INTO moves TABLE put;

\scenario upsert many rows
INSERT INTO items (id, qty) SELECT n, 1 FROM generate_series(2, 24000, 2) n ON CONFLICT DO NOTHING;
INSERT INTO items (id, qty) SELECT n, 1 FROM generate_series(1, 24000) n ON CONFLICT (id) DO UPDATE SET qty = items.qty + 1;
SELECT count(*), sum(qty) FROM items;
DELETE FROM items WHERE id > 6;

\scenario ON CONFLICT clauses that do not bind
INSERT INTO items (id) VALUES (1) ON CONFLICT DO UPDATE SET qty = 0;
INSERT INTO items (id) VALUES (1) ON CONFLICT (name) DO NOTHING;
INSERT INTO items (id) VALUES (1) ON CONFLICT (missing) DO NOTHING;
INSERT INTO items (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = qty + 1;
INSERT INTO items (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = 1 RETURNING excluded.qty;

\scenario a row that is skipped for one key does not take its other
INSERT INTO items (id, code) VALUES (7, 'm'), (8, 'm'), (8, 'n'), (9, NULL), (10, NULL), (9, 'o'), (11, 'o') ON CONFLICT DO NOTHING RETURNING id, code;
BEGIN;
INSERT INTO items (id, code) SELECT 100 + (n + 1) / 2, nullif(n / 2, 50)::text FROM generate_series(0, 24000) n ON CONFLICT DO NOTHING;
SELECT count(*), count(code), sum(code::int) FROM items WHERE id >= 100;
ROLLBACK;
