-- Composite types, and the row types of tables.
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE spot AS (x int, "Y y" numeric(5,1), label varchar(5));
CREATE TYPE trip AS (start spot, stops spot[], took interval, mood mood, doc jsonb, tags text[], seen timestamptz);
CREATE TYPE spot AS (x int);
CREATE TYPE bad AS (x int, x int);
CREATE TABLE spot (x int);
SELECT * FROM spot;
SELECT ROW(1, 2.25, 'a b')::spot, '(1,,"")'::spot, ' ( 3,4,"a""\\") '::spot, NULL::spot, pg_typeof(NULL::spot)::text, ('(1,2,c)'::spot).*;
SELECT '(1,2)'::spot;
SELECT '(1,2,3,4)'::spot;
SELECT '(a,2,3)'::spot;
SELECT '(1,2,toolong)'::spot;
SELECT ROW(1, 2)::spot;
SELECT ROW(now(), 2, 3)::spot;
SELECT NULL::spot::trip;
SELECT (NULL::spot).z;
SELECT t::spot, (t::spot).x FROM (VALUES ('(1,2,a)'), ('(,,)'), (NULL)) v (t);
SELECT t::spot FROM (VALUES ('(1,2,a)'), ('(1')) v (t);
CREATE TABLE place (id int PRIMARY KEY, at spot DEFAULT '(0,0,o)', trail spot[], trip trip, CHECK ((at).x < 100));
INSERT INTO place (id) VALUES (1);
INSERT INTO place VALUES (2, ROW(1, 2, 'b'), ARRAY[ROW(1, 1, 'a')::spot, NULL], ROW(ROW(1, 2, 'c'), '{"(4,5,d)"}', '-1 day 2 us', 'glad', '{"a": 1}', '{p,q}', '2020-01-01 00:00+00')),
  (3, NULL, '{}', '(,,,,,,)'), (4, '(,,)', '{"(1,2,\"x y\")"}', NULL);
INSERT INTO place VALUES (5, ROW(100, 0, ''));
INSERT INTO place VALUES (5, ROW(1, 0, 'toolong'));
INSERT INTO place VALUES (5, 1);
-- params: 6 | (7,8.25,p)
INSERT INTO place (id, at) VALUES ($1, $2) RETURNING at;
COPY place (id, at, trip) FROM STDIN;
7	(1,2,"a,b")	("(1,2,z)","{""(1,2,y)"",NULL}",01:00:00,sad,[],{},)
8	\N	\N
\.
INSERT INTO place (id, at) SELECT n, ROW(n % 7, 1, 'n')::spot FROM generate_series(100, 12000) n;
SELECT at, count(*) FROM place WHERE id >= 100 GROUP BY at ORDER BY at;
DELETE FROM place WHERE id >= 100;
UPDATE place SET at = ROW((at).x + 1, (at)."Y y", 'u') WHERE id = 2;
UPDATE place SET at.x = 4, at.label = 'set', trip.start.x = 3, trip.tags[1] = 't' WHERE id IN (2, 8);
INSERT INTO place (id, at.x, at.label) VALUES (9, 1, 'part');
SELECT id, at, trail::text, trip::text, at IS NULL, at IS NOT NULL, (trip).start.label, (trip).took, trail[1], (trail[1]).x FROM place ORDER BY id;
SELECT id FROM place WHERE at = ROW(0, 0, 'o')::spot OR at > '(5,0,)'::spot;
SELECT id, s.* FROM place, unnest(trail) s ORDER BY 1, 2;
SELECT to_jsonb(trip), row_to_json(at), coalesce(at, ROW(9, 9, 'z')::spot) FROM place ORDER BY id;
SELECT array_agg(at ORDER BY id)::text, pg_typeof(array_agg(at))::text FROM place;
COPY (SELECT at, trip FROM place ORDER BY id) TO STDOUT;

