-- The columns are those that signatures/extras.tsv describes.
SELECT p.oid::text, CASE WHEN p.pronamespace = 'pg_catalog'::regnamespace THEN '' ELSE 'information_schema.' END || p.proname,
  CASE WHEN a.aggkind IN ('o', 'h') THEN 'ordered' WHEN p.prokind = 'a' THEN 'aggregate'
       WHEN p.prokind = 'w' THEN 'window' WHEN p.proretset THEN 'set' ELSE 'scalar' END,
  p.provolatile::text || CASE WHEN p.proisstrict THEN '!' ELSE '' END || CASE WHEN p.provariadic <> 0 THEN '*' ELSE '' END,
  r.typname::text, coalesce(params.inputs, ''), coalesce(params.outputs, ''),
  coalesce(pg_get_expr(p.proargdefaults, 0), '')
FROM pg_proc p
JOIN pg_type r ON r.oid = p.prorettype
LEFT JOIN pg_aggregate a ON a.aggfnoid = p.oid,
LATERAL (
  SELECT string_agg(label, ' ' ORDER BY place) FILTER (WHERE coalesce(mode, 'i') IN ('i', 'b', 'v')) AS inputs,
         string_agg(label, ' ' ORDER BY place) FILTER (WHERE mode IN ('o', 'b', 't')) AS outputs
  FROM unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargmodes, p.proargnames)
       WITH ORDINALITY AS param(type, mode, name, place)
  JOIN pg_type t ON t.oid = param.type,
  concat(nullif(param.name, '') || ':', t.typname) AS label
) params
WHERE p.pronamespace IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace) AND p.proname !~ '^_pg_truetyp'
ORDER BY p.proname, p.oid
