-- The kinds of catalog query that tools send which cannot be run here.
\i library
CREATE MATERIALIZED VIEW stock AS SELECT author_id, count(*) FROM books GROUP BY 1;
GRANT USAGE ON SCHEMA "Back Office" TO readers;
\i tool_catalogs
\c ann
\i tool_catalogs
