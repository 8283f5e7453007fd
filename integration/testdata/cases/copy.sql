\i samples

-- Out.
COPY (SELECT id, b, i2, i4, i8, f4, f8, n, wide FROM numbers) TO STDOUT;
COPY strings TO STDOUT;
COPY moments TO STDOUT;
COPY documents TO STDOUT;
COPY strings TO STDOUT (FORMAT csv);
COPY documents TO STDOUT (FORMAT csv);
COPY strings (v, id) TO STDOUT (DELIMITER ',', NULL 'none', HEADER);
COPY (SELECT t, v AS "a,b" FROM strings ORDER BY id DESC) TO STDOUT WITH CSV HEADER;
COPY strings (t, v) TO STDOUT (FORMAT csv, QUOTE '''', ESCAPE '\', NULL 'NULL', DELIMITER ';');
COPY strings (id, t) TO STDOUT (FORMAT csv, FORCE_QUOTE *);
COPY strings (id, t) TO STDOUT (FORMAT csv, FORCE_QUOTE (t));
COPY (VALUES ('\.'), (''), (NULL)) TO STDOUT (FORMAT csv);
COPY (SELECT 1 WHERE false) TO STDOUT (FORMAT csv, HEADER);
COPY (SELECT g FROM generate_series(1, 5000) g ORDER BY g) TO STDOUT;

-- In.
CREATE TABLE t (id int NOT NULL, label varchar(12) DEFAULT 'default', amount numeric(5,2));
COPY t FROM STDIN;
1	plain	1.005
2	\N	\N
3		0
4	a\tb\nc\\d	-1
5	\101\x42\q	 2e1
6	日本語 🦆	999.99
\.
COPY t (amount, id) FROM STDIN (DELIMITER '|', NULL '');
1|7
|8
\.
COPY t FROM STDIN (FORMAT csv, HEADER);
id,label,amount
9,"a,""b""",1
10,"two
lines","2"
11,,
12,"",3
13, spaced ,4
14,\N,5
15,a"b,c"d,6
\.
COPY t FROM STDIN (FORMAT csv, FORCE_NOT_NULL (label), FORCE_NULL (amount));
16,,""
\.
COPY t FROM STDIN WITH CSV DELIMITER ';' QUOTE '~' ESCAPE '\' NULL 'nil';
17;~a;\~~;nil
\.
COPY t FROM STDIN (FORMAT csv, HEADER match);
id,label,amount
18,matched,1
\.
COPY t FROM STDIN;
\.
TABLE t;

COPY numbers FROM STDIN;
9	t	-1	+2	3	1e-3	-Infinity	0.0005	1	1.25
\.
COPY strings FROM STDIN;
9	x	abcdef   	a  	\\x00ff	{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}
\.
COPY moments FROM STDIN (FORMAT csv);
9,infinity,1:02 PM,2024-01-02T03:04:05.678,2024-01-02 03:04:05-08,P1Y2M3DT4H
\.
COPY documents FROM STDIN (FORMAT csv);
9,"{""b"":1, ""a"":2}","{""b"":1, ""a"":2}","{1, NULL}","{""a b"",c}",{1.005}
\.
SELECT * FROM numbers JOIN strings USING (id) JOIN moments USING (id) JOIN documents USING (id) WHERE id = 9;

-- One bad row loads nothing.
COPY t FROM STDIN;
20	good	1
x	bad	1
\.
COPY t FROM STDIN;
20	too few
\.
COPY t FROM STDIN;
20	too	1	many
\.
COPY t FROM STDIN;
20	much too long a label	1
\.
COPY t FROM STDIN;
20	too large	1000
\.
COPY t FROM STDIN;
20	good	1
\N	no id	1
\.
COPY t FROM STDIN;
20	\xff	1
\.
COPY t FROM STDIN;
20	a\0b	1
\.
COPY t FROM STDIN (FORMAT csv);
20,"unfinished,1
\.
COPY t FROM STDIN (FORMAT csv, HEADER match);
id,wrong,amount
\.
SELECT count(*) FROM t;

COPY missing TO STDOUT;
COPY t (missing) TO STDOUT;
COPY t (id, id) TO STDOUT;
COPY t TO STDOUT (FORMAT xml);
COPY t TO STDOUT (nonsense true);
COPY t TO STDOUT (FORMAT csv, FORMAT text);
COPY t TO STDOUT (DELIMITER 'ab');
COPY t TO STDOUT (QUOTE '"');
COPY (SELECT 1 / (id - 1) FROM t) TO STDOUT;

-- COPY TO leaves out generated columns, as COPY FROM does.
CREATE TABLE doubled (n int, twice int GENERATED ALWAYS AS (n * 2) STORED, "Note" text);
INSERT INTO doubled (n, "Note") VALUES (4, 'x');
COPY doubled TO STDOUT (HEADER);
COPY doubled (twice) TO STDOUT;
CREATE SEQUENCE counter;
COPY counter TO STDOUT;

-- This stays last: in the extended protocol, PostgreSQL is an answer behind after it.
CREATE VIEW v AS SELECT * FROM t;
COPY v TO STDOUT;
COPY v FROM STDIN;
\.
