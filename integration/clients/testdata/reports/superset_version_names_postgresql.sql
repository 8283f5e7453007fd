SELECT substring(pg_catalog.version() FROM '^PostgreSQL (\d+)\.\d+') AS major;
