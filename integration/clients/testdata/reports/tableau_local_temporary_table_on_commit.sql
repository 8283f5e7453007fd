CREATE LOCAL TEMPORARY TABLE "#Tableau_1_Connect" ("COL" INTEGER) ON COMMIT PRESERVE ROWS;
INSERT INTO "#Tableau_1_Connect" ("COL") VALUES (300);
SELECT o.total FROM orders o JOIN "#Tableau_1_Connect" t ON t."COL" = o.id;
DROP TABLE "#Tableau_1_Connect";
SELECT * INTO TEMPORARY TABLE "#Tableau_2_Connect" FROM (SELECT 1 AS col) AS probe LIMIT 1;
DROP TABLE "#Tableau_2_Connect";
