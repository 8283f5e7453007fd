SELECT json_strip_nulls(json_build_object(
    'OID', t.oid::int8, 'Name', t.typname, 'SQLName', format_type(t.oid, NULL),
    'Elem', t.typelem::int8, 'Array', t.typarray::int8,
    'Size', t.typlen, 'ByValue', t.typbyval, 'Kind', ascii(t.typtype::text),
    'Category', ascii(t.typcategory::text), 'Preferred', t.typispreferred,
    'Align', ascii(t.typalign::text), 'Storage', ascii(t.typstorage::text), 'Delimiter', ascii(t.typdelim::text),
    'Collation', t.typcollation::int8, 'Collatable', t.typcollation <> 0,
    'Input', procs -> t.typinput::oid::text, 'Output', procs -> t.typoutput::oid::text,
    'Receive', procs -> t.typreceive::oid::text, 'Send', procs -> t.typsend::oid::text,
    'ModIn', procs -> t.typmodin::oid::text, 'ModOut', procs -> t.typmodout::oid::text,
    'Analyze', procs -> t.typanalyze::oid::text, 'Subscript', procs -> t.typsubscript::oid::text))::text
FROM pg_type t
LEFT JOIN pg_type element ON element.oid = t.typelem,
    (SELECT jsonb_object_agg(oid, jsonb_build_object('OID', oid::int8, 'Name', proname)) AS procs FROM pg_proc) p
WHERE t.typnamespace = 'pg_catalog'::regnamespace AND t.typrelid = 0 AND coalesce(element.typrelid, 0) = 0
ORDER BY t.oid
