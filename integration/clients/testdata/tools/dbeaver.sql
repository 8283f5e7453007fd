-- The kinds of query behind DBeaver's navigator, which selects whole catalog rows. DBeaver itself was not run.
SELECT current_schema(), session_user;
SHOW search_path;
SELECT datname, datistemplate, datconnlimit, datcollate FROM (SELECT db.* FROM pg_catalog.pg_database db) whole WHERE datname = current_database();
SELECT n.oid, n.* FROM pg_catalog.pg_namespace n WHERE false;
SELECT t.oid, t.*, format_type(nullif(t.typbasetype, 0), t.typtypmod) FROM pg_catalog.pg_type t WHERE t.typname = 'int4';
SELECT c.oid, c.*, pg_get_expr(c.relpartbound, c.oid), pg_get_partkeydef(c.oid) FROM pg_catalog.pg_class c WHERE false;
SELECT a.* FROM pg_catalog.pg_attribute a WHERE false;
SELECT c.oid, c.* FROM pg_catalog.pg_constraint c WHERE false;
SELECT i.*, i.indkey AS keys FROM pg_catalog.pg_index i WHERE false;

SELECT a.attname, a.attnotnull, pg_get_expr(d.adbin, d.adrelid, true), dep.objid IS NULL AS plain
FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
LEFT JOIN pg_depend dep ON dep.refobjid = a.attrelid AND dep.deptype = 'i' AND dep.refobjsubid = a.attnum AND dep.classid = dep.refclassid
WHERE NOT a.attisdropped AND a.attnum > 0 AND c.relkind NOT IN ('i', 'I', 'c') AND c.relname = 'orders' ORDER BY a.attnum;

SELECT c.conname, c.contype, c.conkey, CASE WHEN c.contype = 'c' THEN substring(pg_get_constraintdef(c.oid), 7) END
FROM pg_constraint c WHERE c.conrelid = 'orders'::regclass ORDER BY 1;
