-- A page view for each of numbers (n). A power of a fraction makes a few values common and most rare.
, dice AS (
  SELECT n, hash(n) AS a, hash(n, 1) AS b, hash(n, 2) AS c,
    (hash(n, 3) % 1000003) / 1000003 AS u, (hash(n, 4) % 1000003) / 1000003 AS v, (hash(n, 5) % 1000003) / 1000003 AS w,
    ['shoes', 'garden', 'Laptop', 'cheap', 'weather', 'recipe', 'größe', 'билеты', 'review', 'hotel', 'news', 'map', 'login'] AS words
  FROM numbers
), picks AS (
  SELECT *, (u ^ 4 * 400000)::BIGINT AS page, (v ^ 2 * 300000)::BIGINT AS visitor, (w ^ 3 * 60000)::BIGINT AS phrase,
    TIMESTAMP '2026-03-01' + to_seconds(n % 2000000 + (a % 600)::BIGINT) AS moment
  FROM dice
)
SELECT
  n AS view_id,
  moment AS seen_at,
  moment::DATE AS day,
  (hash(visitor) >> 2)::BIGINT AS visitor_id,
  (hash(visitor, n // 50000) >> 2)::BIGINT AS visit_id,
  (page % 40 * (page % 3))::INTEGER AS site_id,
  (hash(visitor, 1) % 2000000000)::INTEGER AS address,
  (hash(visitor, 2) % 60 * (visitor % 4))::INTEGER AS region_id,
  'https://shop' || page % 40 || '.example/' || words[page % 13 + 1] || '/' || left(md5(page::TEXT), (8 + page % 24)::INTEGER) || '?from=' || words[page % 7 + 1] AS url,
  upper(words[page % 13 + 1]) || ': ' || words[page % 11 + 1] || ' and ' || words[page % 5 + 1] || ' | offer ' || page // 3 AS title,
  CASE WHEN b % 4 = 0 THEN '' ELSE 'https://' || if(b % 3 = 0, 'www.', '') || words[phrase % 13 + 1] || phrase % 300 || '.example/out/' || b % 5000 END AS referrer,
  CASE WHEN a % 7 = 0 THEN words[phrase % 13 + 1] || ' ' || words[phrase % 11 + 1] || ' ' || phrase ELSE '' END AS search_phrase,
  (CASE WHEN a % 7 = 0 THEN c % 12 + 1 ELSE 0 END)::SMALLINT AS search_engine,
  (CASE WHEN c % 50 = 0 THEN a % 20 + 1 ELSE 0 END)::SMALLINT AS ad_network,
  CASE WHEN c % 50 = 0 THEN 'spring-' || b % 200 END AS campaign,
  CASE WHEN visitor % 9 = 0 THEN 'phone ' || visitor % 80 ELSE '' END AS device,
  'Browser/' || visitor % 30 || '.0 (system ' || visitor % 11 || '; build ' || visitor % 97 || ')' AS agent,
  ['en', 'de', 'fr', 'ru', 'ja'][visitor % 5 + 1] AS lang,
  ([360, 768, 1280, 1366, 1920, 2560][visitor % 6 + 1])::SMALLINT AS screen_width,
  ([640, 1024, 800, 768, 1080, 1440][visitor % 6 + 1])::SMALLINT AS screen_height,
  (w ^ 6 * 20000)::INTEGER AS load_ms,
  (c % 3000)::INTEGER AS render_ms,
  (a % 900000)::INTEGER AS bytes_sent,
  ([200, 200, 200, 200, 200, 200, 304, 404][(b % 8)::INTEGER + 1])::SMALLINT AS status,
  b % 11 = 0 AS is_reload,
  c % 13 = 0 AS is_robot,
  CASE WHEN a % 97 = 0 THEN ((b % 50000)::INTEGER * 0.01)::DECIMAL(10, 2) END AS order_value,
  md5(n::TEXT) AS request_id,
  (hash(n, 10) % 100)::SMALLINT AS flag10, (hash(n, 11) % 30000)::SMALLINT AS flag11, (hash(n, 12) % 2)::SMALLINT AS flag12, (hash(n, 13) % 10)::SMALLINT AS flag13,
  (hash(n, 14) % 100)::SMALLINT AS flag14, (hash(n, 15) % 30000)::SMALLINT AS flag15, (hash(n, 16) % 2)::SMALLINT AS flag16, (hash(n, 17) % 10)::SMALLINT AS flag17,
  (hash(n, 18) % 100)::SMALLINT AS flag18, (hash(n, 19) % 30000)::SMALLINT AS flag19, (hash(n, 20) % 2)::SMALLINT AS flag20, (hash(n, 21) % 10)::SMALLINT AS flag21,
  (hash(n, 22) % 100)::SMALLINT AS flag22, (hash(n, 23) % 30000)::SMALLINT AS flag23, (hash(n, 24) % 2)::SMALLINT AS flag24, (hash(n, 25) % 10)::SMALLINT AS flag25,
  (hash(n, 26) % 100)::SMALLINT AS flag26, (hash(n, 27) % 30000)::SMALLINT AS flag27, (hash(n, 28) % 2)::SMALLINT AS flag28, (hash(n, 29) % 10)::SMALLINT AS flag29,
  (hash(n, 30) % 100)::SMALLINT AS flag30, (hash(n, 31) % 30000)::SMALLINT AS flag31, (hash(n, 32) % 2)::SMALLINT AS flag32, (hash(n, 33) % 10)::SMALLINT AS flag33
FROM picks
