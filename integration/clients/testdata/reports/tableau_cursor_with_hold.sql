BEGIN\; declare "SQL_CUR1" cursor with hold for SELECT id FROM orders WHERE id > 2995 ORDER BY id\; fetch 2 in "SQL_CUR1";
COMMIT;
fetch 2048 in "SQL_CUR1";
close "SQL_CUR1";
