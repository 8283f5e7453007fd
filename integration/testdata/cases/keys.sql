\scenario a primary key refuses a stored value
CREATE TABLE stored (id int PRIMARY KEY);
INSERT INTO stored VALUES (1);
INSERT INTO stored VALUES (2), (1);
TABLE stored;

\scenario a primary key refuses a value twice in one statement
CREATE TABLE twice (id bigint CONSTRAINT one_each PRIMARY KEY);
INSERT INTO twice VALUES (1), (2), (1);
INSERT INTO twice SELECT n / 2 FROM generate_series(1, 5) n;
TABLE twice;

\scenario a primary key refuses a value of the same transaction
CREATE TABLE staged (id text PRIMARY KEY);
BEGIN;
INSERT INTO staged VALUES ('a');
INSERT INTO staged VALUES ('A'), ('a ');
INSERT INTO staged VALUES ('a');
COMMIT;
TABLE staged;

\scenario a primary key refuses NULL
CREATE TABLE whole (a int, b int, PRIMARY KEY (a, b));
INSERT INTO whole VALUES (1, NULL);
INSERT INTO whole VALUES (1, 1);
UPDATE whole SET a = NULL;

\scenario a key of two columns compares both
CREATE TABLE pairs (a text, b text, UNIQUE (a, b));
INSERT INTO pairs VALUES ('a', 'bc'), ('ab', 'c'), ('a', 'c'), ('a', NULL), ('a', NULL);
INSERT INTO pairs VALUES ('ab', 'c');
UPDATE pairs SET b = 'z' WHERE b IS NULL;
INSERT INTO pairs VALUES ('ab', 'c') ON CONFLICT (b, a) DO UPDATE SET b = 'd';
TABLE pairs;

\scenario a unique column takes many NULLs unless they are not distinct
CREATE TABLE nulls (a int UNIQUE, b int UNIQUE NULLS NOT DISTINCT);
INSERT INTO nulls VALUES (NULL, 1), (NULL, NULL);
INSERT INTO nulls VALUES (1, NULL);
TABLE nulls;

\scenario an update cannot take another row's key
CREATE TABLE taken (id int PRIMARY KEY, code text UNIQUE);
INSERT INTO taken VALUES (1, 'a'), (2, 'b');
UPDATE taken SET id = 2 WHERE id = 1;
UPDATE taken SET code = 'same';
UPDATE taken SET id = id + 10;
TABLE taken;

\scenario keys compare values and not spellings
CREATE TABLE spelt (n numeric UNIQUE, f float8 UNIQUE, c char(3) UNIQUE, at timestamptz UNIQUE, u uuid UNIQUE, span interval UNIQUE, doc jsonb UNIQUE);
INSERT INTO spelt VALUES (1.5, 0, 'a', '2024-01-01 12:00+00', 'a0000000-0000-0000-0000-000000000000', '1 day', '{"a": 1, "b": 2}');
INSERT INTO spelt (n) VALUES (1.50);
INSERT INTO spelt (f) VALUES ('-0');
INSERT INTO spelt (f) VALUES ('NaN'), ('NaN');
INSERT INTO spelt (c) VALUES ('a  ');
INSERT INTO spelt (at) VALUES ('2024-01-01 13:00+01');
INSERT INTO spelt (u) VALUES ('A0000000000000000000000000000000');
INSERT INTO spelt (span) VALUES ('24 hours');
INSERT INTO spelt (doc) VALUES ('{"b":2,"a":1}');
SELECT count(*) FROM spelt;

\scenario a key is checked after rounding
CREATE TABLE rounded (n numeric(4,1) PRIMARY KEY);
INSERT INTO rounded VALUES (1.04), (0.96);

\scenario a unique index is a key
CREATE TABLE indexed (email text);
CREATE UNIQUE INDEX one_email ON indexed (email);
INSERT INTO indexed VALUES ('a'), ('b');
INSERT INTO indexed VALUES ('a');
INSERT INTO indexed VALUES ('a') ON CONFLICT (email) DO NOTHING;
DROP INDEX one_email;
INSERT INTO indexed VALUES ('a');
TABLE indexed;

