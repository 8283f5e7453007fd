\i library
CREATE VIEW mine AS SELECT unnest(ARRAY['public', 'Back Office']) AS name;
GRANT SELECT ON mine TO PUBLIC;
SELECT catalog_name = current_database() FROM information_schema.information_schema_catalog_name;
\i information_schema
SELECT character_set_name, character_repertoire, form_of_use FROM information_schema.character_sets;
SELECT routine_name, routine_type, data_type, type_udt_name, is_deterministic FROM information_schema.routines WHERE routine_name IN ('abs', 'regexp_match', 'corr');
SELECT * FROM information_schema.parameters WHERE specific_name LIKE 'json\_each\_%';
SELECT * FROM information_schema.triggers;
SELECT * FROM information_schema.missing;
SELECT 'information_schema.columns'::regclass, 'information_schema'::regnamespace::text;
SELECT * FROM information_schema._pg_expandarray(ARRAY['a', NULL, 'c']);
SELECT (information_schema._pg_expandarray(indkey)).* FROM pg_index WHERE indrelid = 'books'::regclass;
SELECT attname, information_schema._pg_char_max_length(atttypid, atttypmod), information_schema._pg_numeric_precision(atttypid, atttypmod),
    information_schema._pg_datetime_precision(atttypid, atttypmod), information_schema._pg_interval_type(atttypid, atttypmod)
FROM pg_attribute WHERE attrelid = '"Back Office"."Loan"'::regclass AND attnum > 0;
SET search_path = information_schema, public;
SELECT table_name FROM tables WHERE table_schema = 'public';

-- A role is shown only what it has privileges on.
\c ann
\i information_schema
