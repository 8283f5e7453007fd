\i family
\before new_family
\after family_census

\scenario a child needs its parent
INSERT INTO plain VALUES (1), (2), (NULL);
INSERT INTO plain VALUES (1), (9);

\scenario an updated child needs its parent
INSERT INTO plain VALUES (1);
UPDATE plain SET parent = 2;
UPDATE plain SET parent = 9;
UPDATE plain SET parent = NULL;

\scenario COPY needs parents
COPY plain (parent) FROM STDIN;
1
9
\.

\scenario a parent with a child cannot go
INSERT INTO plain VALUES (1);
DELETE FROM parents WHERE id < 3;
DELETE FROM parents WHERE id = 2;

\scenario a parent with a child cannot change its key
INSERT INTO plain VALUES (1);
UPDATE parents SET id = 7 WHERE id = 1;
UPDATE parents SET id = id, code = upper(code);

\scenario a parent can go after its child in one transaction
INSERT INTO plain VALUES (1);
BEGIN;
DELETE FROM plain;
DELETE FROM parents WHERE id = 1;
COMMIT;

\scenario a child finds a parent of the same transaction
BEGIN;
INSERT INTO parents VALUES (4);
INSERT INTO plain VALUES (4);
COMMIT;

\scenario a child does not find a parent that the transaction deleted
BEGIN;
DELETE FROM parents WHERE id = 1;
INSERT INTO plain VALUES (1);
COMMIT;

\scenario a child of the same transaction holds its parent
BEGIN;
INSERT INTO plain VALUES (1);
DELETE FROM parents WHERE id = 1;
COMMIT;

\scenario NO ACTION lets another row take the key over
INSERT INTO plain VALUES (1);
WITH gone AS (DELETE FROM parents WHERE id = 1 RETURNING id) INSERT INTO parents SELECT id, 'heir' FROM gone;

\scenario RESTRICT refuses a delete and a change of key
INSERT INTO restricted VALUES (1);
DELETE FROM parents WHERE id = 1;
UPDATE parents SET id = 7 WHERE id = 1;

\scenario a delete cascades
INSERT INTO cascading VALUES (1, 1), (2, 1), (3, 2);
DELETE FROM parents WHERE id = 1 RETURNING id;

\scenario a change of key cascades
INSERT INTO cascading VALUES (1, 1), (2, 2), (3, NULL);
UPDATE parents SET id = id + 10;

\scenario a delete cascades through a tree
INSERT INTO cascading VALUES (1, 1, NULL), (2, 2, 1), (3, 2, 2), (4, 2, 3), (5, 2, NULL);
DELETE FROM parents WHERE id = 1;

\scenario a delete cascades round a cycle
INSERT INTO cascading VALUES (1, NULL, 2), (2, NULL, 1), (3, NULL, 3);
DELETE FROM cascading WHERE id = 1;
DELETE FROM cascading WHERE id = 3;

\scenario a row may refer to a later one of its statement
INSERT INTO cascading VALUES (1, NULL, 2), (2, NULL, NULL);
INSERT INTO cascading VALUES (3, NULL, 4);

\scenario a cascade reaches the transaction's own rows
BEGIN;
INSERT INTO parents VALUES (4);
INSERT INTO cascading VALUES (1, 4), (2, 1);
UPDATE parents SET id = 5 WHERE id = 4;
DELETE FROM parents WHERE id = 1;
TABLE cascading;
COMMIT;

\scenario a refusal undoes the cascade
INSERT INTO cascading VALUES (1, 1);
INSERT INTO plain VALUES (1);
DELETE FROM parents WHERE id = 1;

\scenario a cascade obeys the child's checks
INSERT INTO cascading VALUES (1, 1);
UPDATE parents SET id = 100 WHERE id = 1;

\scenario a cascade follows MERGE and ON CONFLICT
INSERT INTO cascading VALUES (1, 1), (2, 2);
MERGE INTO parents USING (VALUES (1)) v (n) ON id = n WHEN MATCHED THEN DELETE;
INSERT INTO parents VALUES (2) ON CONFLICT (id) DO UPDATE SET id = 8;

