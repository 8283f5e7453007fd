-- On PostgreSQL 17: psql -Atf postgres_settings.sql > postgres_settings.json
SELECT E'{\n' || string_agg(format('"%s": %s', lower(name), json_strip_nulls(row_to_json(facts))), E',\n' ORDER BY lower(name) COLLATE "C") || E'\n}'
FROM pg_settings, LATERAL (SELECT vartype, unit, context, category, min_val, max_val, enumvals) facts;
