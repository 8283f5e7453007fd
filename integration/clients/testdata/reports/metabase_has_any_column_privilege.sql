SELECT t.name, has_any_column_privilege(current_user, format('%I.%I', t.schema, t.name), 'select') AS reads,
       has_any_column_privilege(current_user, '"' || t.schema || '"."' || t.name || '"', 'update') AS updates,
       has_table_privilege(current_user, format('%I.%I', t.schema, t.name), 'delete') AS deletes
FROM (SELECT schemaname, tablename FROM pg_tables
      UNION SELECT schemaname, viewname FROM pg_views
      UNION SELECT schemaname, matviewname FROM pg_matviews) t (schema, name)
WHERE t.schema !~ '^pg_' AND t.schema <> 'information_schema' AND has_schema_privilege(current_user, t.schema, 'usage')
ORDER BY 1;
