\i samples
CREATE TABLE spans (span interval);
INSERT INTO spans VALUES ('0'), ('1 year'), ('-14 months'), ('1 day'), ('-1 day'), ('-3 days -04:05:06.5'), ('1 sec'), ('-1 sec'), ('-0.25 sec'),
  ('100 hours 1 min'), ('1 month -1 day'), ('1 day -1 sec'), ('-1 day +1 min 0.5 sec'), ('1 year 2 mons 3 days 4:05:06'), ('-1 year -1 day'), ('10 sec');
CREATE VIEW shown AS SELECT d, d::text AS day, ts, tz, ARRAY[ts] AS list, to_json(d)::text AS jd, to_json(tz)::text AS jtz, date '01/02/2003' AS fixed FROM moments;
CREATE TABLE ambiguous (text text);
INSERT INTO ambiguous VALUES ('01/02/03'), ('1-2-3 04:05'), ('2003-02-01'), ('3 Feb 01'), ('Feb 3 01'), ('03-Feb-2001'), ('3 feb 2001'), ('2001 Feb 3'), ('010203');

SET DateStyle = 'SQL';
SHOW DateStyle;
TABLE shown;
SET DateStyle = 'European';
SHOW DateStyle;
SET TIME ZONE 'America/New_York';
TABLE shown;
SELECT text, text::date, text::timestamp FROM ambiguous;
SELECT date '13/01/2003';
SELECT date '01/13/2003';
COPY moments TO STDOUT (DELIMITER '/');
SET DateStyle = Postgres;
SET TIME ZONE 'Asia/Kathmandu';
TABLE shown;
SET DateStyle = 'Postgres, YMD';
SET TIME ZONE 5.5;
TABLE shown;
SELECT text, text::date FROM ambiguous;
SET DateStyle = German;
SHOW DateStyle;
SET TIME ZONE 'UTC+3';
TABLE shown;
-- params: 03.02.2001
SELECT $1::date - date '2001-02-01';

-- What a definition says does not change with the style of those who use it.
CREATE TABLE dated (id int, day date DEFAULT '03.02.2001');
-- refused
CREATE VIEW unclear AS SELECT date '03.02.2001';
SET DateStyle = 'us, German';
SHOW DateStyle;
SET DateStyle = 'default, sql';
SHOW DateStyle;
SET DateStyle = 'ISO, SQL';
SET DateStyle = 'dmy, ymd';
SET DateStyle = 'roman';
RESET ALL;
INSERT INTO dated VALUES (1);
TABLE dated;

SET IntervalStyle = iso_8601;
SELECT span, span::text, to_json(span)::text FROM spans;
SELECT span FROM moments;
SET IntervalStyle = postgres_verbose;
TABLE spans;
SELECT span FROM moments;
SET IntervalStyle = sql_standard;
SELECT span, span::text::interval = span FROM spans;
SELECT span FROM moments;
SELECT interval '-1 2:03:04', interval '-1-2 3 4:05', interval '-1 day 2 hours', interval '-1 +2:03', interval '-1 day 1.5 hours ago';
RESET IntervalStyle;

SET bytea_output = escape;
SELECT raw, raw::text, ARRAY[raw], to_json(raw)::text FROM strings;
SELECT '\x005c207e7fff'::bytea;
COPY strings (raw) TO STDOUT;
