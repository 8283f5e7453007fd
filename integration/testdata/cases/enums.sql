-- Enums.
CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy', 'it''s "so, so"');
CREATE TYPE "Size" AS ENUM ('small', 'large');
CREATE TYPE void_of_values AS ENUM ();
CREATE TABLE people (id int PRIMARY KEY, mood mood DEFAULT 'ok', past mood[], size "Size" NOT NULL DEFAULT 'small'::"Size");
INSERT INTO people VALUES (1, 'happy', '{sad,ok}', 'large'), (2, 'sad', ARRAY['happy', NULL]::mood[], 'small'), (3, NULL, '{}', 'small');
INSERT INTO people (id) VALUES (4);
COPY people (id, mood) FROM STDIN;
5	it's "so, so"
6	sad
\.
SELECT * FROM people;
COPY (SELECT * FROM people ORDER BY id) TO STDOUT;

-- Only labels are values.
INSERT INTO people (id, mood) VALUES (7, 'Happy');
INSERT INTO people (id, past) VALUES (7, '{sad,glad}');
INSERT INTO people (id, mood) VALUES (7, 'sad'::text);
INSERT INTO people (id, mood) SELECT 7, ('x' || id)::mood FROM people;
UPDATE people SET mood = size;
COPY people (id, mood) FROM STDIN;
7	glad
\.
SELECT * FROM people WHERE mood = 'glad';
SELECT * FROM people WHERE mood = 'sad'::text;
SELECT * FROM people WHERE mood = size;
SELECT upper(mood) FROM people;
SELECT mood::int FROM people;
SELECT coalesce(mood, size) FROM people;
SELECT 'sad'::mood(3);
SELECT 'sad'::humour;
SELECT * FROM mood;

-- Order is by position.
SELECT id, mood FROM people ORDER BY mood, id;
SELECT DISTINCT mood FROM people ORDER BY 1 DESC NULLS LAST;
SELECT mood, count(*) FROM people GROUP BY mood ORDER BY mood;
SELECT mood FROM people UNION SELECT 'ok' ORDER BY 1;
SELECT id FROM people ORDER BY past, id;
SELECT id FROM people WHERE mood < 'happy';
SELECT id, mood >= 'ok', mood BETWEEN 'sad' AND 'ok', mood IN ('ok', 'happy'), mood > ALL (past), mood = ANY ('{sad}'), (mood, id) > ('ok', 0) FROM people;
SELECT id FROM people WHERE mood > ANY (SELECT mood FROM people WHERE id = 4);
SELECT a.id, b.id FROM people a JOIN people b ON a.mood > b.mood;
SELECT min(mood), max(mood), max(past), array_agg(mood ORDER BY mood DESC), array_agg(DISTINCT mood), count(DISTINCT mood),
  mode() WITHIN GROUP (ORDER BY mood), percentile_disc(0.5) WITHIN GROUP (ORDER BY mood) FROM people;
SELECT max(ARRAY[mood]), greatest(ROW('sad'::mood), ROW('ok'::mood))::text FROM people WHERE mood IS NOT NULL;
SELECT id, greatest(mood, 'ok'), least(mood, past[1]), rank() OVER (ORDER BY mood), max(mood) OVER (ORDER BY id) FROM people;

-- Functions and casts.
SELECT enum_range(NULL::mood), enum_first(NULL::mood), enum_last('ok'::mood), enum_range('ok'::mood, NULL), enum_range('happy'::mood, 'sad'), enum_range(NULL::void_of_values);
SELECT enum_first(NULL::void_of_values);
SELECT unnest(enum_range(NULL::"Size"));
SELECT mood::text, mood::varchar(2), mood || '!', mood::text::public.mood, past::text[], past::text[]::_mood, past || mood, to_jsonb(p), pg_typeof(size)::text,
  CASE mood WHEN 'sad' THEN 'ok' ELSE mood END FROM people p;
-- params: ok | {sad,happy}
SELECT id, $1::mood FROM people WHERE mood > $1 OR mood = ANY ($2);
-- params: glad
SELECT id FROM people WHERE mood = $1;
-- params: 7 | happy | {ok}
INSERT INTO people (id, mood, past) VALUES ($1, $2, $3) RETURNING *;

-- The catalogs.
SELECT typname, typtype, typcategory, typlen, typelem::regtype::text, typarray::regtype::text, format_type(oid, NULL), pg_type_is_visible(oid)
  FROM pg_type WHERE typname IN ('mood', '_mood', 'Size');
SELECT enumlabel FROM pg_enum WHERE enumtypid = 'mood'::regtype ORDER BY enumsortorder;
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'people'::regclass AND attnum > 0;
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'people'::regclass;
SELECT count(*), to_regclass('mood'), to_regtype('humour') FROM pg_class WHERE relname = 'mood';
COMMENT ON TYPE mood IS 'How one feels';
SELECT obj_description('mood'::regtype, 'pg_type');

