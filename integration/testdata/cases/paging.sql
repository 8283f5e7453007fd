CREATE TABLE items (n int);
INSERT INTO items SELECT generate_series(1, 20);
SELECT n FROM items ORDER BY n LIMIT 2 + 1 OFFSET (3 - 1) * 2;
-- params: 3 | 2
SELECT n FROM items ORDER BY n LIMIT $2::smallint + 1 OFFSET ($1::int - 1) * $2;
SELECT n FROM items ORDER BY n LIMIT 7 / 2 OFFSET NULL::int + 1;
SELECT n FROM items ORDER BY n LIMIT 1 - 2;
SELECT n FROM items ORDER BY n OFFSET 1 - 2;
SELECT n FROM items ORDER BY n LIMIT 2147483647 + 1;
SELECT n FROM items ORDER BY n LIMIT 200::smallint * 200::smallint;
