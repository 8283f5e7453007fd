-- On PostgreSQL 17: psql -Atf postgres_settings.sql > postgres_settings.json
-- Only the settings that tune a query's plan or resources have a boot_val.
SELECT E'{\n' || string_agg(format('"%s": %s', lower(name), json_strip_nulls(row_to_json(facts))), E',\n' ORDER BY lower(name) COLLATE "C") || E'\n}'
FROM pg_settings, LATERAL (SELECT vartype, unit, context, category, min_val, max_val, enumvals,
    CASE WHEN category LIKE 'Query Tuning%' AND name <> 'jit' OR name = 'debug_parallel_query'
        OR context = 'user' AND category ~ '^Resource Usage / (Memory|Asynchronous)' THEN boot_val END AS boot_val) facts;
