-- A definition is stored as text, which must keep the grouping of its operators.
CREATE TABLE flags (id int, b bool, c bool, at timestamp, list int[]);
INSERT INTO flags VALUES (1, true, false, '2020-01-01', '{1,2}'), (2, NULL, true, NULL, NULL), (3, false, NULL, '2021-06-01', '{}');
CREATE VIEW tests AS SELECT id, (b AND c) IS NULL AS t1, (NOT b) IS NULL AS t2, (b OR c) = ANY (ARRAY[false]) AS t3,
  (b OR c) BETWEEN false AND false AS t4, (b OR c) IN (SELECT false) AS t5, (id BETWEEN 1 AND 2) BETWEEN false AND (c OR b) AS t6,
  (b OR c) IN (true, NULL) AS t7, (id IN (SELECT 1))::int AS t8, (NOT b) IS UNKNOWN AS t9 FROM flags;
SELECT * FROM tests;
CREATE VIEW parts AS SELECT id, at AT TIME ZONE ('Asia/' || 'Tokyo') AS zoned, (CASE WHEN b THEN list END)[1] AS chosen,
  (coalesce(list, '{7}'))[1] AS filled, (ARRAY[id, 5])[2] AS built FROM flags;
SELECT * FROM parts;
CREATE VIEW leaders AS SELECT id FROM flags ORDER BY id / 2 FETCH FIRST (1 + 1) ROWS WITH TIES;
SELECT * FROM leaders;
CREATE MATERIALIZED VIEW unknowns AS SELECT id FROM flags WHERE (b AND c) IS NULL;
REFRESH MATERIALIZED VIEW unknowns;
SELECT * FROM unknowns;

CREATE DOMAIN unsure AS bool CHECK ((NOT VALUE) IS NULL);
SELECT true::unsure;
SELECT NULL::unsure;
CREATE TABLE rules (id int, b bool, c bool, open bool GENERATED ALWAYS AS ((b AND c) IS NULL) STORED,
  fallback bool DEFAULT ((NOT true) IS NULL), CHECK ((b OR c) IS NOT NULL));
CREATE UNIQUE INDEX one_open ON rules (id) WHERE (b AND c) IS NULL;
INSERT INTO rules (id, b, c) VALUES (1, NULL, true), (1, true, true), (2, false, false) RETURNING *;
INSERT INTO rules (id, b, c) VALUES (3, NULL, false);
ALTER TABLE rules RENAME b TO first;
INSERT INTO rules (id, first, c) VALUES (1, NULL, true);
INSERT INTO rules (id, first, c) VALUES (1, NULL, true) ON CONFLICT (id) WHERE (first AND c) IS NULL DO NOTHING;
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'rules'::regclass;

-- It must keep the quotes of its names too.
CREATE VIEW running AS SELECT id, sum(id) OVER w AS total, sum(id) OVER "By Id" AS back, sum(id) OVER ("By Id" ROWS 1 PRECEDING) AS pair
  FROM flags WINDOW w AS (ORDER BY id), "By Id" AS (ORDER BY id DESC);
SELECT * FROM running;
DELETE FROM running;
CREATE VIEW paired AS SELECT "Both Sides".id FROM flags JOIN rules USING (id) AS "Both Sides";
SELECT * FROM paired;
