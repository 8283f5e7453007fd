-- A type disappears unless its receive function is in pg_proc, and is an array if that is array_recv.
SELECT n.nspname, t.typname, t.oid, t.typbasetype,
       CASE WHEN p.proname = 'array_recv' THEN 'a' ELSE t.typtype END AS kind,
       CASE WHEN p.proname = 'array_recv' THEN t.typelem WHEN t.typtype = 'r' THEN r.rngsubtype ELSE 0 END AS element
FROM pg_type t
JOIN pg_namespace n ON n.oid = t.typnamespace
JOIN pg_proc p ON p.oid = t.typreceive
LEFT JOIN pg_class c ON c.oid = t.typrelid
LEFT JOIN pg_range r ON r.rngtypid = t.oid
WHERE t.oid IN (16, 17, 19, 20, 21, 23, 25, 26, 700, 701, 1007, 1009, 1042, 1043, 1082, 1114, 1184, 1700, 2950, 3802)
ORDER BY t.oid;
