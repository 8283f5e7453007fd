-- The catalogs print stored expressions with PostgreSQL's casts and parentheses.
CREATE SCHEMA side;
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TYPE side.size AS ENUM ('s', 'm');
CREATE TABLE parcel (
  id int DEFAULT -1, big bigint DEFAULT 5000000000, small smallint DEFAULT '7', price numeric(10,2) DEFAULT 0, rate numeric DEFAULT '1.50',
  loss numeric DEFAULT -0.5, weight float8 DEFAULT 1.5, code varchar(8) DEFAULT 'a''b', flag char(2) DEFAULT 'x', "Note" text DEFAULT 'a' || 'b',
  ok boolean DEFAULT 'yes', day date DEFAULT CURRENT_DATE + 1, seen timestamptz DEFAULT now(), due timestamp DEFAULT (now() AT TIME ZONE 'utc'),
  wait interval DEFAULT '90 minutes', doc jsonb DEFAULT '{"b":1,  "a":2}', tags text[] DEFAULT ARRAY['x', 'y'], marks int[] DEFAULT ARRAY[]::int[],
  mood mood DEFAULT 'calm', size side.size DEFAULT 'm', token uuid DEFAULT gen_random_uuid(), nick varchar(5) DEFAULT NULL, nothing text DEFAULT NULL,
  stamp timestamp(0) DEFAULT CURRENT_TIMESTAMP(0), born date DEFAULT DATE 'Jan 2 2020', path text DEFAULT 'a\b', later timestamptz DEFAULT now() + '1 day',
  twice int GENERATED ALWAYS AS (id * 2 + small) STORED,
  label text GENERATED ALWAYS AS (upper(code) || '-' || id::text) STORED,
  band text GENERATED ALWAYS AS (CASE WHEN price > 10 THEN 'high' WHEN price > 1 THEN code END) STORED,
  CHECK (price >= 0), CHECK (weight > 0 AND weight < 1e3), CHECK (big <> -3), CHECK (parcel.id BETWEEN -5 AND 9 AND small > 0),
  CHECK (rate NOT BETWEEN 2 AND 3.5), CHECK (code IN ('a''b', 'c')), CHECK ("Note" NOT IN ('p', 'q')), CHECK (id IN (-1, 2, small)), CHECK (flag IN ('x')),
  CHECK (code LIKE 'a%' OR code NOT ILIKE '%z'), CHECK (code ~ '^[a-z]'), CHECK ("Note" SIMILAR TO 'a%'), CHECK (length(trim(code)) > 0),
  CHECK (NOT (ok AND id = 0) OR nick IS NULL), CHECK ((nick IS NULL) <> (code IS NULL)), CHECK (ok IS NOT FALSE), CHECK (code IS DISTINCT FROM 'z'),
  CHECK (id IS NOT DISTINCT FROM id), CHECK (coalesce(nick, 'n') <> ''), CHECK (nullif(price, 0) > -1), CHECK (greatest(id, price, 2) < 100),
  CHECK ((id + 1) * 2 - (small - 1) < id / 2 + 50), CHECK (-id < 5), CHECK (mood <> 'cross' AND size = ANY ('{s,m}')), CHECK (doc ->> 'a' = '2' AND doc ? 'b'),
  CHECK (extract(year FROM born) > 2000), CHECK (born > '2001-02-03'), CHECK (substring(code FROM 1 FOR 1) = left(code, 1)), CHECK (position('a' IN code) > 0),
  CHECK (CASE id WHEN 1 THEN ok ELSE true END), CHECK (tags[1] <> ''), CHECK (cardinality(tags) < 9 AND tags <@ ARRAY['x', 'y']), CHECK (concat('a', id) <> ''),
  CHECK ((id + 1)::text <> 'x'), CHECK (price::int < 1000), CHECK (code::varchar(3) <> 'abc'), CHECK (ok), CHECK (id > -9 AND (ok OR small IN (1, 2)) AND id = ANY (ARRAY[-1, 2]))
);
CREATE INDEX by_code ON parcel (lower(code), (id + 1) DESC, (doc ->> 'a'), (price::int), coalesce(nick, '')) WHERE price > 0 AND code IS NOT NULL;
CREATE INDEX by_mood ON parcel (id) WHERE mood = 'calm';
CREATE INDEX ON parcel ((now()));
CREATE INDEX ON parcel (id) WHERE day > CURRENT_DATE;
CREATE INDEX ON parcel (id) WHERE id;
INSERT INTO parcel DEFAULT VALUES RETURNING id, big, small, price, rate, loss, code, flag, "Note", ok, wait, doc, tags, marks, mood, size, born, path, twice, label, band;
INSERT INTO parcel (code) VALUES ('ab');
INSERT INTO parcel (rate) VALUES (3);

SELECT adnum, pg_get_expr(adbin, adrelid), pg_get_expr(adbin, adrelid, true) FROM pg_attrdef WHERE adrelid = 'parcel'::regclass ORDER BY 1;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'parcel'::regclass ORDER BY 1;
SELECT conname, pg_get_constraintdef(oid, true) FROM pg_constraint WHERE conrelid = 'parcel'::regclass ORDER BY 1;
SELECT conname, pg_get_expr(conbin, conrelid), pg_get_expr(conbin, conrelid, true) FROM pg_constraint WHERE conrelid = 'parcel'::regclass ORDER BY 1;
SELECT column_name::text, column_default::text, generation_expression::text FROM information_schema.columns WHERE table_name = 'parcel' ORDER BY 1;
SELECT check_clause::text FROM information_schema.check_constraints WHERE constraint_name = 'parcel_price_check';
SELECT pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 0, true), pg_get_indexdef(indexrelid, 2, true), pg_get_indexdef(indexrelid, 2, false),
  pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid), pg_get_expr(indpred, indrelid, true) FROM pg_index WHERE indrelid = 'parcel'::regclass ORDER BY 1;
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'by_code'::regclass AND attnum < 4 ORDER BY attnum;

-- The text follows names and the search path.
ALTER TABLE parcel RENAME code TO "order";
ALTER TYPE mood RENAME VALUE 'cross' TO 'angry';
SET search_path = side;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'public.parcel'::regclass AND conname ~ 'code|check$' ORDER BY 1;
SELECT indexdef FROM pg_indexes WHERE tablename = 'parcel' ORDER BY 1;
