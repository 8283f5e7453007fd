-- Unique indexes with expressions or a predicate.
CREATE TABLE member (id int PRIMARY KEY, email varchar(40), handle text, gone date, share int, doc json, visits int DEFAULT 0);
INSERT INTO member (id, email, handle, gone, share) VALUES (1, 'Ann@x', 'ann', NULL, 0), (2, 'ann@X', 'ann', '2020-01-01', 0);
CREATE UNIQUE INDEX one_email ON member (lower(email));
CREATE UNIQUE INDEX live_handle ON member (handle) WHERE gone IS NULL;
UPDATE member SET email = 'bo@x' WHERE id = 2;
CREATE UNIQUE INDEX one_email ON member (lower(email));
CREATE UNIQUE INDEX one_part ON member ((100 / share), (doc ->> 'k')) NULLS NOT DISTINCT WHERE share <> 0 AND handle IN ('p', 'q');
CREATE UNIQUE INDEX ON member ((doc -> 'k'));
CREATE TABLE bad (handle text REFERENCES member (handle));
ALTER TABLE member ADD UNIQUE USING INDEX one_email;
SELECT indexdef FROM pg_indexes WHERE tablename = 'member' ORDER BY 1;
INSERT INTO member (id, email) VALUES (3, 'ANN@x');
INSERT INTO member (id, email) VALUES (3, 'cy@x'), (4, 'Cy@x');
INSERT INTO member (id, handle) VALUES (3, 'ann');
INSERT INTO member (id, handle, gone) VALUES (3, 'ann', '2021-01-01'), (4, NULL, NULL), (5, NULL, NULL);
UPDATE member SET gone = NULL WHERE id = 2;
UPDATE member SET email = upper(email) RETURNING id, email;
UPDATE member SET gone = '2022-01-01' WHERE id = 1;
UPDATE member SET gone = NULL WHERE id = 2;
INSERT INTO member (id, handle, share) VALUES (6, 'p', 60), (7, 'q', 70);
INSERT INTO member (id, handle, share) VALUES (6, 'p', 60), (7, 'q', 0);
INSERT INTO member (id, email) VALUES (8, 'bo@X') ON CONFLICT (lower(email)) DO UPDATE SET visits = member.visits + 1 RETURNING id, visits;
INSERT INTO member (id, email) VALUES (8, 'bo@X') ON CONFLICT (email) DO NOTHING;
INSERT INTO member (id, email) VALUES (8, 'bo@X') ON CONFLICT ON CONSTRAINT one_email DO NOTHING;
INSERT INTO member (id, email) VALUES (8, 'bo@X'), (9, 'di@x'), (10, 'DI@x') ON CONFLICT DO NOTHING RETURNING id;
INSERT INTO member (id, email) VALUES (11, 'ed@x'), (12, 'ED@x') ON CONFLICT (lower(email)) DO UPDATE SET visits = 9;
INSERT INTO member (id, handle) VALUES (11, 'ann') ON CONFLICT (handle) DO NOTHING;
INSERT INTO member AS m (id, handle, gone) VALUES (11, 'ann', NULL), (12, 'ann', '2023-01-01')
  ON CONFLICT (handle) WHERE m.gone IS NULL AND id > 0 DO UPDATE SET visits = 5 RETURNING id;
INSERT INTO member (id, handle, share, gone) VALUES (13, 'q', 99, '2023-01-01')
  ON CONFLICT ((doc ->> 'k'), (100 / share)) WHERE handle IN ('p', 'q') AND share <> 0 DO UPDATE SET visits = 7 RETURNING id;
MERGE INTO member USING (VALUES (9, 'x'), (14, 'Di@x')) v (n, e) ON id = n WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, email) VALUES (n, e || 'y');
INSERT INTO member (id, email) SELECT n, 'u' || n % 12000 FROM generate_series(100, 12100) n;
INSERT INTO member (id, email) SELECT n, 'u' || n FROM generate_series(100, 12100) n;
UPDATE member SET email = 'U100' WHERE id = 101;
DELETE FROM member WHERE id >= 100;
COPY member (id, email) FROM STDIN;
15	bO@x
\.
ALTER TABLE member RENAME email TO address;
ALTER TABLE member ALTER address TYPE int USING 1;
ALTER TABLE member DROP share;
CREATE TABLE twin (LIKE member INCLUDING ALL);
INSERT INTO twin (id, address) VALUES (1, 'a'), (2, 'A');
INSERT INTO member (id, address) VALUES (15, 'Bo@x');
SELECT id, address, handle, gone, visits FROM member;
TRUNCATE member;

\scenario an insert waits for another of the same value
a> BEGIN;
a> INSERT INTO member (id, address) VALUES (20, 'Fay@x');
-- waits
b> INSERT INTO member (id, address) VALUES (21, 'fay@X');
a> COMMIT;
b> \await

\scenario an insert waits for a row that is leaving the index
a> INSERT INTO member (id, handle) VALUES (22, 'gil');
a> BEGIN;
a> UPDATE member SET gone = '2024-01-01' WHERE id = 22;
-- waits
b> INSERT INTO member (id, handle) VALUES (23, 'gil');
a> COMMIT;
b> \await

\scenario an upsert finds the row that it waited for
a> BEGIN;
a> INSERT INTO member (id, address) VALUES (24, 'Hal@x');
-- waits
b> INSERT INTO member (id, address) VALUES (25, 'hal@x') ON CONFLICT (lower(address)) DO UPDATE SET visits = 3 RETURNING id, visits;
a> COMMIT;
b> \await
