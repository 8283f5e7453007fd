-- Domains.
CREATE SCHEMA side;
CREATE DOMAIN amount AS numeric(8,2) DEFAULT 1 CHECK (VALUE >= 0) CONSTRAINT capped CHECK (VALUE < 1000);
CREATE DOMAIN side.code AS varchar(4) NOT NULL CHECK (VALUE ~ '^[a-z]+$');
CREATE DOMAIN small AS amount CHECK (CASE round(VALUE) WHEN 7 THEN VALUE = 7 ELSE VALUE < 10 END);
CREATE DOMAIN marks AS int[] CHECK (VALUE[1] > 0);
CREATE DOMAIN amount AS int;
CREATE DOMAIN bad AS int NULL NOT NULL;
CREATE DOMAIN bad AS int UNIQUE;
CREATE DOMAIN bad AS int CHECK (other > 0);
CREATE DOMAIN bad AS int DEFAULT 'x';
SELECT 1.239::amount, 'abcdef'::side.code, NULL::amount, '{1}'::marks, 7::small, pg_typeof(1::amount)::text, pg_typeof(1::amount + 1)::text, pg_typeof(1::amount::numeric)::text;
SELECT (-1)::amount;
SELECT NULL::side.code;
SELECT 7.2::small;
SELECT 2000::small;
SELECT CASE WHEN n > 0 THEN n::amount END FROM generate_series(-1, 1) n;
SELECT (random() * 0)::amount;
-- refused
SELECT '{1}'::amount[];
CREATE TABLE item (code side.code PRIMARY KEY, price amount, tip small DEFAULT 2, marks marks, CHECK (price <> 13));
INSERT INTO item (code) VALUES ('a') RETURNING *, pg_typeof(price)::text;
INSERT INTO item VALUES ('b', -1);
INSERT INTO item (price) VALUES (1);
INSERT INTO item VALUES ('b', 5.555, NULL, '{3}'), ('c', 20, DEFAULT, NULL);
INSERT INTO item VALUES ('abcde');
UPDATE item SET tip = price;
UPDATE item SET marks = '{0}';
INSERT INTO item VALUES ('a') ON CONFLICT (code) DO UPDATE SET price = item.price - 2;
COPY item (code, price) FROM STDIN;
d	1000
\.
CREATE TABLE copied AS SELECT code, price, price + 1 AS more FROM item;
CREATE VIEW priced AS SELECT code, price::small AS little FROM item WHERE code = 'a';
INSERT INTO copied VALUES ('z', -1, -1);
ALTER TABLE item ADD other side.code;
ALTER TABLE item ADD fee amount;
ALTER TABLE copied ALTER more TYPE small;
ALTER TABLE copied ALTER price TYPE numeric;
ALTER DOMAIN amount ADD CONSTRAINT low CHECK (VALUE < 10);
ALTER DOMAIN amount ADD CONSTRAINT low CHECK (VALUE < 10) NOT VALID;
INSERT INTO item VALUES ('e', 11);
ALTER DOMAIN amount VALIDATE CONSTRAINT low;
ALTER DOMAIN amount RENAME CONSTRAINT low TO lower;
ALTER DOMAIN amount DROP CONSTRAINT low;
ALTER DOMAIN amount DROP CONSTRAINT IF EXISTS capped;
ALTER DOMAIN amount SET NOT NULL;
ALTER DOMAIN side.code DROP NOT NULL;
ALTER DOMAIN amount SET DEFAULT 3;
ALTER DOMAIN small RENAME TO tiny;
ALTER DOMAIN tiny SET SCHEMA side;
ALTER TYPE amount ADD VALUE 'x';
COMMENT ON DOMAIN amount IS 'money';
COMMENT ON CONSTRAINT lower ON DOMAIN amount IS 'for now';
INSERT INTO item (code) VALUES ('f');
SELECT * FROM item;
SELECT * FROM priced;
SELECT typname, typtype, typcategory, typlen, format_type(typbasetype, typtypmod), typnotnull, typdefault, typndims, typinput::text, obj_description(oid, 'pg_type')
  FROM pg_type WHERE typtype = 'd' AND oid >= 16384 ORDER BY 1;
SELECT conname, contypid::regtype::text, conrelid = 0, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true), obj_description(oid, 'pg_constraint')
  FROM pg_constraint WHERE oid >= 16384 AND contype = 'c' AND conname <> 'small_check' ORDER BY 1;
SELECT attrelid::regclass::text, attname, format_type(atttypid, atttypmod) FROM pg_attribute
  WHERE attrelid IN ('item'::regclass, 'copied'::regclass, 'priced'::regclass) AND attnum > 0 ORDER BY 1, 2;
SELECT column_name::text, data_type::text, domain_name::text, udt_name::text, numeric_scale::int FROM information_schema.columns WHERE table_name = 'item' AND column_name <> 'tip' ORDER BY 1;
SELECT domain_name::text, data_type::text, domain_default::text FROM information_schema.domains WHERE domain_schema = 'public' ORDER BY 1;
DROP DOMAIN amount;
DROP DOMAIN amount CASCADE;
SELECT * FROM item;

-- A view that names a domain keeps the meaning of its regclass strings.
CREATE DOMAIN serial_number AS bigint;
CREATE SEQUENCE numbers;
CREATE VIEW next_number AS SELECT 0::serial_number AS first, nextval('numbers') AS next, 'numbers'::regclass::text AS source;
ALTER SEQUENCE numbers RENAME TO tickets;
ALTER DOMAIN serial_number RENAME TO ticket;
SELECT * FROM next_number;
DROP SEQUENCE tickets;
