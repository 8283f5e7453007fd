-- The kinds of expression in Tableau's Postgres dialect. Tableau itself was not run.
SELECT CAST(TRUNC(EXTRACT(QUARTER FROM "orders"."placed")) AS INTEGER) AS "qr:placed:ok",
       DATE_TRUNC('MONTH', CAST("orders"."placed" AS TIMESTAMP)) AS "tmn:placed:ok",
       TO_CHAR("orders"."placed", 'FMMonth') AS "month",
       SUM(CAST("orders"."total" AS DOUBLE PRECISION)) AS "sum:total:ok",
       MAX(SPLIT_PART("orders"."note", ' ', 2)) AS "split",
       MIN(CAST("orders"."placed" AS DATE) - TO_DATE('01/01/2024', 'DD/MM/YYYY')) AS "days"
FROM "public"."orders" "orders"
WHERE "orders"."placed" >= TO_TIMESTAMP('2024-02-01 00:00', 'YYYY-MM-DD HH24:MI') AND STRPOS(CAST(LOWER("orders"."note") AS TEXT), '1') > 0
GROUP BY 1, 2, 3 HAVING (COUNT(1) > 0) ORDER BY 2;

SELECT (SELECT (REGEXP_MATCHES("note", '(\d+)'))[1]) AS "extracted", 1 + CAST(EXTRACT(DOW FROM "placed") AS INTEGER) AS "weekday"
FROM "orders" WHERE "id" IN (300, 301) ORDER BY "id";
