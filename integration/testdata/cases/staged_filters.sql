-- A filter finds the same rows while they are staged, just committed and stored.
CREATE TABLE docs (id int, j jsonb, c char(3), f float8, at date);
BEGIN;
INSERT INTO docs VALUES (1, '{"a": 1.0}', 'x', 0, '2027-01-02');
SELECT id FROM docs WHERE j = '{"a": 1}';
SELECT id FROM docs WHERE c = 'x  ' AND f = '-0' AND at = timestamp '2027-01-02';
COMMIT;
SELECT id FROM docs WHERE j = '{"a": 1}';
DELETE FROM docs WHERE j = '{"a": 1.00}';

-- Two rows may share a deferred key for a while.
CREATE TABLE turns (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, v text);
INSERT INTO turns VALUES (1, 'a'), (2, 'b');
BEGIN;
UPDATE turns SET id = 1 WHERE v = 'b';
UPDATE turns SET v = 'c' WHERE v = 'b';
SELECT * FROM turns WHERE id = 1;
DELETE FROM turns WHERE id = 1;
COMMIT;
SELECT * FROM turns;
