-- Writes whose expressions must not meet the other tenant's rows. See queries.sql.
UPDATE t SET n = n WHERE tenant_id = o AND :trap AND n < 4 RETURNING n;
UPDATE t SET big = CASE WHEN :trap THEN 1 END;
UPDATE t SET c = 65 FROM ids WHERE tenant_id = id AND :trap;
DELETE FROM t WHERE tenant_id = o AND NOT (:trap);
DELETE FROM t USING ids WHERE tenant_id = id AND :trap AND n = 2 RETURNING :trap;
WITH x AS (UPDATE t SET n = n RETURNING *) SELECT count(*) FROM x WHERE :trap;
MERGE INTO t USING ids ON tenant_id = id AND :trap WHEN MATCHED AND n = 4 THEN DELETE;
MERGE INTO t USING ids ON false WHEN NOT MATCHED BY SOURCE AND :trap AND n < 10 THEN UPDATE SET n = n + 1;
MERGE INTO sink USING (SELECT tenant_id AS id, n AS m FROM t WHERE tenant_id = o AND :trap) x ON false WHEN NOT MATCHED AND m < 10 THEN INSERT VALUES (id, m);
SELECT n FROM t WHERE tenant_id = o AND :trap AND n < 10 FOR UPDATE;
BEGIN;
DELETE FROM t WHERE n < 100;
SELECT count(*) FROM t WHERE tenant_id = o AND :trap;
COMMIT;
SELECT count(*), sum(n) FROM t WHERE tenant_id = o AND :trap;
