SELECT json_strip_nulls(json_build_object('Name', name, 'Offset', seconds, 'Zone', zone))::text
FROM (
    SELECT name, NULL AS seconds, NULL AS zone FROM pg_timezone_names
    WHERE name !~ '^(posix|right)/' AND name NOT IN ('posixrules', 'localtime')
    UNION ALL
    SELECT abbrev, extract(epoch FROM utc_offset)::int, substring(definitions FROM '(?n)^' || abbrev || '\s+(\w+/\S+)')
    FROM pg_timezone_abbrevs, pg_read_file((SELECT setting FROM pg_config WHERE name = 'SHAREDIR') || '/timezonesets/Default') definitions
) zones
ORDER BY seconds IS NULL, name COLLATE "C"
