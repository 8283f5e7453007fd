-- The columns are those of functions.sql.
SELECT o.oid::text, o.oprname::text, 'operator',
  p.provolatile::text || CASE WHEN p.proisstrict THEN '!' ELSE '' END,
  result.typname::text, concat_ws(' ', l.typname, r.typname)
FROM pg_operator o
JOIN pg_proc p ON p.oid = o.oprcode
JOIN pg_type result ON result.oid = o.oprresult
JOIN pg_type r ON r.oid = o.oprright
LEFT JOIN pg_type l ON l.oid = o.oprleft
WHERE o.oprnamespace = 'pg_catalog'::regnamespace
ORDER BY o.oprname, o.oid