\scenario COPY obeys keys
CREATE TABLE copied (id int PRIMARY KEY);
COPY copied FROM STDIN;
1
2
\.
COPY copied FROM STDIN;
3
2
\.
TABLE copied;

\scenario a large load obeys keys
CREATE TABLE large (id int PRIMARY KEY);
INSERT INTO large SELECT n % 149999 FROM generate_series(1, 150000) n;
INSERT INTO large SELECT generate_series(1, 150000);
INSERT INTO large SELECT generate_series(150000, 300000);
INSERT INTO large VALUES (77777);
BEGIN;
INSERT INTO large SELECT generate_series(150001, 300000);
INSERT INTO large VALUES (222222);
ROLLBACK;
SELECT count(*) FROM large;

\scenario a key added to a full table is validated
CREATE TABLE filled (id int);
INSERT INTO filled VALUES (1), (1), (2);
ALTER TABLE filled ADD PRIMARY KEY (id);
DELETE FROM filled WHERE id = 1;
ALTER TABLE filled ADD PRIMARY KEY (id);
INSERT INTO filled VALUES (2);

\scenario NOT NULL holds for inserts and updates
CREATE TABLE needed (a int NOT NULL, b int NOT NULL DEFAULT 1);
INSERT INTO needed (b) VALUES (1);
INSERT INTO needed VALUES (1, NULL);
INSERT INTO needed VALUES (1);
UPDATE needed SET b = nullif(a, 1);
UPDATE needed SET a = DEFAULT;
TABLE needed;

\scenario a check passes on NULL and fails on false
CREATE TABLE checked (n int CHECK (n > 0));
INSERT INTO checked VALUES (1), (NULL);
INSERT INTO checked VALUES (2), (0);
UPDATE checked SET n = n - 1;
TABLE checked;

\scenario a check on two columns sees the one that did not change
CREATE TABLE spans (low int, high int, CHECK (low <= high));
INSERT INTO spans VALUES (1, 2);
UPDATE spans SET low = 3;
UPDATE spans SET low = 3, high = 3;
TABLE spans;

\scenario constraints fail in Postgres's order
CREATE TABLE ordered (id int PRIMARY KEY, a int NOT NULL, b int CONSTRAINT z CHECK (b > 0) CONSTRAINT y CHECK (b > 1), parent int REFERENCES ordered);
INSERT INTO ordered VALUES (1, 1, 2);
INSERT INTO ordered VALUES (1, NULL, 0, 9);
INSERT INTO ordered VALUES (1, 1, 0, 9);
INSERT INTO ordered VALUES (1, 1, 2, 9);
INSERT INTO ordered VALUES (2, 1, 2, 9);

\scenario COPY obeys checks
CREATE TABLE screened (code text CHECK (code ~ '^[a-z]+$'));
COPY screened FROM STDIN;
good
Bad
\.
TABLE screened;

\scenario defaults fill what is left out
CREATE TABLE defaulted (a int DEFAULT 1 + 1, b text DEFAULT upper('x'), c date DEFAULT '2024-02-29', d int);
INSERT INTO defaulted DEFAULT VALUES;
INSERT INTO defaulted VALUES (DEFAULT, NULL), (5, DEFAULT);
INSERT INTO defaulted (d) SELECT 7;
TABLE defaulted;

\scenario a volatile default differs by row and is stored as returned
CREATE TABLE drawn (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), n int);
CREATE TABLE told (id uuid);
WITH added AS (INSERT INTO drawn (n) VALUES (1), (2), (3) RETURNING id) INSERT INTO told TABLE added;
SELECT count(*) FROM drawn JOIN told USING (id);

\scenario a generated column follows its row
CREATE TABLE computed (id int PRIMARY KEY, n int, double int GENERATED ALWAYS AS (n * 2) STORED CHECK (double < 100));
INSERT INTO computed VALUES (1, 1) RETURNING double;
UPDATE computed SET n = 4 RETURNING double;
INSERT INTO computed VALUES (1, 6) ON CONFLICT (id) DO UPDATE SET n = excluded.double RETURNING *;
UPDATE computed SET n = 50;
UPDATE computed SET double = 1;
INSERT INTO computed VALUES (2, 1, 2);
TABLE computed;

