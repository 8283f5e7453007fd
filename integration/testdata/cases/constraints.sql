-- Checks.
CREATE TABLE c (a int CHECK (a > 0), b int, CHECK (a < b), CHECK (c.a <> 7), CONSTRAINT named CHECK (b < 100));
SELECT conname, contype, conkey, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true) FROM pg_constraint WHERE conrelid = 'c'::regclass ORDER BY 1;
INSERT INTO c VALUES (1, 2), (5, 50);
ALTER TABLE c ADD CHECK (b < 10);
ALTER TABLE c ADD CONSTRAINT named CHECK (b < 1000);
ALTER TABLE c ADD CHECK (b);
ALTER TABLE c ADD CONSTRAINT small CHECK (b < 10) NOT VALID;
INSERT INTO c VALUES (1, 20);
ALTER TABLE c VALIDATE CONSTRAINT small;
ALTER TABLE c RENAME CONSTRAINT small TO named;
ALTER TABLE c RENAME CONSTRAINT small TO tiny;
ALTER TABLE c DROP CONSTRAINT small;
ALTER TABLE c DROP CONSTRAINT IF EXISTS small, DROP CONSTRAINT tiny;
ALTER TABLE c RENAME a TO "A a";
ALTER TABLE c RENAME TO d;
INSERT INTO d VALUES (7, 20);
ALTER TABLE d ALTER b TYPE text;
ALTER TABLE d ALTER b TYPE bigint USING b * 2;
ALTER TABLE d DROP "A a";
SELECT conname, conkey, convalidated FROM pg_constraint WHERE conrelid = 'd'::regclass ORDER BY 1;
INSERT INTO d VALUES (100);

ALTER TABLE d ADD x int CHECK (x > 5) DEFAULT 1;
COMMENT ON CONSTRAINT named ON d IS 'bound';
SELECT obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE conname = 'named';
DROP TABLE d;

-- Names and definitions.
CREATE TABLE parent (id int PRIMARY KEY, a int UNIQUE, b text, c text, UNIQUE (b, c), UNIQUE (id), UNIQUE NULLS NOT DISTINCT (c) INCLUDE (a));
CREATE TABLE child_pkey (a int);
CREATE TABLE child (
    id bigint, parent int REFERENCES parent ON DELETE CASCADE, a int CONSTRAINT to_a REFERENCES parent (a) ON UPDATE SET NULL NOT DEFERRABLE,
    b text, c varchar(5), boss bigint REFERENCES child, FOREIGN KEY (c, b) REFERENCES parent (c, b) MATCH FULL, PRIMARY KEY (id));
CREATE TABLE a_table_with_a_name_that_is_long_enough_to_be_cut_in_the_names (and_a_column_with_a_name_that_is_long_too serial UNIQUE, b int PRIMARY KEY);
CREATE INDEX ON child (parent);
CREATE INDEX ON child (parent);
CREATE INDEX ON child (lower(b), a DESC, c NULLS FIRST) INCLUDE (boss) WHERE a > 0;
CREATE INDEX hashed ON child USING hash (b);
CREATE UNIQUE INDEX ON child (b, a);
CREATE INDEX CONCURRENTLY IF NOT EXISTS hashed ON child (a);
CREATE TABLE twin (LIKE child INCLUDING ALL);
SELECT conrelid::regclass::text, conname, contype, conkey, confrelid::regclass::text, confkey, conindid::regclass::text, confupdtype, confdeltype, confmatchtype,
    pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace ORDER BY 1, 2;
SELECT tablename, indexname, indexdef FROM pg_indexes WHERE schemaname = 'public' AND indexname NOT LIKE '%lower%' ORDER BY 2;
SELECT indexrelid::regclass::text, indnatts, indnkeyatts, indisunique, indisprimary, indkey::text, indoption::text, pg_get_indexdef(indexrelid, 1, true)
    FROM pg_index WHERE indrelid = 'child'::regclass ORDER BY 1;
SELECT relname, relkind, relhasindex, relhastriggers, relnatts FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1;

