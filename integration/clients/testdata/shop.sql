CREATE SCHEMA acme AUTHORIZATION acme;

CREATE TABLE countries (code char(2) PRIMARY KEY, name text NOT NULL);
CREATE TABLE customers (
    tenant_id text NOT NULL,
    id integer NOT NULL,
    name varchar(40) NOT NULL,
    country char(2) REFERENCES countries,
    PRIMARY KEY (tenant_id, id)
);
CREATE TABLE orders (
    tenant_id text NOT NULL,
    id bigint NOT NULL,
    customer_id integer NOT NULL,
    total numeric(12,2) NOT NULL DEFAULT 0 CHECK (total >= 0),
    placed timestamp,
    note text,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, customer_id) REFERENCES customers
);
CREATE VIEW revenue AS SELECT tenant_id, customer_id, sum(total) AS total FROM orders GROUP BY 1, 2;
COMMENT ON TABLE orders IS 'What was sold';
COMMENT ON COLUMN orders.total IS 'With tax';
GRANT SELECT ON countries, revenue TO acme;
GRANT SELECT, INSERT, UPDATE, DELETE ON customers, orders TO acme;

INSERT INTO countries VALUES ('FR', 'France'), ('JP', '日本');
INSERT INTO customers VALUES ('acme', 1, 'Zoë', 'FR'), ('acme', 2, 'O''Hara', 'JP'), ('acme', 3, 'Ada', NULL);
INSERT INTO orders
SELECT 'acme', n, n % 3 + 1, n * 1.25, timestamp '2024-01-01 09:30' + n * interval '1 hour', CASE WHEN n % 7 <> 0 THEN 'note ' || n END
FROM generate_series(1, 3000) n;
