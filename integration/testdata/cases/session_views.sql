SET statement_timeout = '2min';
SELECT name, setting, unit, vartype, context, source, min_val, max_val, enumvals, reset_val, pending_restart FROM pg_settings
  WHERE name IN ('statement_timeout', 'bytea_output', 'max_index_keys', 'search_path', 'array_nulls', 'role', 'is_superuser');
SELECT setting FROM pg_settings WHERE name = 'default_transaction_isolation';
SELECT set_config(name, '5s', false) FROM pg_settings WHERE name = 'lock_timeout';
SHOW lock_timeout;

PREPARE plus (int) AS SELECT $1 + 1, $2::text;
CREATE TABLE marks (n int);
PREPARE mark AS INSERT INTO marks VALUES (1);
EXECUTE plus(1, 'a');
SELECT name, statement, parameter_types, result_types, from_sql, prepare_time <= now(), generic_plans + custom_plans
  FROM pg_prepared_statements WHERE name IN ('plus', 'mark');

BEGIN;
DECLARE plain NO SCROLL CURSOR FOR SELECT 1;
DECLARE fancy BINARY SCROLL CURSOR WITH HOLD FOR SELECT 2;
SELECT name, statement, is_holdable, is_binary, is_scrollable FROM pg_cursors WHERE name <> '';
COMMIT;
SELECT name FROM pg_cursors WHERE name <> '';

SET application_name = 'watched';
SELECT datname, usename, application_name, state, query, backend_type, wait_event, backend_start <= xact_start, xact_start <= query_start, client_port > 0
  FROM pg_stat_activity WHERE pid = pg_backend_pid();
SELECT pg_cancel_backend(0), pg_terminate_backend(0), pg_terminate_backend(NULL);
SELECT pg_terminate_backend(0, -1);
SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(60);

-- Advisory locks stack, and only their own kind of release ends them.
a> SELECT pg_advisory_lock(1), pg_advisory_lock(1), pg_advisory_lock_shared(2), pg_advisory_lock(3, -4), pg_advisory_lock(NULL);
b> SELECT pg_try_advisory_lock(1), pg_try_advisory_lock(0, 1), pg_try_advisory_lock(2), pg_try_advisory_lock_shared(2), pg_try_advisory_xact_lock(3, -4), pg_try_advisory_lock(4, -4);
a> SELECT pg_advisory_unlock(1), pg_advisory_unlock(2), pg_advisory_unlock(9);
b> SELECT pg_try_advisory_lock_shared(1);
a> SELECT pg_advisory_unlock(1), pg_advisory_unlock_shared(2);
b> SELECT pg_try_advisory_xact_lock(1), pg_try_advisory_xact_lock(2);
b> SET lock_timeout = '10ms';
b> SELECT pg_advisory_lock(3, -4);
a> SELECT pg_advisory_unlock_all();
b> SELECT pg_advisory_lock(3, -4);
b> DISCARD ALL;
a> BEGIN;
a> SELECT pg_advisory_xact_lock(3, -4);
a> SAVEPOINT s;
a> SELECT pg_advisory_xact_lock(3, -4), pg_advisory_xact_lock(5), pg_advisory_lock(6);
a> SELECT pg_advisory_unlock(5);
a> ROLLBACK TO s;
b> SELECT pg_try_advisory_xact_lock(3, -4), pg_try_advisory_xact_lock(5), pg_try_advisory_xact_lock(6);
a> ROLLBACK;
b> SELECT pg_try_advisory_xact_lock(3, -4), pg_try_advisory_xact_lock(6);