CREATE TABLE pet (id int, name text);
INSERT INTO pet VALUES (1, 'Rex');
SELECT p, pg_typeof(p)::text, '(2,Bo)'::pet, (ROW(3, 'Cy')::pet).name FROM pet p;
CREATE VIEW whole AS SELECT pet FROM pet;
SELECT * FROM whole;
ALTER TABLE pet ADD legs serial;
SELECT (pet).name FROM whole;
CREATE TABLE kennel AS SELECT pet FROM pet;
SELECT (pet).* FROM kennel;
-- refused
ALTER TABLE pet ADD tail int;
DROP TABLE pet;
DROP TYPE spot;

SELECT * FROM json_populate_record(NULL::spot, '{"x": 1, "Y y": "2.26", "other": []}');
SELECT jsonb_populate_record(ROW(1, 2, 'keep')::spot, '{"x": null, "Y y": 3}'), jsonb_populate_record(NULL::spot, NULL);
SELECT json_populate_record(NULL::trip, '{"start": {"x": 1}, "stops": [{"label": "a b"}, null, "(1,2,c)"], "took": "1 hour", "doc": {"b": [1]}, "tags": ["x"], "mood": "sad"}')::text;
SELECT * FROM jsonb_populate_recordset(NULL::pet, '[{"id": 1}, {"name": "n", "legs": 4}]');
SELECT json_populate_recordset(ROW(5, 5, 'e')::spot, '[{"x": 1}, {}]');
SELECT id, (jsonb_populate_record(at, jsonb_build_object('x', id))).* FROM place ORDER BY id;
SELECT * FROM json_populate_record(NULL::spot, '[1]');
SELECT * FROM json_populate_recordset(NULL::spot, '[1]');
SELECT * FROM json_populate_record(NULL::spot, '{"x": "a"}');
SELECT * FROM json_populate_record(NULL::trip, '{"start": 1}');
SELECT json_populate_record(1, '{}');
SELECT * FROM json_populate_record(NULL::record, '{"a": 1}') AS r (a int, b text);
SELECT * FROM json_to_record('{"a": {"x": 1}, "b": [1, 2]}') AS r (a spot, b int[], c text);
SELECT * FROM ROWS FROM (jsonb_to_recordset('[{"a": 1}, {"a": 2}]') AS (a int), generate_series(1, 3)) WITH ORDINALITY;
SELECT * FROM generate_series(1, 2) AS g (a int);

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE pair AS (a positive, b text);
SELECT ROW(1, 'x')::pair::text, NULL::pair;
SELECT ROW(0, 'x')::pair;
ALTER TYPE pair ADD ATTRIBUTE c date, DROP ATTRIBUTE b;
ALTER TYPE pair RENAME ATTRIBUTE c TO day;
ALTER TYPE pair ALTER ATTRIBUTE day TYPE timestamp;
ALTER TYPE pair RENAME TO couple;
COMMENT ON TYPE couple IS 'two';
SELECT to_json('(1,2020-01-02)'::couple), obj_description('couple'::regtype, 'pg_type');
SELECT t.typname, t.typtype, t.typcategory, t.typlen, c.relkind, c.reltype = t.oid, a.typname, a.typelem = t.oid, t.typreceive::text
  FROM pg_type t JOIN pg_class c ON c.oid = t.typrelid JOIN pg_type a ON a.oid = t.typarray WHERE t.typnamespace = 2200 ORDER BY 1;
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'trip'::regclass ORDER BY attnum;
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'place'::regclass;
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'place'::regclass AND contype = 'c';
SELECT table_name::text FROM information_schema.tables WHERE table_schema = 'public' UNION ALL SELECT tablename::text FROM pg_tables WHERE schemaname = 'public';
SELECT attribute_name::text, data_type::text FROM information_schema.attributes WHERE udt_name = 'spot';
DROP TYPE trip CASCADE;
SELECT id, at FROM place;
