CREATE TABLE items (id int, name varchar(5), price numeric(6,2));
PREPARE add (int, text, numeric) AS INSERT INTO items VALUES ($1, $2, $3);
EXECUTE add(1, 'one', 1.5);
EXECUTE add(1 + 1, upper('two'), '2.255');
EXECUTE add(2.6, NULL, 3);
EXECUTE add(4, 'too long', 3);
PREPARE find AS SELECT id, name, price FROM items WHERE id >= $1 ORDER BY id;
EXECUTE find(2);
EXECUTE find('3');
EXECUTE find(NULL);
PREPARE more (int) AS INSERT INTO items VALUES ($1, $2) RETURNING id, name;
EXECUTE more(5, 'five');
PREPARE echo (pg_catalog.oid, int[], timestamptz, varchar(2), bytea) AS SELECT $1, $2, $3, $4, $5;
EXECUTE echo('1259', ARRAY[1, 2 + 3], date '2024-01-02' + 1, 'longer', '\x00ff');
PREPARE plain AS VALUES (1), (2);
EXECUTE plain;
EXECUTE plain(1, 2);

-- Arguments.
EXECUTE find;
EXECUTE find(1, 2);
EXECUTE find(true);
EXECUTE find('x');
EXECUTE find(3000000000);
EXECUTE find((SELECT 1));
EXECUTE find(sum(1));
EXECUTE find(id);
EXECUTE find(generate_series(1, 2));
EXECUTE find(1 / (length(current_user) * 0));

-- Names and types.
PREPARE find AS SELECT 1;
PREPARE bad AS SELECT missing FROM items;
PREPARE bad (no_such_type) AS SELECT 1;
PREPARE bad AS SELECT $2::int;
PREPARE bad (unknown) AS SELECT $1;
EXECUTE bad(1);
EXECUTE missing;
DEALLOCATE missing;
DEALLOCATE PREPARE bad;
EXECUTE bad(1);

-- No rollback forgets a statement, and a read-only transaction refuses one that writes.
BEGIN READ ONLY;
PREPARE kept AS SELECT count(*) FROM items;
EXECUTE add(9, 'nine', 9);
EXECUTE kept;
PREPARE late AS SELECT 1;
ROLLBACK;
EXECUTE kept;

CREATE TABLE found AS EXECUTE find(3);
TABLE found;
CREATE TABLE wrong AS EXECUTE more(6, 'six');
PREPARE copied AS SELECT id INTO ids FROM items;
EXECUTE copied;
TABLE ids;

-- A statement follows its tables, as long as its result keeps its types.
PREPARE everything AS TABLE ids;
DROP TABLE ids;
CREATE TABLE ids AS SELECT 7 AS id;
EXECUTE everything;
DROP TABLE ids;
CREATE TABLE ids (id text);
EXECUTE everything;

DEALLOCATE ALL;
EXECUTE find(1);
PREPARE find AS SELECT 1;
DISCARD ALL;
EXECUTE find;
