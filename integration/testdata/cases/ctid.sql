-- The values of ctid are each server's own. What can be done with them is the same.
CREATE TABLE t (k int, v text);
INSERT INTO t VALUES (1, 'a'), (1, 'a'), (2, 'b'), (2, 'b'), (2, 'b'), (3, 'c');
SELECT count(DISTINCT ctid), pg_typeof(min(ctid)), bool_and(ctid::text::tid = ctid), bool_and(ctid::text ~ '^\(\d+,[1-9]\d*\)$') FROM t;
SELECT ctid, t.ctid FROM t WHERE false;
SELECT * FROM t GROUP BY ctid;
SELECT count(*) FROM t GROUP BY ctid;
SELECT count(b.ctid) FROM t a LEFT JOIN t b ON b.k = a.k + 2;
SELECT ctid FROM t a, t b;

-- Removing duplicates, with committed rows and new ones.
BEGIN;
INSERT INTO t VALUES (3, 'c'), (4, 'd'), (4, 'd');
SELECT count(DISTINCT ctid) FROM t;
DELETE FROM t WHERE k < 4 AND ctid NOT IN (SELECT min(ctid) FROM t GROUP BY k) RETURNING k, ctid IS NOT NULL;
DELETE FROM t a USING t b WHERE a.k = b.k AND a.ctid > b.ctid;
COMMIT;
SELECT * FROM t;

-- Changing some rows at a time.
UPDATE t SET v = upper(v) WHERE ctid = ANY (ARRAY(SELECT ctid FROM t ORDER BY k LIMIT 2)) RETURNING *;
DELETE FROM t WHERE ctid IN (SELECT ctid FROM t ORDER BY k DESC LIMIT 1 FOR UPDATE) RETURNING *;
SELECT k FROM t a WHERE EXISTS (SELECT FROM t b WHERE b.ctid = a.ctid AND b.v = 'c');

CREATE TEMP TABLE scratch AS SELECT n % 2 AS n FROM generate_series(1, 40000) n;
SELECT count(DISTINCT ctid) FROM scratch;
CREATE VIEW v AS SELECT k FROM t;
SELECT ctid FROM v;

-- params: (7,65535)
SELECT $1::tid, ARRAY[$1::tid, NULL], to_json($1::tid), $1::tid < '(8,0)';
SELECT '(1,65536)'::tid;
