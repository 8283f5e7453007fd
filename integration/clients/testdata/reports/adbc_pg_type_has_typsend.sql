SELECT oid, typname, typreceive, typsend, typbasetype, typrelid, typarray FROM pg_catalog.pg_type
WHERE (typreceive != 0 OR typsend != 0) AND typtype != 'r' AND typreceive::text != 'array_recv' AND oid IN (16, 20, 25, 701, 1007, 1184, 1700)
ORDER BY oid;
