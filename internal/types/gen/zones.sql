SELECT json_strip_nulls(json_build_object('Name', name, 'Offset', seconds))::text
FROM (
    SELECT name, NULL AS seconds FROM pg_timezone_names
    WHERE name !~ '^(posix|right)/' AND name NOT IN ('posixrules', 'localtime')
    UNION ALL
    SELECT abbrev, extract(epoch FROM utc_offset)::int FROM pg_timezone_abbrevs
) zones
ORDER BY seconds IS NULL, name COLLATE "C"
