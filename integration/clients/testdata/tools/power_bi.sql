-- The kinds of query that Npgsql and Power BI's navigator send. Neither was run.
SELECT t.typname, a.attname FROM pg_type t JOIN pg_class c ON c.oid = t.typrelid JOIN pg_attribute a ON a.attrelid = t.typrelid
WHERE t.typtype = 'c' AND c.relkind = 'c' AND a.attnum > 0 AND NOT a.attisdropped ORDER BY t.oid, a.attnum;
SELECT t.typname, e.enumlabel FROM pg_enum e JOIN pg_type t ON t.oid = e.enumtypid ORDER BY t.oid, e.enumsortorder;

SELECT character_set_name FROM INFORMATION_SCHEMA.character_sets;
SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE FROM INFORMATION_SCHEMA.tables WHERE TABLE_SCHEMA NOT IN ('information_schema', 'pg_catalog') ORDER BY 1, 2;
SELECT COLUMN_NAME, ORDINAL_POSITION, IS_NULLABLE, CASE WHEN data_type LIKE '%unsigned%' THEN DATA_TYPE || ' unsigned' ELSE DATA_TYPE END AS DATA_TYPE
FROM INFORMATION_SCHEMA.columns WHERE TABLE_SCHEMA = 'public' AND TABLE_NAME = 'orders' ORDER BY TABLE_SCHEMA, TABLE_NAME, ORDINAL_POSITION;

SELECT child.COLUMN_NAME, parent.TABLE_NAME, parent.COLUMN_NAME, child.CONSTRAINT_SCHEMA || '*' || child.CONSTRAINT_NAME AS key
FROM INFORMATION_SCHEMA.referential_constraints r
JOIN INFORMATION_SCHEMA.key_column_usage child ON (child.CONSTRAINT_SCHEMA, child.CONSTRAINT_NAME) = (r.CONSTRAINT_SCHEMA, r.CONSTRAINT_NAME)
JOIN INFORMATION_SCHEMA.key_column_usage parent ON (parent.CONSTRAINT_SCHEMA, parent.CONSTRAINT_NAME) = (r.UNIQUE_CONSTRAINT_SCHEMA, r.UNIQUE_CONSTRAINT_NAME)
WHERE child.TABLE_NAME = 'orders' AND parent.ORDINAL_POSITION = child.ORDINAL_POSITION ORDER BY key, child.ORDINAL_POSITION;

SELECT c.CONSTRAINT_NAME, k.COLUMN_NAME, c.CONSTRAINT_TYPE
FROM INFORMATION_SCHEMA.table_constraints c JOIN INFORMATION_SCHEMA.key_column_usage k USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME, TABLE_NAME)
WHERE TABLE_NAME = 'orders' AND c.CONSTRAINT_TYPE IN ('PRIMARY KEY', 'UNIQUE') ORDER BY 1, k.ORDINAL_POSITION;

SELECT "$Table"."id" AS "id", "$Table"."total" AS "total" FROM "public"."orders" "$Table" ORDER BY "$Table"."id" DESC LIMIT 2;

-- A table's rows are a type too.
SELECT t.typname, t.typtype, c.relkind, p.proname FROM pg_type t JOIN pg_proc p ON p.oid = t.typreceive LEFT JOIN pg_class c ON c.oid = t.typrelid
WHERE t.typname IN ('orders', '_orders', 'revenue') ORDER BY 1;
