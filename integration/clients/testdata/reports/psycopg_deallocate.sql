PREPARE _pg3_0 AS SELECT 1;
PREPARE _pg3_1 AS SELECT 2;
DEALLOCATE _pg3_0;
SELECT name FROM pg_prepared_statements;
DEALLOCATE ALL;
SELECT name FROM pg_prepared_statements;
