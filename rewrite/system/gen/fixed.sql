-- The catalogs that only describe built-in types. Each line has a relation's name, and then the text of one row's values.
SELECT to_json(line)::text FROM (
    SELECT oid, ARRAY['pg_cast', oid, castsource, casttarget, castfunc, castcontext, castmethod]::text[] FROM pg_cast
    UNION ALL
    SELECT oid, ARRAY['pg_opclass', oid, opcmethod, opcname, opcnamespace, opcowner, opcfamily, opcintype, opcdefault, opckeytype]::text[] FROM pg_opclass
    UNION ALL
    SELECT oid, ARRAY['pg_opfamily', oid, opfmethod, opfname, opfnamespace, opfowner]::text[] FROM pg_opfamily
    UNION ALL
    SELECT rngtypid, ARRAY['pg_range', rngtypid, rngsubtype, rngmultitypid, rngcollation, rngsubopc, rngcanonical::oid, rngsubdiff::oid]::text[] FROM pg_range
) lines (oid, line)
ORDER BY line[1], oid
