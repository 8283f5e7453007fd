SELECT source.typname::text, target.typname::text, c.castcontext::text, c.castmethod::text
FROM pg_cast c
JOIN pg_type source ON source.oid = c.castsource
JOIN pg_type target ON target.oid = c.casttarget
ORDER BY source.typname, target.typname
