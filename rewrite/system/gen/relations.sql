SELECT json_build_object(
    'OID', c.oid::int8, 'Name', c.relname, 'IsView', c.relkind = 'v', 'IsShared', c.relisshared,
    'Columns', json_agg(json_build_object('Name', a.attname, 'Type', a.atttypid::int8, 'NotNull', a.attnotnull) ORDER BY a.attnum)
)::jsonb::text
FROM pg_class c
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
WHERE c.relnamespace = 'pg_catalog'::regnamespace AND c.relkind IN ('r', 'v')
GROUP BY c.oid
ORDER BY c.oid
