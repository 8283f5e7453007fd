CREATE TABLE t (id int);

-- A transaction reads its own rows, and ROLLBACK takes them back.
BEGIN;
INSERT INTO t VALUES (1);
INSERT INTO t SELECT id + 1 FROM t;
COPY t FROM STDIN;
3
\.
TABLE t;
ROLLBACK;
TABLE t;
START TRANSACTION;
INSERT INTO t VALUES (1);
END;
TABLE t;

-- After an error only the end is heard, and COMMIT means ROLLBACK.
BEGIN;
INSERT INTO t VALUES (2);
SELECT 1 / 0;
SELECT 1;
SHOW TimeZone;
BEGIN;
SELEC;
COMMIT;
TABLE t;
BEGIN;
SELEC;
SELECT 1;
ABORT;
BEGIN;
SELECT * FROM missing;
END;

-- Out of place, these only warn.
COMMIT;
ROLLBACK;
BEGIN;
INSERT INTO t VALUES (3);
BEGIN;
COMMIT;
TABLE t;

-- Definitions are transactional.
BEGIN;
CREATE SCHEMA s;
CREATE TABLE s.u AS SELECT id FROM t;
CREATE VIEW s.v AS SELECT sum(id) FROM s.u;
INSERT INTO s.u VALUES (10);
TABLE s.v;
ROLLBACK;
TABLE s.u;
BEGIN;
DROP TABLE t;
CREATE TABLE t (name text);
INSERT INTO t VALUES ('new');
TABLE t;
ROLLBACK;
TABLE t;
BEGIN;
CREATE TABLE brief (id int);
INSERT INTO brief VALUES (1);
DROP TABLE brief;
INSERT INTO t VALUES (4);
CREATE TABLE saved AS TABLE t;
DROP TABLE t;
CREATE TABLE t (id bigint);
INSERT INTO t VALUES (5);
COMMIT;
TABLE t;
TABLE saved;
TABLE brief;

-- The statements of one simple query share a transaction. The extended protocol takes only one.
INSERT INTO t VALUES (6); SELECT count(*) FROM t; INSERT INTO t VALUES (7);
INSERT INTO t VALUES (8); SELECT 1 / 0; INSERT INTO t VALUES (9);
INSERT INTO t VALUES (10); COMMIT; INSERT INTO t VALUES (11); SELECT * FROM missing;
INSERT INTO t VALUES (12); SELEC;
INSERT INTO t VALUES (13); BEGIN; INSERT INTO t VALUES (14);
ROLLBACK;
BEGIN; SELECT 1 / 0; ROLLBACK;
ROLLBACK;
TABLE t;

-- Modes.
BEGIN READ ONLY;
SHOW transaction_read_only;
SELECT count(*) FROM t;
INSERT INTO t VALUES (15);
ROLLBACK;
BEGIN READ ONLY;
CREATE TABLE u (id int);
ROLLBACK;
BEGIN ISOLATION LEVEL READ COMMITTED;
SHOW transaction_isolation;
INSERT INTO t VALUES (16);
COMMIT AND CHAIN;
INSERT INTO t VALUES (17);
ROLLBACK AND CHAIN;
ROLLBACK;
COMMIT AND CHAIN;
TABLE t;

-- now() is when the transaction began.
BEGIN;
CREATE TABLE began AS SELECT now() AS at;
SELECT at = now(), at = current_timestamp, at <= statement_timestamp() FROM began;
COMMIT;
SELECT at < now() FROM began;
