SET application_name = 'mashup';
CREATE TEMP TABLE scratch (n int);
DISCARD ALL;
SELECT current_setting('application_name'), to_regclass('scratch'), count(*) FROM orders;
SET SESSION AUTHORIZATION DEFAULT\; RESET ALL\; CLOSE ALL\; UNLISTEN *\; SELECT pg_advisory_unlock_all()\; DISCARD SEQUENCES\; DISCARD TEMP;
SELECT current_user, count(*) FROM orders;
