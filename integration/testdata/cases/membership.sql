CREATE ROLE staff;
CREATE ROLE editors IN ROLE staff;
CREATE USER ann PASSWORD 'secret' IN ROLE editors;
CREATE USER bob PASSWORD 'secret' NOINHERIT;
CREATE ROLE auditors ROLE bob ADMIN ann;
GRANT editors TO bob;
GRANT editors TO bob;
GRANT ann TO staff;
GRANT ann TO ann;
GRANT nobody TO ann;
GRANT staff TO nobody;
GRANT staff TO PUBLIC;
GRANT staff TO bob WITH nonsense TRUE;
GRANT staff (a) TO bob;
REVOKE staff FROM bob;
-- refused
GRANT pg_read_all_data TO bob;
CREATE VIEW members AS SELECT g.rolname AS grp, m.rolname AS member, m.rolinherit, admin_option, inherit_option, set_option
FROM pg_auth_members JOIN pg_roles g ON g.oid = roleid JOIN pg_roles m ON m.oid = member WHERE g.rolname IN ('staff', 'editors', 'auditors');
SELECT * FROM members;
CREATE VIEW rights AS SELECT m, g, p, pg_has_role(m::name, g::name, p)
FROM unnest(ARRAY['ann', 'bob', 'editors']) m, unnest(ARRAY['staff', 'editors', 'auditors', 'ann']) g, unnest(ARRAY['member', 'usage', 'set', 'member with admin option']) p;
SELECT * FROM rights;

CREATE SCHEMA s AUTHORIZATION editors;
CREATE TABLE t (a int);
CREATE TABLE s.u (a int);
ALTER TABLE s.u OWNER TO editors;
GRANT SELECT ON t TO staff;
SELECT has_table_privilege('ann', 't', 'select'), has_table_privilege('bob', 't', 'select'), has_table_privilege('ann', 's.u', 'delete with grant option');
\c ann
SELECT * FROM t;
INSERT INTO t VALUES (1);
ALTER TABLE s.u ADD b int;
CREATE TABLE s.mine (a int);
ALTER TABLE s.mine OWNER TO bob;
ALTER TABLE s.mine OWNER TO staff;
ALTER TABLE s.mine OWNER TO editors;
GRANT staff TO bob;
GRANT admin TO bob;
\c bob
SELECT * FROM t;
DROP TABLE s.u;
\c admin
GRANT editors TO bob WITH INHERIT TRUE, SET FALSE;
REVOKE ADMIN OPTION FOR auditors FROM ann;
REVOKE INHERIT OPTION FOR editors FROM ann;
ALTER GROUP staff ADD USER bob;
SELECT * FROM members;
SELECT * FROM rights;
ALTER GROUP staff DROP USER bob;
REVOKE editors FROM ann;
DROP ROLE auditors;
SELECT * FROM members;
\c ann
SELECT * FROM t;
\c bob
SELECT * FROM t;
