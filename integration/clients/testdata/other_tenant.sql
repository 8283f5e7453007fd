CREATE SCHEMA globex AUTHORIZATION globex;
CREATE TABLE globex.plans (id integer, secret text);
INSERT INTO customers VALUES ('globex', 1, 'Hank', 'FR');
INSERT INTO orders SELECT 'globex', n, 1, 1000 + n, timestamp '2023-06-01' + n * interval '1 day', 'secret' FROM generate_series(1, 200) n;
