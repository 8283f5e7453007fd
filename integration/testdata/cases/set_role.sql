CREATE ROLE switch_group;
CREATE ROLE switch_member LOGIN PASSWORD 'secret' NOINHERIT IN ROLE switch_group;
CREATE ROLE switch_other;
CREATE TABLE notes (note text);
GRANT SELECT ON notes TO switch_group;
CREATE SCHEMA switch_group AUTHORIZATION switch_group;

SET ROLE switch_other;
SELECT current_user, session_user, current_setting('role'), current_setting('is_superuser');
TABLE notes;
RESET ALL;
SELECT current_user;
SET ROLE switch_group;
CREATE TABLE owned (id int);
SELECT schemaname, tableowner FROM pg_tables WHERE tablename = 'owned';
SET ROLE NONE;
SELECT current_user, current_setting('role'), current_setting('is_superuser');
SET ROLE missing;

-- A role follows its transaction.
BEGIN;
SET LOCAL ROLE switch_group;
SELECT current_user;
SAVEPOINT s;
SELECT set_config('role', 'switch_other', true);
SELECT current_user;
ROLLBACK TO s;
SELECT current_user;
COMMIT;
SELECT current_user;
BEGIN;
CREATE ROLE switch_brief;
SET ROLE switch_brief;
SELECT current_user;
ROLLBACK;
SELECT current_user;

SET ROLE switch_other;
SET SESSION AUTHORIZATION switch_member;
SELECT current_user, session_user, current_setting('role');
SHOW SESSION AUTHORIZATION;
SET ROLE switch_other;
SET ROLE switch_group;
RESET ALL;
SELECT current_user, session_user;
SET SESSION AUTHORIZATION switch_other;
SET SESSION AUTHORIZATION missing;
RESET SESSION AUTHORIZATION;
SELECT current_user, session_user;
SET SESSION AUTHORIZATION switch_member;
SET ROLE switch_group;
DISCARD ALL;
SELECT current_user, session_user, current_setting('is_superuser');

\c switch_member
TABLE notes;
SET ROLE switch_group;
TABLE notes;
SET ROLE switch_other;
SET ROLE admin;
SET SESSION AUTHORIZATION switch_group;
SET SESSION AUTHORIZATION switch_member;
SELECT current_user;
SET ROLE switch_group;
RESET ROLE;
TABLE notes;