\scenario a cascade over many rows
INSERT INTO cascading SELECT n, n % 2 + 1 FROM generate_series(1, 24000) n;
UPDATE parents SET id = 9 WHERE id = 1;
DELETE FROM parents WHERE id = 2;
SELECT parent, count(*) FROM cascading GROUP BY 1;
DELETE FROM parents WHERE id = 9;

\scenario SET NULL on a delete and a change of key
INSERT INTO loose (code) VALUES ('a'), ('b'), ('c');
DELETE FROM parents WHERE id = 1;
UPDATE parents SET code = 'z' WHERE id = 2;

\scenario SET DEFAULT needs the default's parent
INSERT INTO loose (parent) VALUES (1), (2);
DELETE FROM parents WHERE id = 1;
DELETE FROM parents WHERE id = 3;

\scenario a key of two columns is not checked if one is NULL
INSERT INTO paired VALUES (1, 'a'), (9, NULL), (NULL, 'z');
INSERT INTO paired VALUES (1, 'b');
UPDATE parents SET code = 'z' WHERE id = 1;

\scenario a large load needs parents
INSERT INTO plain SELECT CASE n WHEN 140000 THEN 9 ELSE 1 END FROM generate_series(1, 150000) n;

\scenario a parent's delete waits for a new child and fails
a> BEGIN;
a> INSERT INTO plain VALUES (1);
-- waits
b> DELETE FROM parents WHERE id = 1;
a> COMMIT;
b> \await

\scenario a parent's delete waits for a new child that is rolled back
a> BEGIN;
a> INSERT INTO plain VALUES (1);
-- waits
b> DELETE FROM parents WHERE id = 1;
a> ROLLBACK;
b> \await

\scenario a cascade waits for a new child and takes it too
a> BEGIN;
a> INSERT INTO cascading VALUES (1, 1);
-- waits
b> DELETE FROM parents WHERE id = 1;
a> COMMIT;
b> \await

\scenario a new child waits for its parent's delete and fails
a> BEGIN;
a> DELETE FROM parents WHERE id = 1;
-- waits
b> INSERT INTO plain VALUES (1);
a> COMMIT;
b> \await

\scenario a new child waits for a change of key that is rolled back
a> BEGIN;
a> UPDATE parents SET id = 7 WHERE id = 1;
-- waits
b> INSERT INTO plain VALUES (1);
a> ROLLBACK;
b> \await

\scenario a new child does not wait for an update that keeps the key
a> BEGIN;
a> UPDATE parents SET note = 'changed' WHERE id = 1;
b> INSERT INTO plain VALUES (1);
a> COMMIT;

\scenario children of one parent do not wait for each other
a> BEGIN;
a> INSERT INTO plain VALUES (1);
b> INSERT INTO plain VALUES (1);
b> UPDATE parents SET note = 'changed' WHERE id = 1;
a> COMMIT;

\scenario a child does not find an uncommitted parent
a> BEGIN;
a> INSERT INTO parents VALUES (4);
b> INSERT INTO plain VALUES (4);
a> COMMIT;

\scenario an old snapshot cannot give a child to a deleted parent
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE parents;
b> DELETE FROM parents WHERE id = 1;
a> INSERT INTO plain VALUES (1);
a> COMMIT;

\scenario an old snapshot cannot delete a parent with a new child
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> TABLE plain;
b> INSERT INTO plain VALUES (1);
a> DELETE FROM parents WHERE id = 1;
a> COMMIT;

\scenario actions are taken under an old snapshot
INSERT INTO cascading VALUES (1, 1, NULL), (2, 2, 1), (3, 2, NULL);
INSERT INTO loose VALUES (1, 'a');
BEGIN ISOLATION LEVEL REPEATABLE READ;
DELETE FROM parents WHERE id = 1;
UPDATE parents SET id = 7 WHERE id = 2;
COMMIT;

\scenario an old snapshot cannot cascade to a new child
a> BEGIN ISOLATION LEVEL SERIALIZABLE;
a> TABLE parents;
b> INSERT INTO cascading VALUES (1, 1, NULL);
a> DELETE FROM parents WHERE id = 1;
a> COMMIT;
