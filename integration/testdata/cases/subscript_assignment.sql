-- Assignment to parts of arrays and of jsonb.
CREATE TABLE carts (id int PRIMARY KEY, counts int[], prices numeric(6,2)[], codes varchar(3)[], waits interval[], doc jsonb);
INSERT INTO carts VALUES (1, '{1,2,3}', '{1.5}', '{a,b}', '{1 day}', '{"a": {"b": [1, 2]}, "n": 1}'), (2, NULL, NULL, '{}', NULL, NULL), (3, '{7}', '{}', NULL, '{}', '[1, {"a": 2}]');
UPDATE carts SET counts[1] = id * 10 RETURNING counts;
UPDATE carts SET counts[2] = 5, counts[5] = counts[1], prices[1] = 2.555, codes[1] = 'xy', waits[1] = '2 hours' RETURNING *;
UPDATE carts SET counts[cardinality(counts) + 1] = NULL RETURNING counts;
UPDATE carts SET counts[2:3] = ARRAY[8, 9, 10], prices[:1] = '{4}' RETURNING counts, prices;
UPDATE carts SET counts[5:] = '{0,0}', counts[9:10] = '{1,1}' RETURNING counts;
UPDATE carts SET counts[1:2] = NULL RETURNING counts;
UPDATE carts SET (counts[1], codes[2]) = (SELECT 99, 'z') WHERE id = 2 RETURNING counts, codes;
-- params: 2 | 42
UPDATE carts SET counts[$1] = $2 RETURNING counts;
UPDATE carts SET counts[1:3] = '{1}';
UPDATE carts SET counts[3:1] = '{1}';
UPDATE carts SET counts[NULL] = 1;
UPDATE carts SET counts['x'::text] = 1;
UPDATE carts SET counts[1] = true;
UPDATE carts SET codes[1] = 'long';
UPDATE carts SET id[1] = 1;
UPDATE carts SET counts[1] = DEFAULT;
UPDATE carts SET counts = '{}', counts[1] = 1;
UPDATE carts SET counts[1] = 1, counts = '{}';
-- refused
UPDATE carts SET counts[0] = 1;
-- refused
UPDATE carts SET counts[1][1] = 1;
-- refused
INSERT INTO carts (id, counts[2]) VALUES (9, 1);
INSERT INTO carts (id, counts[1], counts[2], doc['k']) VALUES (4, 1, 3, '1'), (5, 0, 4, NULL) RETURNING *;
INSERT INTO carts (id, counts[1:2]) SELECT 6, ARRAY[id, id] FROM carts WHERE id = 1 RETURNING counts;
INSERT INTO carts (id, counts[:2]) VALUES (7, '{1,2}');
INSERT INTO carts (id, counts, counts[1]) VALUES (7, '{1}', 2);
INSERT INTO carts (id, counts[1]) VALUES (7, DEFAULT);
INSERT INTO carts (id, counts) VALUES (4, '{50}') ON CONFLICT (id) DO UPDATE SET counts[2] = excluded.counts[1] RETURNING counts;
MERGE INTO carts USING (VALUES (5), (8)) v(id) ON carts.id = v.id WHEN MATCHED THEN UPDATE SET counts[2] = v.id WHEN NOT MATCHED THEN INSERT (id, counts[1]) VALUES (v.id, 0);
SELECT id, counts FROM carts;

UPDATE carts SET doc['a']['b'][-1] = '"last"', doc['a']['b'][4] = 'true' WHERE id = 1 RETURNING doc;
UPDATE carts SET doc['new'][2]['deep'] = to_jsonb(id), doc['n'] = NULL WHERE id IN (1, 2) RETURNING doc;
UPDATE carts SET doc[1]['a'] = '{"z": 1}', doc['3'][-2] = '0' WHERE id = 3 RETURNING doc;
UPDATE carts SET doc[1] = '1' WHERE id IN (4, 6) RETURNING doc;
UPDATE carts SET doc['n']['x'] = '1' WHERE id = 1;
UPDATE carts SET doc[-9] = '1' WHERE id = 3;
UPDATE carts SET doc['x'] = '1' WHERE id = 3;
UPDATE carts SET doc[NULL] = '1';
UPDATE carts SET doc[1:2] = '1';
UPDATE carts SET doc[1.5] = '1';
UPDATE carts SET doc['a'] = 1;
SELECT doc[1:] FROM carts;
SELECT id, doc FROM carts;
