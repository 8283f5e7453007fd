-- Deferred constraints.
CREATE TABLE author (id int PRIMARY KEY, name text);
CREATE TABLE book (id int PRIMARY KEY, author int CONSTRAINT wrote REFERENCES author DEFERRABLE INITIALLY DEFERRED, editor int);
ALTER TABLE book ADD CONSTRAINT edited FOREIGN KEY (editor) REFERENCES author ON DELETE RESTRICT DEFERRABLE;
CREATE TABLE seat (id int PRIMARY KEY DEFERRABLE, place int CONSTRAINT one_place UNIQUE INITIALLY DEFERRED);
CREATE TABLE bad (a int REFERENCES seat);
CREATE TABLE bad (a int REFERENCES seat (place));
CREATE TABLE bad (a int UNIQUE NOT DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE bad (a int UNIQUE DEFERRABLE DEFERRABLE);
SELECT conname, condeferrable, condeferred, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 2200 ORDER BY 1;
SELECT constraint_name::text, is_deferrable::text, initially_deferred::text FROM information_schema.table_constraints WHERE table_name = 'seat' AND constraint_type <> 'CHECK';
INSERT INTO book VALUES (1, 1);
BEGIN;
INSERT INTO book VALUES (1, 1), (2, 2), (3, 3), (4, NULL);
INSERT INTO book VALUES (5, 5);
INSERT INTO author VALUES (1);
UPDATE book SET author = 1 WHERE id IN (2, 5);
DELETE FROM book WHERE id = 3;
DELETE FROM author;
INSERT INTO author VALUES (1);
COMMIT;
BEGIN;
DELETE FROM author;
COMMIT;
BEGIN;
SAVEPOINT clean;
INSERT INTO book VALUES (6, 6);
SAVEPOINT owing;
SET CONSTRAINTS edited IMMEDIATE;
SET CONSTRAINTS ALL IMMEDIATE;
ROLLBACK TO owing;
DROP TABLE book;
ROLLBACK TO owing;
INSERT INTO author VALUES (6);
SET CONSTRAINTS public.wrote IMMEDIATE;
INSERT INTO book VALUES (7, 7);
ROLLBACK TO owing;
INSERT INTO book VALUES (7, 7);
ROLLBACK TO clean;
INSERT INTO book VALUES (8, 1, 8);
ROLLBACK TO clean;
SET CONSTRAINTS nothing DEFERRED;
ROLLBACK TO clean;
SET CONSTRAINTS book_pkey DEFERRED;
ROLLBACK TO clean;
SET CONSTRAINTS ALL DEFERRED;
INSERT INTO book VALUES (8, 1, 8);
INSERT INTO author VALUES (8);
COMMIT;
BEGIN;
SET CONSTRAINTS ALL DEFERRED;
DELETE FROM author WHERE id = 8;
ROLLBACK;
BEGIN;
INSERT INTO book SELECT n, n FROM generate_series(100, 12000) n;
INSERT INTO author SELECT n FROM generate_series(101, 12000) n;
SAVEPOINT owing;
SET CONSTRAINTS ALL IMMEDIATE;
ROLLBACK TO owing;
DELETE FROM book WHERE id = 100;
COMMIT;
ALTER TABLE book ALTER CONSTRAINT wrote NOT DEFERRABLE;
ALTER TABLE book ALTER CONSTRAINT book_pkey DEFERRABLE;
BEGIN;
INSERT INTO book VALUES (9, 9);
ROLLBACK;

INSERT INTO seat VALUES (1, 1), (2, 2);
INSERT INTO seat VALUES (1, 3) ON CONFLICT DO NOTHING;
BEGIN;
UPDATE seat SET place = 2 WHERE id = 1;
UPDATE seat SET place = 1 WHERE id = 2;
INSERT INTO seat VALUES (3, 1);
DELETE FROM seat WHERE id = 3;
COMMIT;
BEGIN;
INSERT INTO seat VALUES (3, 1), (4, 4);
COMMIT;
SELECT * FROM seat;

-- A statement's own cascade may repair a reference.
CREATE TABLE node (id int PRIMARY KEY, parent int REFERENCES node ON UPDATE CASCADE);
INSERT INTO node VALUES (1, NULL), (2, NULL);
UPDATE node SET id = 10, parent = 1 WHERE id = 1;
SELECT * FROM node;

ALTER TABLE book ALTER CONSTRAINT wrote INITIALLY DEFERRED;

\scenario a deferred check waits for the parent's deleter
a> INSERT INTO author VALUES (20);
a> BEGIN;
a> DELETE FROM author WHERE id = 20;
b> BEGIN;
b> INSERT INTO book VALUES (20, 20);
-- waits
b> COMMIT;
a> COMMIT;
b> \await

\scenario a deferred check sees a parent that came later
a> BEGIN;
a> INSERT INTO book VALUES (21, 21);
b> INSERT INTO author VALUES (21);
a> COMMIT;
