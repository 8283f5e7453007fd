CREATE TABLE sales (region text, amount numeric(8,2));
INSERT INTO sales VALUES ('north', 1), ('north', 2.5), ('south', 4);
CREATE MATERIALIZED VIEW totals (place) AS SELECT region, sum(amount) AS total FROM sales GROUP BY 1;
CREATE MATERIALIZED VIEW totals AS SELECT 1;
CREATE MATERIALIZED VIEW IF NOT EXISTS totals AS SELECT 1;
CREATE MATERIALIZED VIEW later AS SELECT * FROM totals WITH NO DATA;
CREATE UNIQUE INDEX ON later (place);
CREATE VIEW top AS SELECT max(total) FROM totals;
INSERT INTO sales VALUES ('west', 9);
TABLE totals;
TABLE later;
REFRESH MATERIALIZED VIEW CONCURRENTLY later;
REFRESH MATERIALIZED VIEW CONCURRENTLY totals;
REFRESH MATERIALIZED VIEW sales;
REFRESH MATERIALIZED VIEW missing;
BEGIN;
REFRESH MATERIALIZED VIEW totals;
TABLE top;
ROLLBACK;
TABLE top;
ALTER TABLE sales RENAME region TO area;
ALTER TABLE sales ADD note text;
REFRESH MATERIALIZED VIEW totals;
REFRESH MATERIALIZED VIEW later;
REFRESH MATERIALIZED VIEW CONCURRENTLY later;
TABLE later;
REFRESH MATERIALIZED VIEW later WITH NO DATA;
SELECT schemaname, matviewname, matviewowner, hasindexes, ispopulated FROM pg_matviews;
SELECT relname, relkind, relhasrules, relispopulated FROM pg_class WHERE relnamespace = 'public'::regnamespace;
SELECT tablename FROM pg_tables WHERE schemaname = 'public';
SELECT table_name FROM information_schema.tables WHERE table_schema = 'public';

-- Only REFRESH writes one.
INSERT INTO totals VALUES ('x', 1);
UPDATE totals SET total = 0;
DELETE FROM totals;
TRUNCATE totals;
SELECT * FROM totals FOR UPDATE;
COPY totals TO STDOUT;
ALTER TABLE totals ADD b int;
ALTER MATERIALIZED VIEW totals DROP total;
CREATE TABLE child (place text REFERENCES later (place));
CREATE OR REPLACE VIEW totals AS SELECT 1;
CREATE TEMP TABLE scratch (a int);
CREATE MATERIALIZED VIEW bad AS TABLE scratch;

CREATE SCHEMA s;
CREATE USER ann PASSWORD 'secret';
GRANT USAGE ON SCHEMA s TO ann;
ALTER MATERIALIZED VIEW totals RENAME TO sums;
ALTER MATERIALIZED VIEW sums RENAME place TO area;
ALTER MATERIALIZED VIEW sums SET SCHEMA s;
ALTER MATERIALIZED VIEW later SET SCHEMA s;
ALTER MATERIALIZED VIEW sales RENAME TO x;
COMMENT ON MATERIALIZED VIEW s.sums IS 'By area';
REFRESH MATERIALIZED VIEW s.later;
TABLE s.later;

-- The query runs with its owner's privileges.
ALTER MATERIALIZED VIEW s.later OWNER TO ann;
REFRESH MATERIALIZED VIEW s.later;
TABLE s.later;
\c ann
REFRESH MATERIALIZED VIEW s.sums;
\c admin
GRANT MAINTAIN ON s.sums TO ann;
\c ann
REFRESH MATERIALIZED VIEW s.sums;
TABLE s.sums;
\c admin
DROP TABLE s.sums;
DROP VIEW s.sums;
DROP MATERIALIZED VIEW sales;
DROP MATERIALIZED VIEW s.later;
ALTER TABLE sales DROP amount;
ALTER TABLE sales ALTER amount TYPE float8;
DROP TABLE sales;
DROP TABLE sales CASCADE;
SELECT count(*) FROM pg_matviews;
