CREATE ROLE reader;
CREATE USER writer PASSWORD 'secret' NOCREATEDB INHERIT CONNECTION LIMIT -1;
CREATE ROLE reader;
CREATE ROLE pg_mine;
CREATE ROLE bad LOGIN NOLOGIN;
ALTER ROLE nobody LOGIN;
ALTER ROLE reader BYPASSRLS PASSWORD NULL;
ALTER ROLE reader SET application_name = 'report';
ALTER ROLE reader SET no_such_setting = 1;
SELECT rolname, rolsuper, rolcanlogin, rolbypassrls, rolpassword, rolconfig FROM pg_roles WHERE rolname IN ('reader', 'writer');
ALTER ROLE reader RESET ALL;
ALTER ROLE reader LOGIN PASSWORD 'secret';
SELECT rolconfig FROM pg_roles WHERE rolname = 'reader';

CREATE SCHEMA s;
CREATE SCHEMA own AUTHORIZATION writer;
CREATE TABLE t (a int);
CREATE TABLE s.u (a int);
CREATE VIEW s.v AS SELECT a FROM t;
INSERT INTO t VALUES (1);
GRANT USAGE ON t TO reader;
GRANT EXECUTE ON t TO reader;
GRANT SELECT ON SCHEMA s TO reader;
GRANT nonsense ON t TO reader;
GRANT SELECT ON missing TO reader;
GRANT SELECT ON missing.t TO reader;
GRANT SELECT ON t TO nobody;
GRANT SELECT ON t TO reader GRANTED BY writer;
GRANT SELECT ON ALL TABLES IN SCHEMA missing TO reader;
GRANT SELECT ON ALL TABLES IN SCHEMA s TO reader;
GRANT INSERT ON TABLE t TO writer, PUBLIC;
REVOKE ALL ON t FROM PUBLIC CASCADE;
SELECT relname, relacl::text FROM pg_class WHERE relname IN ('t', 'u', 'v');

-- A schema needs USAGE, and a view reads with its owner's privileges.
\c reader
SELECT * FROM t;
SELECT count(*) FROM t;
INSERT INTO t VALUES (2);
SELECT * FROM s.v;
\c admin
GRANT USAGE ON SCHEMA s TO reader;
\c reader
SELECT * FROM s.v;
SELECT has_table_privilege('t', 'select'), has_table_privilege('s.v', 'insert, SELECT'), has_table_privilege('writer', 't', 'insert');
SELECT has_schema_privilege('s', 'usage'), has_schema_privilege('s', 'create'), pg_has_role('writer', 'member');

-- What only owners and superusers may do.
CREATE TABLE bad (a int);
CREATE VIEW s.bad AS SELECT 1;
CREATE TABLE s.bad AS SELECT 1;
CREATE SCHEMA bad;
DROP TABLE t;
DROP VIEW s.v;
DROP SCHEMA s CASCADE;
ALTER TABLE t OWNER TO reader;
GRANT SELECT ON t TO reader;
GRANT SELECT ON s.u TO writer;
SELECT has_table_privilege('writer', 's.u', 'select');
CREATE ROLE bad;
DROP ROLE writer;
ALTER ROLE writer PASSWORD 'taken';
ALTER ROLE writer SET application_name = 'taken';
ALTER ROLE reader SUPERUSER;
ALTER ROLE reader LOGIN;
ALTER ROLE reader PASSWORD 'mine';
ALTER ROLE CURRENT_USER SET application_name = 'mine';

\c writer
INSERT INTO t VALUES (2);
INSERT INTO t SELECT a FROM t;
CREATE TABLE own.copied AS SELECT a FROM t;
CREATE VIEW own.peek AS SELECT a FROM t;
SELECT * FROM own.peek;
CREATE TABLE own.notes (a int);
ALTER TABLE own.notes OWNER TO reader;
REVOKE SELECT ON own.notes FROM writer;
SELECT * FROM own.notes;
INSERT INTO own.notes VALUES (1);
GRANT ALL ON own.notes TO writer;
SELECT * FROM own.notes;
\c admin
SELECT * FROM own.peek;
ALTER VIEW own.peek OWNER TO admin;
SELECT * FROM own.peek;
ALTER TABLE t OWNER TO writer;
SELECT relacl::text, relowner::regrole::text FROM pg_class WHERE relname = 't';
\c writer
DROP VIEW own.peek;
\c admin

DROP ROLE writer;
DROP ROLE reader;
DROP ROLE admin;
DROP ROLE CURRENT_USER;
DROP ROLE nobody;
DROP SCHEMA s CASCADE;
DROP USER IF EXISTS nobody, reader;
SELECT count(*) FROM pg_roles WHERE rolname = 'reader';
