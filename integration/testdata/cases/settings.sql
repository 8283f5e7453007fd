SHOW TimeZone;
SHOW datestyle;
SHOW client_encoding;
SHOW server_encoding;
SHOW standard_conforming_strings;
SHOW search_path;
SHOW statement_timeout;
SHOW TRANSACTION ISOLATION LEVEL;
SELECT current_user, session_user, current_schema, current_database();

SET application_name = 'it''s mine';
SHOW application_name;
SELECT current_setting('APPLICATION_NAME');
RESET application_name;
SHOW application_name;
SET statement_timeout = 90000;
SHOW statement_timeout;
SET statement_timeout TO '2min';
SHOW statement_timeout;
SET statement_timeout TO DEFAULT;
SHOW statement_timeout;

-- A setting follows its transaction.
BEGIN;
SET application_name = 'undone';
ROLLBACK;
SHOW application_name;
BEGIN;
SET application_name = 'kept';
SET LOCAL application_name = 'local';
SHOW application_name;
COMMIT;
SHOW application_name;
SET LOCAL application_name = 'too late';
SHOW application_name;
SELECT set_config('application_name', 'by function', false);
SELECT set_config('application_name', 'for one statement', true);
SHOW application_name;

SET app.user_id = 42;
SELECT current_setting('app.user_id'), current_setting('app.missing', true);
RESET ALL;
SHOW app.user_id;
SHOW application_name;

-- The zone decides how an instant is read, shown and cut.
CREATE TABLE instants (at timestamptz);
SET TIME ZONE 'America/New_York';
SHOW TimeZone;
INSERT INTO instants VALUES ('2024-03-09 23:30'), ('2024-03-10 02:30'), ('2024-11-03 01:30'), ('2024-07-01 00:00+00');
SELECT at, at::text, at::date, at::timestamp, at + interval '1 day', date_trunc('day', at), extract(hour FROM at) FROM instants;
SELECT at FROM instants WHERE at < date '2024-03-10';
COPY instants TO STDOUT;
SET TimeZone = 'Asia/Kolkata';
SELECT at, at AT TIME ZONE 'UTC' FROM instants;
RESET TimeZone;
TABLE instants;

CREATE SCHEMA one;
CREATE SCHEMA "Two";
SET search_path = missing, "Two", one;
SHOW search_path;
SELECT current_schema;
CREATE TABLE t AS SELECT 2 AS n;
CREATE TABLE one.t AS SELECT 1 AS n;
TABLE t;
TABLE instants;
SET search_path = one;
TABLE t;
SET search_path = '';
CREATE TABLE homeless (id int);
RESET search_path;

-- Mistakes.
SHOW missing;
SET missing = 1;
SELECT current_setting('missing');
SET statement_timeout = 'soon';
SET statement_timeout = -1;
SET TimeZone = 'Mars/Olympus';
SET server_version = '1';
SET application_name = a, b;

SET statement_timeout = 500;
SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b, generate_series(1, 1000) c WHERE a + b + c = 0;
RESET statement_timeout;
