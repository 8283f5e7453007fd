-- The kinds of query in Metabase's sync, beyond pgJDBC's. Metabase itself was not run.
SHOW timezone;
SELECT n.nspname, t.typname FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.oid IN (SELECT DISTINCT enumtypid FROM pg_enum);

SELECT n.nspname, c.relname, CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' END AS type, d.description, s.relname IS NOT NULL AS has_statistics
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_description d ON d.objoid = c.oid AND d.objsubid = 0 AND d.classoid = 'pg_class'::regclass
LEFT JOIN pg_stat_user_tables s ON s.schemaname = n.nspname AND s.relname = c.relname
WHERE n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND c.relkind IN ('r', 'p', 'v', 'f', 'm')
ORDER BY 1, 2;

SELECT c.column_name, c.udt_name, c.ordinal_position - 1 AS position, c.is_nullable, c.column_default, c.is_identity <> 'NO' AS counts,
       col_description(CAST(CAST(format('%I.%I', CAST(c.table_schema AS text), CAST(c.table_name AS text)) AS regclass) AS oid), c.ordinal_position)
FROM information_schema.columns c WHERE c.table_schema = 'public' AND c.table_name = 'orders' ORDER BY 3;

SELECT f.conname, here.attname, f.confrelid::regclass, there.attname
FROM pg_constraint f
JOIN pg_attribute here ON here.attrelid = f.conrelid AND here.attnum = ANY (f.conkey)
JOIN pg_attribute there ON there.attrelid = f.confrelid AND there.attnum = ANY (f.confkey)
WHERE f.contype = 'f'::char ORDER BY 1, 2, 4;

SELECT CAST(date_trunc('week', placed + INTERVAL '1 day') + INTERVAL '-1 day' AS date) AS week, count(*), substring(min(note), 1, 1234)
FROM orders WHERE id BETWEEN 201 AND 500 GROUP BY 1 ORDER BY 1 ASC;
