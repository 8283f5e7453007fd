CREATE TABLE t (id int NOT NULL, label varchar(3) DEFAULT 'new', code char(2), amount numeric(5,2) DEFAULT 1 + 1, tags text[]);
INSERT INTO t VALUES (1, 'a', 'b', 1.005, '{x}');
INSERT INTO t VALUES (2);
INSERT INTO t (amount, id) VALUES (-1.005, 3), (DEFAULT, 4), (NULL, '5');
INSERT INTO t (id, label, code) VALUES (6.5, 'abc   ', 'ab  '), (7.5::float8, 123, '');
INSERT INTO t (id, label) VALUES ((SELECT max(id) + 1 FROM t), upper('é'));
INSERT INTO t AS x (id, tags) SELECT id + 10, ARRAY[label, NULL] FROM t WHERE id < 3;
INSERT INTO t (id, amount) SELECT '20', '1.5';
INSERT INTO t SELECT * FROM t WHERE false;
INSERT INTO t (id) SELECT 21 UNION SELECT 22;
WITH n AS (SELECT 23 AS id) INSERT INTO t (id) SELECT id FROM n;
INSERT INTO t (id, amount) SELECT 24, 2 / 3.0;
INSERT INTO t TABLE t;
TABLE t;

-- A statement that fails adds no row.
INSERT INTO t VALUES (30), (NULL);
INSERT INTO t DEFAULT VALUES;
INSERT INTO t (id, label) VALUES (30, 'ok'), (31, 'long');
INSERT INTO t (id, label) SELECT id, label || 'xyz' FROM t;
INSERT INTO t (id, code) VALUES (30, 'abc');
INSERT INTO t (id, amount) VALUES (30, 999.995);
INSERT INTO t (id) VALUES (2147483648);
INSERT INTO t (id) SELECT 1 / (5000 - g) FROM generate_series(1, 5000) g;
INSERT INTO t (id) VALUES ('x');
INSERT INTO t (id) VALUES (true);
INSERT INTO t (id) SELECT label FROM t;
INSERT INTO t (id) VALUES (1, 2);
INSERT INTO t (id, label) VALUES (1);
INSERT INTO t (id) SELECT 1, 2;
INSERT INTO t VALUES (1), (2, 'b');
INSERT INTO t (id, id) VALUES (1, 2);
INSERT INTO t (missing) VALUES (1);
INSERT INTO t (id) VALUES (id);
INSERT INTO t (id) VALUES (count(*));
INSERT INTO t (id) VALUES (DEFAULT + 1);
INSERT INTO missing VALUES (1);
SELECT count(*) FROM t;

-- A default is computed for each row.
CREATE TABLE stamped (n int, token uuid DEFAULT gen_random_uuid(), at timestamptz DEFAULT now());
INSERT INTO stamped DEFAULT VALUES;
INSERT INTO stamped (n) SELECT g FROM generate_series(1, 3000) g;
SELECT count(DISTINCT token), count(DISTINCT at), sum(n) FROM stamped;

CREATE TABLE big AS SELECT g AS id, g % 10 AS digit, 'row ' || g AS label FROM generate_series(1, 100000) g;
INSERT INTO big SELECT id + 100000, digit, label FROM big;
SELECT digit, count(*), sum(id), max(label) FROM big GROUP BY digit;
CREATE TABLE renamed (a, b) AS SELECT id, amount, code FROM t WHERE id = 1;
CREATE TABLE hollow AS SELECT * FROM t WITH NO DATA;
CREATE TABLE IF NOT EXISTS hollow AS SELECT 1;
CREATE TABLE totals AS SELECT count(*), sum(id::bigint), sum(amount) AS amounts, 'text' AS t, NULL AS n FROM t;
SELECT id INTO ids FROM t WHERE id < 3;
TABLE renamed;
TABLE hollow;
TABLE totals;
TABLE ids;
CREATE TABLE hollow AS SELECT 1;
CREATE TABLE twice AS SELECT 1, 2;
CREATE TABLE failed AS SELECT 1 / (id - 1) AS x FROM t;
TABLE failed;

CREATE TABLE "Odd ""name""; --" ("select" int, "a.b" text, "é 日本" int, "it's" text);
INSERT INTO "Odd ""name""; --" VALUES (1, 'x', 2, 'y');
TABLE "Odd ""name""; --";
DROP TABLE "Odd ""name""; --", ids;
CREATE TABLE ids (other text);
TABLE ids;
CREATE TABLE t (id int);
CREATE TABLE u (id int, id int);
CREATE TABLE u (id missing);
CREATE TABLE u (id int DEFAULT 'x');
CREATE TABLE nowhere.u (id int);
DROP TABLE u;
-- A large load for several tenants, of types whose files the lake cannot take as they are.
CREATE TABLE parcels (tenant_id text, label bytea, transit interval);
INSERT INTO parcels SELECT 't' || n % 3, '\x00', n * interval '1 microsecond' FROM generate_series(1, 120000) n;
SELECT tenant_id, count(label), max(transit) FROM parcels GROUP BY 1;