-- What cannot be defined.
CREATE TABLE x (a int PRIMARY KEY, b int PRIMARY KEY);
CREATE TABLE x (a int, PRIMARY KEY (b));
CREATE TABLE x (a int, UNIQUE (a, a));
CREATE TABLE x (a json UNIQUE);
CREATE TABLE x (a int CONSTRAINT parent UNIQUE);
CREATE TABLE x (a int CONSTRAINT c CHECK (a > 0), CONSTRAINT c UNIQUE (a));
CREATE TABLE x (a int NOT NULL DEFERRABLE);
CREATE TABLE x (a int REFERENCES missing);
CREATE TABLE x (a int REFERENCES child_pkey);
CREATE TABLE x (a int REFERENCES parent (b));
CREATE TABLE x (a int REFERENCES parent (missing));
CREATE TABLE x (a text REFERENCES parent);
CREATE TABLE x (a int, b int, FOREIGN KEY (a, b) REFERENCES parent);
CREATE TABLE x (a int, FOREIGN KEY (b) REFERENCES parent);
CREATE TEMP TABLE x (a int REFERENCES parent);
CREATE INDEX ON child (missing);
CREATE INDEX parent ON child (a);
CREATE INDEX ON child USING nothing (a);
CREATE UNIQUE INDEX ON child USING hash (a);
ALTER TABLE parent ADD PRIMARY KEY (a);
ALTER TABLE parent ALTER id DROP NOT NULL;
ALTER TABLE parent ALTER id TYPE text;
SELECT * FROM hashed;
BEGIN;
CREATE INDEX CONCURRENTLY ON child (a);
ROLLBACK;


-- Dependencies.
DROP INDEX parent_pkey;
DROP INDEX missing;
DROP INDEX child;
DROP TABLE hashed;
DROP TABLE parent;
ALTER TABLE parent DROP CONSTRAINT parent_pkey;
ALTER TABLE parent DROP a;
ALTER TABLE parent DROP a CASCADE;
ALTER TABLE child DROP a;
ALTER TABLE child RENAME b TO bee;
ALTER INDEX child_pkey1 RENAME TO child_key;
ALTER TABLE parent RENAME CONSTRAINT parent_pkey TO parent_key;
ALTER TABLE parent ALTER id TYPE bigint USING id + 0;
DROP INDEX child_parent_idx1, hashed;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid IN ('parent'::regclass, 'child'::regclass) ORDER BY 1;
SELECT indexdef FROM pg_indexes WHERE tablename IN ('parent', 'child') ORDER BY indexname;
INSERT INTO parent VALUES (1, 'b', 'c');
INSERT INTO child VALUES (1, 1, 'b', 'c', 1);
INSERT INTO child VALUES (2, 1, 'c', 'b', 1);
DROP TABLE parent CASCADE;
INSERT INTO child VALUES (2, 9, 'c', 'b', 1);
DROP TABLE child;

-- A new constraint must hold of the rows that are there, committed or not.
CREATE TABLE p (id int, n int);
CREATE TABLE c (id int, p int);
INSERT INTO p VALUES (1, NULL), (2, NULL), (NULL, 1), (NULL, 1);
INSERT INTO c VALUES (1, 1), (2, NULL), (3, 7);
ALTER TABLE p ADD UNIQUE (n);
ALTER TABLE p ADD UNIQUE NULLS NOT DISTINCT (id);
ALTER TABLE p ADD PRIMARY KEY (id);
CREATE UNIQUE INDEX by_id ON p (id);
INSERT INTO p VALUES (1, 5);
ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (id);
ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (id) NOT VALID;
INSERT INTO c VALUES (4, 8);
ALTER TABLE c VALIDATE CONSTRAINT c_p_fkey;
DROP INDEX by_id;
BEGIN;
INSERT INTO p VALUES (7, 7);
ALTER TABLE c VALIDATE CONSTRAINT c_p_fkey;
INSERT INTO c VALUES (4, 7);
ALTER TABLE c ADD PRIMARY KEY (id);
SAVEPOINT s;
INSERT INTO c VALUES (4, 1);
ROLLBACK TO s;
COMMIT;
BEGIN;
INSERT INTO c VALUES (5, 1);
ALTER TABLE c ADD UNIQUE (p);
ROLLBACK;
ALTER TABLE p ALTER id TYPE int USING id + 100;
ALTER TABLE c ALTER id TYPE int USING id / 2;
ALTER TABLE p ADD CONSTRAINT p_key PRIMARY KEY USING INDEX by_id;
DELETE FROM p WHERE id IS NULL;
ALTER TABLE p ADD CONSTRAINT p_key PRIMARY KEY USING INDEX by_id;
ALTER TABLE p ADD code int UNIQUE DEFAULT 1;
ALTER TABLE p ADD code serial UNIQUE;
DELETE FROM p WHERE id = 7;
SELECT conname, convalidated, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid IN ('p'::regclass, 'c'::regclass) ORDER BY 1;

