SELECT a.attname, (k.part).n
FROM (SELECT indrelid, information_schema._pg_expandarray(indkey) AS part FROM pg_index WHERE indisprimary) k
JOIN pg_attribute a ON a.attrelid = k.indrelid AND a.attnum = (k.part).x
WHERE k.indrelid = 'orders'::regclass ORDER BY 2;
