SET DateStyle = ISO\; SET client_min_messages = notice\; SELECT set_config('bytea_output', 'hex', false) FROM pg_settings WHERE name = 'bytea_output'\; SET client_encoding = 'UNICODE';
SELECT t.spcname, d.datallowconn, pg_encoding_to_char(d.encoding), has_database_privilege(d.oid, 'CONNECT'), shobj_description(d.oid, 'pg_database')
FROM pg_database d LEFT JOIN pg_tablespace t ON t.oid = d.dattablespace WHERE d.datname = current_database();
SELECT spcname, spcacl, spcoptions, pg_tablespace_location(oid), tableoid::regclass FROM pg_tablespace ORDER BY 1;
