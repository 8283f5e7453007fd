\i stock
\before restock
\after stocktake

\scenario MERGE updates what matches
MERGE INTO items USING moves ON id = item WHEN MATCHED THEN UPDATE SET qty = qty + delta;

\scenario MERGE inserts what does not match
MERGE INTO items USING moves ON id = item WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (item, delta);

\scenario MERGE deletes what matches
MERGE INTO items i USING moves m ON i.id = m.item WHEN MATCHED THEN DELETE;

\scenario MERGE takes the first clause that applies
MERGE INTO items USING moves ON id = item
WHEN MATCHED AND qty + delta = 0 THEN DELETE
WHEN MATCHED AND delta < 100 THEN UPDATE SET qty = qty + delta
WHEN MATCHED THEN UPDATE SET qty = 0
WHEN NOT MATCHED AND delta < 0 THEN DO NOTHING
WHEN NOT MATCHED THEN INSERT VALUES (item, 'new', delta);

\scenario MERGE does not count DO NOTHING
MERGE INTO items USING moves ON id = item WHEN MATCHED AND id = 1 THEN DO NOTHING WHEN MATCHED THEN UPDATE SET name = NULL;
MERGE INTO items USING moves ON id = item WHEN MATCHED THEN DO NOTHING;

\scenario MERGE has several updates of different columns
MERGE INTO items USING moves ON id = item WHEN MATCHED AND delta > 0 THEN UPDATE SET name = 'up' WHEN MATCHED THEN UPDATE SET qty = DEFAULT, code = 'down';

\scenario MERGE deletes what the source lacks
MERGE INTO items USING moves ON id = item WHEN NOT MATCHED BY SOURCE THEN DELETE;

\scenario MERGE makes a table like its source
MERGE INTO items USING moves ON id = item
WHEN MATCHED THEN UPDATE SET qty = abs(delta)
WHEN NOT MATCHED BY TARGET THEN INSERT (id, qty) VALUES (item, delta)
WHEN NOT MATCHED BY SOURCE AND qty > 0 THEN UPDATE SET qty = 0;

\scenario MERGE returns its actions
MERGE INTO items i USING moves m ON id = item
WHEN MATCHED AND delta < 0 THEN DELETE WHEN MATCHED THEN UPDATE SET qty = delta WHEN NOT MATCHED THEN INSERT (id) VALUES (item)
RETURNING merge_action(), i.id, i.qty, m.delta;

\scenario MERGE returns the source's columns and then the target's
MERGE INTO items USING moves ON id = item WHEN MATCHED THEN UPDATE SET qty = 1 RETURNING *;

\scenario MERGE from parameters
-- params: 4 | 9
MERGE INTO items USING (VALUES ($1::int)) v (n) ON id = n WHEN MATCHED THEN UPDATE SET qty = $2 WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (n, $2);

\scenario MERGE from an aggregate in WITH
WITH totals AS (SELECT item % 2 + 1 AS id, sum(abs(delta)) AS n FROM moves GROUP BY 1)
MERGE INTO items USING totals t ON items.id = t.id WHEN MATCHED THEN UPDATE SET qty = n;

\scenario MERGE from its own target
MERGE INTO items t USING items s ON t.id = s.id + 1 WHEN MATCHED THEN UPDATE SET qty = s.qty WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (s.id + 1, s.qty);

\scenario MERGE from an empty source
MERGE INTO items USING parts p ON items.id = p.item WHEN MATCHED THEN DELETE WHEN NOT MATCHED BY SOURCE AND qty > 15 THEN UPDATE SET name = 'unused';

\scenario MERGE in WITH
WITH merged AS (MERGE INTO items USING moves ON id = item WHEN MATCHED THEN UPDATE SET qty = 2 RETURNING id) SELECT count(*) FROM merged;

\scenario MERGE inserts default values
MERGE INTO moves USING items ON id = item WHEN NOT MATCHED THEN INSERT DEFAULT VALUES;

\scenario MERGE cannot change a row twice
MERGE INTO items USING (VALUES (1), (1)) v (n) ON id = n WHEN MATCHED THEN UPDATE SET qty = 0;
MERGE INTO items USING (VALUES (1), (1)) v (n) ON id = n WHEN MATCHED THEN DELETE;

\scenario MERGE may match a row twice if it acts once
MERGE INTO items USING (VALUES (1, true), (1, false)) v (n, act) ON id = n WHEN MATCHED AND act THEN UPDATE SET qty = 0;

\scenario MERGE obeys constraints
MERGE INTO items USING (VALUES (4), (4)) v (n) ON id = n WHEN NOT MATCHED THEN INSERT (id) VALUES (n);
MERGE INTO items USING moves ON id = item WHEN MATCHED THEN UPDATE SET qty = delta;
MERGE INTO parts USING moves m ON false WHEN NOT MATCHED THEN INSERT VALUES (m.item, m.item);

\scenario MERGE evaluates only the clause that applies
MERGE INTO items USING moves ON id = item WHEN MATCHED AND delta = 5 THEN DELETE WHEN MATCHED THEN UPDATE SET qty = abs(100 / (delta - 5));

\scenario MERGE meets the transaction's own rows
BEGIN;
INSERT INTO items (id) VALUES (4);
DELETE FROM items WHERE id = 1;
MERGE INTO items USING moves ON id = item WHEN MATCHED THEN UPDATE SET name = 'met' WHEN NOT MATCHED THEN INSERT (id) VALUES (item);
COMMIT;

\scenario MERGE statements that do not bind
MERGE INTO items USING moves ON id = item WHEN MATCHED THEN DELETE WHEN MATCHED THEN UPDATE SET qty = 0;
MERGE INTO items USING moves ON id = item WHEN NOT MATCHED THEN INSERT (id) VALUES (qty);
MERGE INTO items USING moves ON id = item WHEN NOT MATCHED BY SOURCE THEN UPDATE SET qty = delta;
MERGE INTO items USING items ON true WHEN MATCHED THEN DELETE;
SELECT merge_action();
