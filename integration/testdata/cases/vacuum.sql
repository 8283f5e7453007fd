CREATE TABLE t (id int, note text);
CREATE VIEW v AS TABLE t;
VACUUM t;
INSERT INTO t VALUES (1, 'a');
INSERT INTO t VALUES (2, 'b');
VACUUM;
VACUUM FULL FREEZE ANALYZE t, public.t;
VACUUM (ANALYZE, SKIP_LOCKED off, PARALLEL 2, INDEX_CLEANUP auto, VERBOSE) t (id, note);
VACUUM v, pg_class;
ANALYZE;
ANALYZE t (note);
TABLE t;

VACUUM missing;
VACUUM t (id);
VACUUM (ANALYZE false) t (id);
VACUUM (ANALYZE perhaps) t;
VACUUM (QUICK) t;
ANALYZE (FULL) t;
ANALYZE t (missing);

-- Only ANALYZE can be part of a transaction. Neither is a write.
BEGIN READ ONLY;
ANALYZE t;
VACUUM t;
ROLLBACK;
SELECT 1; VACUUM t;
SET default_transaction_read_only = on;
VACUUM t;
