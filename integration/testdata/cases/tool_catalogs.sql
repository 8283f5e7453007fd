-- The kinds of catalog query that tools send which cannot be run here.
\i library
CREATE MATERIALIZED VIEW stock AS SELECT author_id, count(*) FROM books GROUP BY 1;
GRANT USAGE ON SCHEMA "Back Office" TO readers;
\i tool_catalogs
\c ann
\i tool_catalogs

-- Joins of system relations alone, within a list, with NULL keys and unmatched rows.
SELECT n.nspname, c.relname, d.description, i.indrelid FROM pg_namespace n, pg_class c
  LEFT JOIN pg_description d ON c.oid = d.objoid AND d.objsubid = 99 LEFT JOIN pg_index i ON i.indexrelid = d.objoid
  WHERE c.relnamespace = n.oid AND c.relname = 'pg_class';
