-- Bit strings, and small functions that the tests of forms cannot call.
CREATE TABLE flags (id int, fixed bit(4), loose varbit(9), one bit, many bit(2)[]);
INSERT INTO flags VALUES (1, B'1010', X'F', '1', '{01,10}'), (2, 'x3', '', B'0', NULL), (3, NULL, '101000001', NULL, '{NULL}');
-- params: 0110 | 1
INSERT INTO flags VALUES (4, $1, $2);
INSERT INTO flags (fixed) VALUES (B'101');
INSERT INTO flags (fixed) VALUES ('10101');
INSERT INTO flags (loose) VALUES (X'FFF');
INSERT INTO flags (fixed) VALUES (5);
SELECT B'102';
SELECT * FROM flags ORDER BY loose;
SELECT fixed::int, fixed::bit(2), loose::bit(6), loose::varbit(1), id::bit(3), (-id)::bigint::bit(70), fixed || loose, fixed::text, to_json(fixed), ~fixed << 1 FROM flags;
SELECT ('x' || substr(md5(id::text), 1, 8))::bit(32)::int, ('x' || substr(md5(id::text), 1, 16))::bit(64)::bigint, ('x' || md5(id::text))::bit(28)::int FROM flags;
SELECT bit_or(fixed), bit_and(fixed), count(DISTINCT one) FROM flags;
SELECT column_name, data_type, character_maximum_length FROM information_schema.columns WHERE table_name = 'flags';
SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'flags'::regclass AND attnum > 0;

SELECT array_shuffle(ARRAY[1, 2, 3]) @> '{3,2,1}', cardinality(array_sample(ARRAY['a', 'b', 'c'], id - 1)) FROM flags;
SELECT array_sample(ARRAY[1], 2);
SELECT row_to_json(f, true), row_to_json(f, false) FROM flags f;
SELECT normalize(U&'e\0301', NFC) = U&'\00e9', U&'e\0301' IS NORMALIZED, U&'e\0301' IS NOT NFD NORMALIZED;
SELECT pg_try_advisory_xact_lock(hashtext('migrations')), '\x00ff25'::bytea LIKE '_%!%' ESCAPE '!';
SELECT inet_client_addr(), inet_server_addr(), inet_client_port() <> inet_server_port(), client_addr = inet_client_addr(), client_port = inet_client_port() FROM pg_stat_activity WHERE pid = pg_backend_pid();
