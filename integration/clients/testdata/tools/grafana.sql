-- The kinds of query behind Grafana's query builder. Grafana itself was not run.
SELECT current_setting('server_version_num')::int / 10000 AS major;
SELECT extversion FROM pg_extension WHERE extname = 'timescaledb';

SELECT quote_ident(table_name) AS "table" FROM information_schema.tables
WHERE quote_ident(table_schema) IN (
    SELECT CASE WHEN trim(path[i]) = '"$user"' THEN user ELSE trim(path[i]) END
    FROM generate_series(array_lower(string_to_array(current_setting('search_path'), ','), 1),
                         array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS i,
         string_to_array(current_setting('search_path'), ',') path)
ORDER BY 1;

SELECT quote_ident(column_name) AS "column", data_type AS "type" FROM information_schema.columns
WHERE array_length(parse_ident('public."orders"'), 1) = 2
  AND quote_ident(table_schema) = (parse_ident('public."orders"'))[1] AND quote_ident(table_name) = (parse_ident('public."orders"'))[2]
ORDER BY ordinal_position;

SELECT floor(extract(epoch FROM placed) / 86400)::bigint * 86400 AS "time", sum(total) FROM orders
WHERE placed BETWEEN '2024-01-01T00:00:00Z' AND '2024-01-03T23:59:59.999Z' GROUP BY 1 ORDER BY 1;