\scenario varchar refuses what is too long but cuts spaces
CREATE TABLE limited (v varchar(3));
INSERT INTO limited VALUES ('abc'), ('ab    '), ('日本語');
INSERT INTO limited VALUES ('abcd');
INSERT INTO limited VALUES ('abcd'::varchar(3));
UPDATE limited SET v = v || 'x';
-- params: abcd
UPDATE limited SET v = $1;
SELECT v, length(v) FROM limited;

\scenario char pads and ignores its padding
CREATE TABLE padded (c char(4));
INSERT INTO padded VALUES ('a'), ('abcd  '), ('');
INSERT INTO padded VALUES ('abcde');
UPDATE padded SET c = c || 'b' WHERE c = 'a' RETURNING c, length(c), octet_length(c);
TABLE padded;

\scenario numeric rounds to its scale and refuses overflow
CREATE TABLE priced (n numeric(5,2));
INSERT INTO priced VALUES (1.005), (-1.005), (999.994), (7) RETURNING n;
INSERT INTO priced VALUES (999.995);
UPDATE priced SET n = n * 10;
UPDATE priced SET n = n / 3 RETURNING n;
TABLE priced;

\scenario integers round and refuse overflow on assignment
CREATE TABLE narrow (s smallint, i int);
INSERT INTO narrow VALUES (2.5, 2.5::float8), (32767, 1::bigint);
UPDATE narrow SET s = s + 1;
UPDATE narrow SET i = 2147483648;
TABLE narrow;

\scenario assignment casts to text but not from it
CREATE TABLE converted (t text, n int, flag boolean);
INSERT INTO converted (t) VALUES (1.50);
UPDATE converted SET t = DATE '2024-02-29', n = '12', flag = 'yes' RETURNING *;
UPDATE converted SET n = t;
UPDATE converted SET flag = n;

\scenario times round to their precision on assignment
CREATE TABLE timed (at timestamp(0), day date);
INSERT INTO timed VALUES ('2024-01-01 00:00:00.6', TIMESTAMP '2024-01-01 23:00');
UPDATE timed SET at = at + interval '1.5 seconds', day = day + interval '36 hours' RETURNING *;

\scenario an update keeps values of every type
CREATE TABLE kept (n int, b bytea, list text[], doc jsonb, raw json, span interval, t time, f real, big numeric);
INSERT INTO kept VALUES (1, '\x00ff', '{a,NULL,"b c"}', '{"k": [1, null]}', '{ "k" : 1 }', '-1 month 0.000001 seconds', '24:00', 'Infinity', 0.000000000000000001);
UPDATE kept SET n = 2;
TABLE kept;
BEGIN;
UPDATE kept SET list = list || 'd'::text, span = span * 2;
UPDATE kept SET n = 3 RETURNING *;
COMMIT;
TABLE kept;

\scenario binary COPY puts out what was stored
CREATE TABLE sent (id int, name text, total numeric(6,2));
INSERT INTO sent VALUES (1, NULL, 2.5);
COPY sent TO STDOUT (FORMAT binary);

\scenario a foreign key added to a full table is validated
CREATE TABLE early (id int PRIMARY KEY);
CREATE TABLE late (parent int);
INSERT INTO early VALUES (1);
INSERT INTO late VALUES (1), (9);
ALTER TABLE late ADD FOREIGN KEY (parent) REFERENCES early;
BEGIN;
DELETE FROM late WHERE parent = 9;
ALTER TABLE late ADD FOREIGN KEY (parent) REFERENCES early;
COMMIT;
DELETE FROM early;

\scenario ROLLBACK TO takes back a definition
CREATE TABLE restored AS SELECT 1 AS n;
BEGIN;
UPDATE restored SET n = 2;
SAVEPOINT s;
DROP TABLE restored;
CREATE TABLE brief (n int);
ROLLBACK TO s;
COMMIT;
TABLE restored;
TABLE brief;
