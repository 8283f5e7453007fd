-- The type jsonpath, its functions, and the SQL/JSON syntax.
SELECT p::jsonpath FROM unnest(ARRAY['$', 'STRICT $.a."b c"[*].*', 'lax $[1, 2 to last - 1]', '$.**.a.**{2}.**{1 to last}.**{last}', '$x + $"y z" * -2',
  '-(-1)', '- $.a', '(1 + 2) * 3 - (4 - 5)', '1.50e1', '.5', '5.', '0x1F + 1_000', '(1).type()', '"a\u00e9\x41\n\u{1F600}\ud83d\ude00"', 'null.type()', '$.last.to.type',
  '$ ? (@.a <> 1 && (@.b == "x" || !(@.c >= null))) ? (exists(@.d))', '$ ? ((@ > 1) is unknown)', '$ ? (@ starts with $p)', '$.a like_regex "^a" flag "mi"',
  '$ /* note */ .size()', '$.decimal(5, -1).datetime("HH24").time(2)', '($.a + 1).abs()', '($.a == 1).type()', '!exists($)', '($.a).b']) p;
SELECT ''::jsonpath;
SELECT '$.'::jsonpath;
SELECT '@.a'::jsonpath;
SELECT 'last'::jsonpath;
SELECT '$ ? (@.a)'::jsonpath;
SELECT '$ == 1 == 2'::jsonpath;
SELECT '1a'::jsonpath;
SELECT '01'::jsonpath;
SELECT '"open'::jsonpath;
SELECT '"\u0000"'::jsonpath;
SELECT '$.nothing()'::jsonpath;
SELECT '$ like_regex "a" flag "z"'::jsonpath;
SELECT '$'::jsonpath = '$';

CREATE TABLE docs (id int, doc jsonb, path jsonpath);
INSERT INTO docs VALUES (1, '{"items": [{"sku": "a1", "qty": 2, "price": 9.50}, {"sku": "B2", "qty": 0, "price": "3"}], "at": "2024-03-10T02:30:00+02:00", "ok": true}', '$.items[*].qty'),
  (2, '{"items": {"sku": "c3", "qty": 7, "price": 1e3}, "at": "2024-03-09 23:00:00.5Z", "ok": null}', 'strict $.items[0]'), (3, '[1, [2, [3]], "x", null]', '$[*] ? (@ > 1)'), (4, NULL, '$'), (5, '2.5', NULL);
SELECT id, path, doc @? path, doc @@ path, jsonb_path_query_array(doc, path, silent => true) FROM docs;
SELECT id FROM docs WHERE doc @? '$.items ? (@.qty > 0 && @.sku like_regex "^[a-z]\\d")';
SELECT id, doc @@ '$.items.price > 5', doc @@ 'strict $.items[*].price > 5', doc @@ '$.ok', doc @? '$missing' IS NULL FROM docs WHERE id = 4;
SELECT id, doc @@ '$.items.price > 5', doc @@ 'strict $.items[*].price > 5', doc @@ '$.ok' FROM docs;
SELECT doc @? '$missing' FROM docs;
SELECT id, item FROM docs, jsonb_path_query(doc, '$.items ? (@.qty >= $least).sku', '{"least": 2}') item;
-- params: $.items[last].sku
SELECT jsonb_path_query_first(doc, $1) FROM docs;
SELECT id, jsonb_path_query_array(doc, '$.** ? (@.type() == "number" && (@ * 2).floor() + 1 > 5)'), jsonb_path_query_array(doc, 'strict $.**{last}') FROM docs;
SELECT jsonb_path_query(doc, '$.keyvalue()') FROM docs WHERE id = 2;
SELECT jsonb_path_query(doc, '$.items.keyvalue() ? (@.key starts with "q").value') FROM docs WHERE id < 3;
-- refused
SELECT jsonb_path_query(doc, '$.items.keyvalue()') FROM docs WHERE id < 3;
SELECT p, jsonb_path_query_array('[1, 7, 0.0003, 12345.678, -2.5, 1e30]', p::jsonpath) FROM unnest(ARRAY['$[0] / $[1]', '$[2] / $[3]', '$[3] / $[2]', '$[5] / 7', '0 / 3', '$[3] % $[4]', '$[4] % 2',
  '$[4] * $[4]', '$[5] - 0.1', '-$[*]', '$.ceiling()', '$.floor()', '$.abs()', '$[0 to 4].integer()', '$[1.9]', '$[-1 to 1, 9]', '$.string().double()', '$.string().number()', '$[0].boolean()']) p;
SELECT jsonb_path_query('[1, "a", 2]', '$.abs()', silent => true);
SELECT jsonb_path_query('[1, "a"]', '$.abs()');
SELECT jsonb_path_query('{}', 'strict $.a');
SELECT jsonb_path_query('[]', 'strict $[0]');
SELECT jsonb_path_query('1', '$ / 0');
SELECT jsonb_path_query('[1, 2]', '$ + 1');
SELECT jsonb_path_match('1', '$');
SELECT jsonb_path_exists('1', '$', '[]');
SELECT id, jsonb_path_query(doc, '$.at.datetime()'), doc @@ '$.at.datetime() < "2024-03-10 00:00:00+00".datetime()' FROM docs;
SELECT jsonb_path_query_array(d, '$.datetime()'), jsonb_path_query_array(d, '$.datetime().type()'), jsonb_path_query_array(d, '$ ? (@.datetime() >= "2024-02-29".date())', silent => true)
  FROM (SELECT '["2024-02-29", "2024-02-29 10:00:00.250", "10:00:00", "10:00:00-03"]'::jsonb) v(d);
