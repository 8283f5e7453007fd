-- A column of a domain is given as its base type, which is what a client is told of it.
SELECT json_build_object(
    'OID', c.oid::int8, 'Schema', c.relnamespace::int8, 'Name', c.relname, 'IsView', c.relkind = 'v', 'IsShared', c.relisshared,
    'Columns', json_agg(json_build_object(
        'Name', a.attname, 'Type', coalesce(nullif(t.typbasetype, 0), t.oid)::int8, 'NotNull', a.attnotnull
    )::jsonb || jsonb_strip_nulls(jsonb_build_object('Mod', nullif(t.typtypmod, -1))) ORDER BY a.attnum)
)::jsonb::text
FROM pg_class c
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
JOIN pg_type t ON t.oid = a.atttypid
WHERE c.relnamespace IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace) AND c.relkind IN ('r', 'v') AND c.relname !~ '^_'
GROUP BY c.oid
ORDER BY c.oid