-- Definitions that are wrong.
CREATE TYPE mood AS ENUM ('a');
CREATE TYPE people AS ENUM ('a');
CREATE TABLE mood (id int);
CREATE TYPE nowhere.mood AS ENUM ('a');
CREATE TYPE wordy AS ENUM ('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa');
CREATE TABLE wrong (m mood DEFAULT 'glad');
ALTER TYPE mood ADD VALUE 'ok';
ALTER TYPE mood ADD VALUE 'glad' AFTER 'mad';
ALTER TYPE mood RENAME VALUE 'mad' TO 'glad';
ALTER TYPE mood RENAME VALUE 'sad' TO 'ok';
ALTER TYPE humour ADD VALUE 'dry';
ALTER TYPE int4 ADD VALUE 'dry';
DROP TYPE humour;
DROP TYPE IF EXISTS humour, nowhere.humour;
DROP TYPE mood;
-- refused
CREATE TYPE span AS RANGE (subtype = int);

-- Labels come and change.
ALTER TYPE mood ADD VALUE IF NOT EXISTS 'ok';
ALTER TYPE mood ADD VALUE 'grim' BEFORE 'sad';
ALTER TYPE mood ADD VALUE 'glad' AFTER 'ok';
ALTER TYPE mood ADD VALUE 'elated';
UPDATE people SET mood = 'glad' WHERE id = 6;
SELECT mood, enum_range(NULL, mood) FROM people ORDER BY mood;
CREATE VIEW cheerful AS SELECT p.id, 'ok'::mood AS bar FROM people p JOIN people q ON p.id = q.id AND p.mood >= 'ok'::mood;
BEGIN;
ALTER TYPE mood RENAME VALUE 'ok' TO 'fine';
SELECT * FROM people;
ROLLBACK;
SELECT * FROM people;
ALTER TYPE mood RENAME VALUE 'ok' TO 'fine';
ALTER TYPE "Size" RENAME VALUE 'small' TO 'little';
INSERT INTO people (id) VALUES (8);
INSERT INTO people (id) VALUES (8);
SELECT * FROM people ORDER BY mood, id;
SELECT * FROM cheerful;

-- Stored SQL follows a type's name, whatever the search path.
CREATE SCHEMA attic;
CREATE TABLE notes (word text DEFAULT 'sad'::mood::text CHECK (word::mood < 'happy'::mood), m mood UNIQUE);
ALTER TYPE mood RENAME TO temper;
ALTER TYPE temper SET SCHEMA attic;
ALTER SCHEMA attic RENAME TO loft;
CREATE TYPE mood AS ENUM ('other');
INSERT INTO notes (m) VALUES ('sad') RETURNING *, pg_typeof(m)::text;
INSERT INTO notes (m) VALUES ('sad');
INSERT INTO notes VALUES ('elated');
SELECT * FROM cheerful;

-- Keys and checks hold across a new label.
CREATE TYPE level AS ENUM ('low', 'mid', 'high');
CREATE TABLE levels (l level PRIMARY KEY, mark text GENERATED ALWAYS AS (CASE WHEN l = 'low'::level THEN 'x' END) STORED);
CREATE TABLE alarms (l level REFERENCES levels ON UPDATE CASCADE CHECK (l >= 'low'::level AND l <> 'high'));
INSERT INTO levels VALUES ('low'), ('high');
INSERT INTO alarms VALUES ('low');
ALTER TYPE level RENAME VALUE 'low' TO 'faint';
INSERT INTO levels VALUES ('faint'), ('mid') ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO alarms VALUES ('faint'), ('mid') RETURNING *;
INSERT INTO alarms VALUES ('high');
DELETE FROM levels WHERE l < 'mid';
SELECT * FROM levels JOIN alarms USING (l) ORDER BY l;
ALTER TYPE level RENAME VALUE 'high' TO 'loud';

-- A migration that takes a label away.
BEGIN;
CREATE TYPE "Size_new" AS ENUM ('large', 'little', 'vast');
ALTER TABLE people ALTER size DROP DEFAULT;
ALTER TABLE people ALTER size TYPE "Size_new" USING size::text::"Size_new";
ALTER TYPE "Size" RENAME TO "Size_old";
ALTER TYPE "Size_new" RENAME TO "Size";
DROP TYPE "Size_old";
ALTER TABLE people ALTER size SET DEFAULT 'vast';
COMMIT;
ALTER TABLE people ADD shoes "Size" DEFAULT 'little';
CREATE TABLE sizes AS SELECT size, shoes FROM people;
SELECT * FROM sizes ORDER BY size;
ALTER TABLE sizes ALTER size TYPE text;
SELECT * FROM sizes ORDER BY size;

DROP SCHEMA loft;
DROP TYPE loft.temper CASCADE;
SELECT * FROM people;
INSERT INTO notes DEFAULT VALUES RETURNING *;
SELECT * FROM cheerful;

-- Only the owner changes a type.
CREATE ROLE enum_user LOGIN PASSWORD 'secret';
ALTER TYPE void_of_values OWNER TO enum_user;
DROP ROLE enum_user;
\c enum_user
SELECT 'vast'::"Size";
ALTER TYPE "Size" ADD VALUE 'tiny';
DROP TYPE "Size" CASCADE;
CREATE TYPE mine AS ENUM ('a');
DROP TYPE void_of_values;
\c admin
DROP ROLE enum_user;
