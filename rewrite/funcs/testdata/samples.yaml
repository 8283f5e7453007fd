# What TestFormsMatchPostgres passes to every form. NULL is always added.

# Values by type. Each modifier makes one more round of every signature that takes the type.
types:
  bool: [t, f]
  int2: [0, 1, -1, 2, 3, -7, 15, 32767, -32768]
  int4: [0, 1, -1, 2, 3, -2, 5, -7, 12, 31, 33, 65, 2024, 2147483647, -2147483648]
  int8: [0, 1, -1, 2, 5, -7, 20, 4294967296, 9007199254740993, 9223372036854775807, -9223372036854775808]
  tid: ["(0,1)", "(0,65535)", "(4294967295,1)"]
  oid: [0, 23, 2147483648, 4294967295]
  float4: [0, "-0", 1, -1, 0.1, 2.5, -3.5, 16777216, 32767.6, 3e38, 1e-38, Infinity, -Infinity, NaN]
  float8: [0, "-0", 1, -1, 0.1, 0.5, 2, 2.5, -3.5, 1000, 2147483647.6, 1234567.123456789, 9223372036854775808, 1e308, 1e-308, Infinity, -Infinity, NaN]
  numeric: [0, 1, -1, 2, 0.5, -2.5, 3, 10, 0.000000000000000001, 1234.56789, 99999999999999999999.5]
  numeric(15,2): [0, 1, -0.05, 2.5, -7.25, 9.95, 100, 2147483647.5, 9999999999999.99]
  numeric(3,3): [0, 0.5, -0.999, 0.005]
  numeric(18,9): [0, 1, -0.5, 0.000000001, 999999999.999999999, -999999999.999999999]
  numeric(38,0): [0, 1, -3, 95, 9223372036854775808, 12345678901234567890123456789012345678]
  text: ["", a, A, b, abc, "a b ", " 12 ", "1.5", "a,b,,c", "héllo wörld", "日本語", "it's", 'a\b"c', "%", "t", "2024-03-10 02:30", "{1,2}"]
  varchar(5): ["", a, "ab  ", héllo, "12"]
  bpchar(5): ["", a, " a b", héllo, "12"]
  name: ["", a, Abc, é]
  char: ["", a, Z]
  bytea: ['\x', '\x00', '\x61', '\x616263', '\xff005c27']
  uuid: [00000000-0000-0000-0000-000000000000, 7fffffff-0000-4000-8000-000000000001, a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11]
  date: [1970-01-01, 1969-12-31, 2024-02-29, 2024-03-10, 2021-01-03, 2024-12-31, 0044-03-15 BC, 12345-06-07, infinity, -infinity]
  time: ["00:00", "12:34:56.789", "23:59:59.999999", "24:00"]
  timestamp: ["1970-01-01 00:00", "1969-12-31 23:59:59.5", "2024-02-29 12:34:56.789", "2024-03-10 02:30", "2024-11-03 01:30",
    "2024-01-31 00:00", "0044-03-15 10:00 BC", infinity, -infinity]
  timestamptz: ["1970-01-01 00:00+00", "1969-12-31 23:59:59.5+00", "2024-02-29 12:34:56.789+00", "2024-03-09 07:30+00",
    "2024-11-03 05:30+00", "2024-11-03 06:30+00", "1800-01-01 00:00+00", infinity, -infinity]
  interval: ["0", 1 day, 24 hours, 1 mon, 30 days, "-1 mon", "1 day -1 hour", "23:30", "1 year 2 mons 3 days 04:05:06.789", "-00:00:00.000001"]
  json: ['null', 'true', '1.50', '"a"', '[]', '{}', '[1, "b",null, [2]]', '{"b":1, "a":{"b":[1,2]}, "b":"x"}', ' {"\u0061" : "\"\u00e9" , "n":null, "e": 1e2 } ']
  jsonb: ['null', 'true', '1.50', '1.5', '10', '"1.50"', '"a"', '[]', '{}', '[1, "b", null, [2]]', '{"b": 1, "a": {"b": [1, 2]}}', '-1.25', '-10', '[[2], 1.0]',
    '{"a": {"b": [2]}}', '{"a": null, "é\"": "x\ny", "c": [{"d": null}, {}]}']
  timetz: ["00:00+00", "12:34:56.789-08", "20:34:56.789+00", "23:59:59.999999+05:30", "24:00-15:59:59"]
  inet: [0.0.0.0/0, 10.1.2.3, 10.1.2.3/8, 10.0.0.0/8, 10.0.0.0/9, 9.255.255.255, 255.255.255.255, "::", "::1.2.3.4", "::ffff:10.1.2.3", "2001:db8::1/32", "ffff::1:0:0:2"]
  cidr: [0.0.0.0/0, "10", 10.1.2.3, 192.168.1.128/25, "2001:db8::/32"]
  jsonpath: ['$', '$.a.b[*]', 'strict $.a', '$[last, 0 to 1]', '$.**', 'strict $.**{1 to last}.b', '$.* ? (@.b > 1)', '$[*] == 1', '$[*] ? (@ == null)', '-$', '$ / 3', '$ % 0.4', '$b', '$.size()',
    '$.double()', '$.floor()', '$ like_regex "^A" flag "i"', 'exists($.a) && !($.b < 1)', '$.string()', '$.keyvalue().key', '$.integer()', '$.boolean()', '$.decimal(2,1)']
  inet[]: ["{}", "{10.0.0.1,NULL}", "{9.0.0.1}"]
  bit(4): ["0000", "1010", "0111"]
  bit(33): ["100000000000000000000000000000001"]
  varbit: ["", "0", "1", "10", "101000001"]
  aclitem: []
  int2vector: ["1 2"]
  oidvector: ["23 25", "23"]
  bool[]: ["{}", "{t,NULL,f}"]
  int2[]: ["{}", "{1,2}"]
  int4[]: ["{}", "{1}", "{1,2}", "{1,NULL}", "{3,1,2,1}", "{NULL}", "{100000}"]
  int8[]: ["{}", "{1,NULL,4294967296}"]
  float8[]: ["{}", "{0,0.5,NULL,1}", "{0.25}", "{2}"]
  numeric[]: ["{}", "{1,2.5}", "{0.000000000000000001,NULL}"]
  numeric(15,2)[]: ["{}", "{1,2.5}", "{-7.25,NULL}"]
  text[]: ["{}", "{a}", "{a,b}", "{a,b,1}", "{0}", "{b,NULL}", '{"a b","",é,"NULL"}']
  interval[]: ["{}", '{"1 day -1 hour"}', '{"23:00"}', '{"23:30",NULL}']
  timestamptz[]: ["{}", '{"2024-11-03 05:30+00",NULL}']
  jsonb[]: ["{}", "{1.50}", "{1.5}", "{NULL,true}"]