-- A migration, with savepoints.
BEGIN;
ALTER TABLE c ADD label text;
UPDATE c SET label = 'no. ' || id;
ALTER TABLE c ALTER label SET NOT NULL;
SAVEPOINT s;
ALTER TABLE c DROP p;
DELETE FROM c WHERE id = 1;
ROLLBACK TO s;
ALTER TABLE c RENAME TO c2;
DELETE FROM c2 WHERE id = 2;
COMMIT;
SELECT * FROM c2 ORDER BY id;
BEGIN;
ALTER TABLE c2 RENAME id TO key;
ALTER TABLE c2 ADD flag boolean DEFAULT true;
ALTER TABLE c2 DROP label;
UPDATE c2 SET flag = false WHERE key = 3;
DELETE FROM c2 WHERE key = 4;
INSERT INTO c2 VALUES (1, 1) ON CONFLICT (key) DO UPDATE SET p = 2;
COMMIT;
SELECT * FROM c2 ORDER BY key;
TRUNCATE p RESTART IDENTITY CASCADE;
INSERT INTO p (id) VALUES (1) RETURNING code;

-- Temporary tables have keys too.
CREATE TEMP TABLE tp (id int PRIMARY KEY, v int);
CREATE TEMP TABLE tc (id int REFERENCES tp ON DELETE CASCADE);
INSERT INTO tp VALUES (1, 1), (2, 2), (3, 3);
INSERT INTO tp VALUES (1, 0);
INSERT INTO tp VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET v = 10;
INSERT INTO tc VALUES (1), (2);
INSERT INTO tc VALUES (4);
DELETE FROM tp WHERE id = 2;
UPDATE tp SET v = v + 1;
SELECT * FROM tp LEFT JOIN tc USING (id) ORDER BY id;
TRUNCATE tc;
SELECT count(*) FROM tc;

\scenario a new key waits for a writer, and then sees its rows
CREATE TABLE w (a int);
INSERT INTO w VALUES (1);
a> BEGIN;
a> INSERT INTO w VALUES (1);
-- waits
b> ALTER TABLE w ADD UNIQUE (a);
a> COMMIT;
b> \await

\scenario a writer waits for a change of columns, and then obeys it
CREATE TABLE y (a int);
a> BEGIN;
a> ALTER TABLE y ADD b int DEFAULT 2, ALTER a TYPE text;
-- waits
b> INSERT INTO y (a) VALUES (1);
a> COMMIT;
b> \await
SELECT * FROM y;

\scenario a second change of a table waits for the first
CREATE TABLE z AS SELECT 1 AS a;
a> BEGIN;
a> ALTER TABLE z ALTER a TYPE text;
b> BEGIN;
-- waits
b> ALTER TABLE z ADD UNIQUE (a);
a> COMMIT;
b> \await
-- waits
a> UPDATE z SET a = a || '!';
b> DROP TABLE z;
b> COMMIT;
a> \await

\scenario a snapshot outlives the keys that another drops
CREATE TABLE k (a serial PRIMARY KEY, b int);
CREATE TABLE l (a int REFERENCES k);
a> BEGIN ISOLATION LEVEL REPEATABLE READ;
a> SELECT 1;
b> DROP TABLE l;
b> ALTER TABLE k DROP a;
-- gateway only
a> SELECT count(*) >= 0 FROM pg_depend, pg_indexes, pg_constraint WHERE pg_get_constraintdef(oid) = indexdef AND objid = oid;
a> COMMIT;
