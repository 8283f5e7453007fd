\i samples

-- What is stored comes back.
SELECT * FROM numbers;
SELECT * FROM strings;
SELECT * FROM moments;
SELECT * FROM documents;
SELECT b::text, i2::text, i4::text, i8::text, f4::text, f8::text, n::text, wide::text FROM numbers;
SELECT t::text, v::text, c::text, raw::text, u::text FROM strings;
SELECT d::text, t::text, ts::text, tz::text, span::text FROM moments;
SELECT j::text, jb::text, ints::text, words::text, amounts::text FROM documents;

-- Each type's order.
SELECT id FROM numbers ORDER BY b, id;
SELECT id FROM numbers ORDER BY i8 DESC, id;
SELECT id FROM numbers ORDER BY f4, id;
SELECT id FROM numbers ORDER BY f8 DESC, id;
SELECT id FROM numbers ORDER BY wide, id;
SELECT id FROM numbers ORDER BY bare, id;
SELECT id FROM strings ORDER BY t, id;
SELECT id FROM strings ORDER BY c, id;
SELECT id FROM strings ORDER BY raw, id;
SELECT id FROM strings ORDER BY u, id;
SELECT id FROM moments ORDER BY d, id;
SELECT id FROM moments ORDER BY t, id;
SELECT id FROM moments ORDER BY tz, id;
SELECT id FROM moments ORDER BY span, id;
SELECT id FROM documents ORDER BY ints, id;
SELECT id FROM documents ORDER BY j;

-- Filters, which the lake answers partly from its files' bounds.
SELECT id FROM numbers WHERE f8 = 'NaN';
SELECT id FROM numbers WHERE f8 > 1e308;
SELECT id FROM numbers WHERE f4 <> 1.5;
SELECT id FROM numbers WHERE f8 = 0;
SELECT id FROM numbers WHERE f4 = -0.1;
SELECT id FROM numbers WHERE i2 < 100000;
SELECT id FROM numbers WHERE i4 = 7.0 OR i4 = 2.4;
SELECT id FROM numbers WHERE i8 = 9223372036854775807;
SELECT id FROM numbers WHERE n = 1.5004;
SELECT id FROM numbers WHERE n < 10000000000000;
SELECT id FROM numbers WHERE wide = bare;
SELECT id FROM strings WHERE t = '';
SELECT id FROM strings WHERE t > 'z';
SELECT id FROM strings WHERE t = 'Plain 100%_{x}';
SELECT id FROM strings WHERE c = 'ab     ';
SELECT id FROM strings WHERE v = 'ab';
SELECT id FROM strings WHERE v = 'far too long';
SELECT id FROM strings WHERE c = v;
SELECT id FROM strings WHERE raw >= '\xc3';
SELECT id FROM strings WHERE u > '7FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF';
SELECT id FROM moments WHERE d < '0100-01-01';
SELECT id FROM moments WHERE ts > d;
SELECT id FROM moments WHERE tz = '2024-03-10 07:30Z';
SELECT id FROM moments WHERE span = '720 hours';
SELECT id FROM moments WHERE span < '0';
SELECT id FROM documents WHERE jb = '{"a": [1, 2.50, null], "b": 2}';
SELECT id FROM documents WHERE ints = '{1,2}';
SELECT id FROM documents WHERE 'NULL' = ANY (words);

-- Arithmetic.
SELECT i4 / 2, i4 % 2, i2 / i2, i8 / -3, i8 % 10 FROM numbers WHERE id <> 3;
SELECT i2 + i2, i2 + i4, i4 * i8, i2 * f4, f4 + f4, f4 * f8, i4 + n, n * f8 FROM numbers WHERE id < 4;
SELECT n + n, n * n, n - 0.0001, -n, n % 2 FROM numbers;
SELECT n / 3, i4 / 7.0, 1 / n FROM numbers WHERE id IN (1, 2, 6, 7);
SELECT i2 + i2 FROM numbers;
SELECT i4 + 1 FROM numbers;
SELECT i8 - 1 FROM numbers;
SELECT -i4 FROM numbers;
SELECT i4 / -1 FROM numbers;
SELECT f8 * 2 FROM numbers;
SELECT d + 1, d - 1, d - date '2000-01-01', d + t FROM moments;
SELECT ts + span, tz - span, d + span, t + span FROM moments WHERE id < 4;
SELECT ts - timestamp '2000-01-01', span * 2, -span, span + span FROM moments;
SELECT t || v, c || '|', v || id, length(t), length(c), octet_length(raw), raw || raw FROM strings;
SELECT t LIKE 'p%', t ILIKE 'p%', t LIKE '%\%\_%', t NOT LIKE '_%', t ~ 'la', t ~* '^P' FROM strings;
SELECT ints[1], ints[0], ints[9], ints[1:1], words[1], cardinality(ints), array_length(ints, 1) FROM documents;
SELECT jb -> 'a', jb ->> 'b', jb -> 'a' -> 1, jb -> 'key' ->> '$x', jb #>> '{key,aa}' FROM documents;

-- Casts.
SELECT n::int, f8::int, f4::bigint, n::float8, n::numeric(5,1), i4::boolean, b::int FROM numbers WHERE id < 4;
SELECT 2.5::int, 3.5::int, (-2.5)::int, 2.5::float8::int, 3.5::float8::int;
SELECT f8::int FROM numbers WHERE id = 6;
SELECT i8::int FROM numbers;
SELECT t::varchar(3), t::char(3), v::char(8), c::varchar FROM strings;
SELECT ts::date, ts::time, tz::date, tz::timestamp, d::timestamp, d::timestamptz, ts::timestamp(1) FROM moments;
SELECT j::jsonb, jb::json, ints::bigint[], ints::text[] FROM documents;
SELECT i8::text::bigint, f8::text::float8, n::text::numeric(12,3), b::text::boolean FROM numbers;
SELECT d::text::date, ts::text::timestamp, tz::text::timestamptz, span::text::interval FROM moments;
SELECT ' 12 '::int, '+1'::int2, 'yes'::boolean, 'of'::boolean, '1e-2'::numeric(4,3), 'inf'::float4;
SELECT 'infinity'::date, '-infinity'::timestamp, 'epoch'::timestamptz, '0044-03-15 BC'::date, '24:00'::time;
SELECT '1.5'::int;
SELECT ''::int;
SELECT '32768'::smallint;
SELECT 'maybe'::boolean;
SELECT '1e400'::float8;
SELECT '2023-02-29'::date;
SELECT '25:00'::time;
SELECT 'soon'::timestamp;
SELECT '1 fortnight'::interval;
SELECT 'a0eebc99'::uuid;
SELECT '\xf'::bytea;
SELECT '{"a": }'::jsonb;
SELECT '{1,2'::int[];
SELECT '{1,x}'::int[];

-- A table made from a query keeps the types and the values.
CREATE TABLE numbers_again AS SELECT * FROM numbers;
CREATE TABLE strings_again AS SELECT * FROM strings;
CREATE TABLE moments_again AS SELECT * FROM moments;
CREATE TABLE documents_again AS SELECT * FROM documents;
TABLE numbers_again;
TABLE strings_again;
TABLE moments_again;
TABLE documents_again;