SELECT jsonb_path_query('"soon"', '$.datetime()');
SELECT jsonb_path_query('"2023-02-29"', '$.datetime()');
SET timezone = 'Asia/Kolkata';
SELECT jsonb_path_match_tz(doc, '$.at.datetime() > "2024-03-10 05:00:00".datetime()') FROM docs;
SELECT jsonb_path_match(doc, '$.at.datetime() > "2024-03-10".datetime()') FROM docs;

SELECT id, JSON_EXISTS(doc, '$.ok'), JSON_EXISTS(doc, 'strict $.ok' UNKNOWN ON ERROR), JSON_EXISTS(doc, path TRUE ON ERROR), JSON_EXISTS(doc, '$.items ? (@.qty == $n)' PASSING id + 1 AS n) FROM docs;
SELECT id, JSON_VALUE(doc, '$.ok'), JSON_VALUE(doc, '$.ok' RETURNING bool), JSON_VALUE(doc, '$.items[0].price' RETURNING numeric(5,2)), JSON_VALUE(doc, '$.at' RETURNING timestamptz) FROM docs;
SELECT id, JSON_VALUE(doc, '$.items.qty' RETURNING int DEFAULT -1 ON EMPTY DEFAULT -2 ON ERROR), JSON_VALUE(doc, '$.items[0].sku' RETURNING jsonb), JSON_VALUE(doc, '$.items[0].sku' RETURNING varchar(1)) FROM docs;
SELECT JSON_VALUE('{"a": 1.5}', '$.a' RETURNING int), JSON_VALUE('{"a": 1.50}'::json, '$.a' RETURNING numeric), JSON_VALUE('[[1]]', '$[0]' DEFAULT 'none' ON ERROR), JSON_VALUE('"{1,2}"', '$' RETURNING int[]);
SELECT JSON_VALUE('{}', '$.a' ERROR ON EMPTY);
SELECT JSON_VALUE('[1]', '$' ERROR ON ERROR);
SELECT JSON_VALUE('[1, 2]', '$[*]' ERROR ON ERROR);
SELECT JSON_VALUE('"x"', '$' RETURNING int ERROR ON ERROR);
SELECT JSON_VALUE('1', '$' EMPTY ON ERROR);
SELECT id, JSON_QUERY(doc, '$.items'), JSON_QUERY(doc, '$.items.sku' WITH WRAPPER), JSON_QUERY(doc, '$.items.sku' WITH CONDITIONAL WRAPPER), JSON_QUERY(doc, '$.ok' RETURNING text) FROM docs;
SELECT id, JSON_QUERY(doc, '$.items.sku' RETURNING text OMIT QUOTES EMPTY ARRAY ON EMPTY EMPTY OBJECT ON ERROR), JSON_QUERY(doc, '$.at' RETURNING text), JSON_QUERY(doc, '$.at' OMIT QUOTES), JSON_QUERY(doc, '$.at' RETURNING json) FROM docs;
SELECT JSON_QUERY('1', '$' WITH WRAPPER OMIT QUOTES);
SELECT t, t IS JSON, t IS NOT JSON SCALAR, t IS JSON ARRAY, t IS JSON OBJECT WITH UNIQUE KEYS FROM unnest(ARRAY['', '1', ' [1] ', '{"a": {"b": 1, "b": 2}}', '{"a": 1}', '{a}', NULL]) t;
SELECT 1 IS JSON;
SELECT JSON_OBJECT(), JSON_OBJECT('id': id, 'none': NULL), JSON_OBJECT('doc' VALUE doc ABSENT ON NULL), JSON_OBJECT('a': '[1,2]' FORMAT JSON, 'n': NULL ABSENT ON NULL RETURNING text) FROM docs;
SELECT JSON_ARRAY(), JSON_ARRAY(NULL, id, 'a'), JSON_ARRAY(id, NULL NULL ON NULL RETURNING jsonb), JSON_ARRAY(doc), JSON_ARRAY(doc, 1 RETURNING text) FROM docs;
SELECT JSON_ARRAYAGG(nullif(id, 2) ORDER BY id DESC), JSON_ARRAYAGG(doc ORDER BY id NULL ON NULL) FILTER (WHERE id > 2), JSON_OBJECTAGG(id: doc ABSENT ON NULL) FILTER (WHERE id > 3) FROM docs;
CREATE VIEW skus AS SELECT id, JSON_VALUE(doc, '$.items[0].sku') AS sku FROM docs WHERE doc @? '$.items';
SELECT * FROM skus;
SELECT jsonb_path_query('["10:00:00+3", "2024-01-01 10:00:00-3:30"]', '$.datetime()');
SELECT path FROM docs ORDER BY path;

-- ABSENT ON NULL takes JSON's null out of an object of jsonb, and out of nothing else.
SELECT JSON_OBJECT('a': 'null'::jsonb, 'b': '{"c": null}'::jsonb, 'd': 'null' ABSENT ON NULL), JSON_OBJECT('a': 'null'::json ABSENT ON NULL), JSON_ARRAY('null'::jsonb);
SELECT jsonb_object_agg_strict(k, v), json_object_agg_strict(k, v), jsonb_object_agg(k, v) FROM (VALUES ('a', 'null'::jsonb), ('b', '1')) AS pairs (k, v);
