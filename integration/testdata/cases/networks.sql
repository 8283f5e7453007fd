-- inet, cidr and time with time zone, which are stored as text.
CREATE TABLE visits (id int, host inet UNIQUE, net cidr, at timetz(1), hops inet[]);
INSERT INTO visits VALUES (1, '10.0.0.9', '10/8', '10:00:00.26+02', '{10.0.0.1,::1}'), (2, '9.1.1.1/8', '9.1', '08:00:00.3+00', '{9.0.0.1}'), (3, '2001:DB8:0::1', '2001:db8::/32', '23:00 PST', '{}'),
  (4, '010.0.0.10/32', '192.168.1', '01:00-05:30', NULL), (5, NULL, NULL, NULL, '{NULL}');
COPY visits (id, host, net, at) FROM STDIN;
6	::ffff:1.2.3.4	224	00:00:00.04+00
\.
INSERT INTO visits (host) VALUES ('10.0.0.9/32');
-- params: 172.16.0.1/12 | 172.16/12 | 12:00:00.55+01 | {1.1.1.1}
INSERT INTO visits VALUES (7, $1, $2, $3, $4);
SELECT * FROM visits ORDER BY host;
SELECT id FROM visits ORDER BY net DESC, id;
SELECT id, rank() OVER (ORDER BY at) FROM visits ORDER BY hops, id;
SELECT min(host), max(host), max(net), min(at), max(at), count(DISTINCT net), array_agg(host ORDER BY host), greatest(min(host), '9.9.9.9') FROM visits;
SELECT a.id, b.id FROM visits a JOIN visits b ON a.host <<= b.net;
SELECT id FROM visits WHERE host BETWEEN '9.0.0.0' AND '10.0.0.9' OR net = '192.168.1.0/24'::inet OR host IN ('2001:db8::0:1');
SELECT host::text, host || '', net::inet, host::cidr, to_jsonb(host), concat(host), to_json(at), at::time, at::timetz(0), ROW(host, at) FROM visits;
SELECT column_name, data_type, datetime_precision FROM information_schema.columns WHERE table_name = 'visits';
SELECT t::cidr FROM unnest(ARRAY['1', '128', '192', '224.1', '240', '10.1.2', '10.0.0.0/7', '::/0', '::0.1.0.0']) t;
SELECT t::inet FROM unnest(ARRAY['10/8', '10.1/20', '1.2.3.4.', '::0.0.1.0', '1:0:0:2:0:0:0:3', '1:0:2:3:4:5:6:7']) t;
SELECT '10.1'::inet;
SELECT '10.0.0.256'::inet;
SELECT '10.0.0.1/33'::inet;
SELECT ' 10.0.0.1'::inet;
SELECT 'fe80::1%eth0'::inet;
SELECT '10.0.0.1/8'::cidr;
SET timezone = 'America/New_York';
SELECT t::timetz FROM unnest(ARRAY['2024-01-05 10:00', '2024-07-05 10:00', '2024-07-05 10:00 Europe/Paris', '4:05 PM EDT', '040506+0730', 'allballs', '10:00']) t;
SELECT '10:00 Europe/Paris'::timetz;
SELECT '10:00+16'::timetz;
SELECT '25:00+00'::timetz;
SELECT current_time = now()::timetz, pg_typeof(current_time(2)), at AT TIME ZONE 'UTC', date '2024-01-01' + at, at - interval '11 hours', extract(timezone_minute FROM at) FROM visits;
ALTER TABLE visits ALTER host TYPE text;
SELECT host FROM visits;
ALTER TABLE visits ALTER host TYPE inet USING host::inet, ALTER net TYPE inet, ALTER at TYPE timetz(0);
SELECT host, net, at FROM visits;
CREATE TABLE ranges (net cidr PRIMARY KEY);
INSERT INTO ranges VALUES ('10.0.0.1'), ('9/8');
ALTER TABLE ranges ALTER net TYPE inet;
SELECT * FROM ranges WHERE net > '9.0.0.1';
-- refused
CREATE TABLE members (net cidr REFERENCES ranges);
-- refused
SELECT count(*) OVER (ORDER BY at RANGE '1 hour' PRECEDING) FROM visits;