# What "any" and the polymorphic types stand for.
polymorphic: [int4, text, numeric, float8, bool, interval, timestamptz, jsonb, "int4[]"]

# Values that replace the type's own, by the names of functions and a parameter: "f g $1", or "f $1 int4 int8" for those types, which for to_char are the first argument's.
parameters:
  jsonb_path_exists jsonb_path_match jsonb_path_query jsonb_path_query_array jsonb_path_query_first $3: &variables ['{"b": [1]}', '{"b": 2}', '{"b": true}', '{}', '1']
  jsonb_path_exists_tz jsonb_path_match_tz jsonb_path_query_tz jsonb_path_query_array_tz jsonb_path_query_first_tz $3: *variables
  sind cosd tand cotd $1: [0, "-0", 30, 45, 60, 90, 135, 180, 270, -30, -180, 12.5, 47, 89.9, 400.25, 1e20, Infinity, NaN]
  asind acosd $1: [0, 0.3, -0.3, 0.5, -0.5, 0.7, -0.7, 1, -1, 2, NaN]
  hashtext hashtextextended $1: ["", a, abcdefgh, abcdefghi, abcdefghijk, abcdefghijkl, "héllo wörld, at some length"]
  normalize is_normalized $1: ["", a, "e\u0301", "\u00e9", "\ufb01"]
  normalize is_normalized $2: [NFC, NFD, nfkc, NFKD, x]
  unistr $1: ['a\0061\\', '\+01F600\u00e9\U0001F600', '\d83d\de00', '\d83dx', '\de00', '\0000', '\+2FFFFF', '\x', 'a\']
  uuid_extract_timestamp $1: [c232ab00-9414-11ec-b3c8-9f6bdeced846, c232ab00-9414-11ec-f3c8-9f6bdeced846, a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11]
  jsonb_set_lax $5: [delete_key, return_target, use_json_null, raise_exception, x]
  factorial $1: [-1, 0, 1, 5, 20, 33, 34]
  round trunc $2: [0, 1, 2, 5, -1, -3, 20, 60, -60]
  percentile_cont percentile_disc $1 float8: [0, 0.1, 0.3, 0.5, 0.7, 1, 1.5, -1, NaN]
  lag lead nth_value ntile $2 int4: [0, 1, 2, -1, 100]
  ntile $1: [0, 1, 2, 3, -1, 100]
  extract date_part date_trunc $1: [microseconds, milliseconds, second, minute, HOUR, day, week, month, quarter, year, decade, century,
    millennium, dow, isodow, doy, isoyear, epoch, julian, timezone, timezone_hour, timezone_minute, fortnight]
  timezone $1 text: &zones [UTC, Asia/Kolkata, europe/berlin, PST, UTC+3, "-04:30", Mars]
  date_trunc date_add date_subtract $3: *zones
  generate_series $4: *zones
  make_timestamptz $7: *zones
  make_date make_timestamp make_timestamptz $1: [2024, 1999, -44, 0]
  make_date make_timestamp make_timestamptz $2: [1, 2, 3, 12, 13]
  make_date make_timestamp make_timestamptz $3: [1, 10, 29, 31]
  make_timestamp make_timestamptz $4: [0, 2, 23, 24]
  make_timestamp make_timestamptz $5: [0, 30, 59]
  make_timestamp make_timestamptz $6: [0, 1.5, 60]
  convert_to convert_from $2: [UTF8, utf-8]
  encode decode $2: [hex, base64, escape, HEX, other]
  decode $1: ["", "61 62", "6", "YWJj", "YQ==", "YQ", 'a\000\\', 'a\b', é]
  format $1: ["%s", "%I.%L", "%2$s %1$s", "%5s|%-5s|", "%*s", "%%", "%", "%d", "%3$s", é]
  ~~ !~~ ~~* !~~* like_escape $2 text: ["", "%", "a%", "_", "%b_", 'a\\%', 'a\', "H_LLO%", "%É%"]
  ~ !~ ~* !~* substring regexp_like regexp_match regexp_matches regexp_split_to_array regexp_split_to_table regexp_replace regexp_count regexp_substr regexp_instr $2 text:
    ["", a, "^a.", "(a)(x)?", "b*", ",", '\s+', '(\d+)\.?(\d*)', "[[:upper:]]", '\w+$', "l{2}o", "a|ab", "(", "[z-a]", "(?i)A",
    '(.)\1', '(?<=a).', '\w+(?= )', '(?<!^)(?=\w)', 'a?(?:ab)?(?!x)', '\m.', '.+?(?=\M)', '(x)?\1*', '\2']
  regexp_like regexp_match regexp_matches regexp_split_to_array regexp_split_to_table $3: &flags ["", i, g, gi, n, z]
  regexp_replace $3: ["", X, '<\1>', '\&\&', '\\']
  regexp_replace regexp_count $4 text: *flags
  regexp_substr $5: *flags
  regexp_replace regexp_instr $6: *flags
  regexp_count regexp_substr regexp_instr $3: &counts [1, 2, 3, 0]
  regexp_replace regexp_substr regexp_instr $4 int4: *counts
  regexp_replace regexp_instr $5: [0, 1, 2]
  regexp_substr $6: [0, 1, 2]
  regexp_instr $7: [0, 1, 2]
  to_char $2 timestamp timestamptz interval: ["", YYYY-MM-DD HH24:MI:SS.US, 'FMDay, FMDDth "of" FMMonth Y,YYY B.C.', Dy DY dy Mon MON month DAY, HH12:MI am P.M. SSSS MS FF2,
    IYYY-IW-ID IDDD IY J, CC Q WW W DDD D RM rm YY Y, TZ tz TZH:TZM OF FMOF, 'yyyy"y\\"" \"mm hh24 é', FMHH24 FMMI FMMM DDTH TMMonth]
  to_char $2 int4 int8 numeric float4 float8: ["", "999", "0999", "9,999,999.99", "FM9,990.90", "FM999.999", 990D9S, S999G999, 999.9MI, FMMI999, PL999, SG009, 9999PR, FM99.9PR,
    L99, 999th, RN, FMrn, 99V99, 9.99EEEE, '"n:" 9 9', ".99", "9.9.9", S9MI]
  to_number $1: ["", "1,234.567", "-12", " 12.5-", "<7>", "$1,000", "+.5", "3rd", x]
  to_number $2: ["", "9,999.99", "9999", "S999D9", "99.9S", "999.9MI", "9PR", "L9G999", "9th", "99V9", "x99"]
  to_date to_timestamp $1 text: ["", "2024-03-10 02:30:15.25", "20240229", "  2023/2/29", "05 Dec 2000", "5th  March 44 BC", "11:05 pm 99", "2024 60 -05:30", "2020-53-7", "1,999 XII EST"]
  to_date to_timestamp $2: [YYYY-MM-DD, "YYYY-MM-DD HH24:MI:SS.MS", "FXYYYY MM DD HH MI SS FF1", YYYYMMDD, DD Mon YYYY, DDth Month YYYY BC, "HH:MI AM YY", "YYYY DDD TZH:TZM", "YYYY WW OF",
    IYYY-IW-ID, IYYY-MM, "Y,YYY RM TZ", J, CC YY, 'YYYY"x"MM']

# Files of forms whose results depend on the server, and so have tests of their own.
unmatched: [session, catalog, enum]

# Known differences: a regular expression for the report of a mismatch, and the reason.
differences:
  'NaN or infinity in a numeric is not supported': A numeric is finite.
  '12345678901234567890123456789012345678" to type DECIMAL\(38,[1-9]': Operands are brought to one scale, and must fit 38 digits there.
  '(?i)(stddev|var)\w*(\(.\))? is out of range!': DuckDB fails where a spread is not finite.
  "show\\((avg|sum|regr_|covar_|corr|stddev|var).*'(1e\\+308|3e\\+38|1e-308|-?Infinity)'": Sums of floats near their limits overflow at other points.
  "show\\(m(in|ax)\\(.*'24:00:00'::interval": Of equal intervals, min and max may return another.
  'an infinite interval is not supported': An interval is finite.
  '(percentile_disc|percentile_cont|DISTINCT c0 ORDER BY).*(30 days|1\.50.*jsonb)': Of equal values, another may be returned.
  'generate_series"\(.*numeric.*got \["-?\d+\.\d*0"': A series has one scale, also in its first row.
  'to_char.*(RN|rn|99V99|MI).*got \["-?##|to_char"\(.NaN': A number that its template cannot hold prints as signs, never as an error or wrapped around.
  'to_date.*want error 22009': A date takes no notice of a zone.
  'any_value\(DISTINCT.*jsonb': It may return any value.
  'array_fill.*(more than one dimension|lower bound is not 1)': Arrays have one, which starts at 1.
  'abbrev of an IPv6 cidr|an offset of 16 hours or more': These are refused.
  'json_object_agg_strict.*got error 22\d+ .*want error 22': Of two bad keys, either may be reported.
  'Julian day with a time': Its scale varies.
  'time zone "Mars" not recognized, want \["-?infinity|2201B .*want error 22023|make_interval.*22003.*want error 22008': Of two faults in one call, either may be reported.
  'want \["\[0:': Arrays start at 1.
  '''-\d+''::integer::"char"|''''::"char"::character|'' +''::character\(5\)::"char"': A "char" is ASCII, and char(n) keeps no padding of its own.

