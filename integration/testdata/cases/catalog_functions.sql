\i library
SELECT * FROM pg_get_keywords();
SELECT t, acldefault(t::"char", 'ann'::regrole)::text FROM unnest('{c,r,s,d,f,l,L,n,p,t,F,S,T}'::text[]) t;
SELECT relname, a.grantor::regrole::text, a.grantee::regrole::text, privilege_type, is_grantable
FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) a WHERE relnamespace = 'public'::regnamespace AND relkind <> 'i';
SELECT privilege_type, is_grantable FROM aclexplode('{ann=r*w/admin}');
SELECT * FROM aclexplode(NULL);
SELECT * FROM pg_options_to_table(ARRAY['a=b=c', 'd', 'e=']);
SELECT parse_ident(n) FROM unnest(ARRAY['A.b', ' "X ""y""" . É$1 ', repeat('a', 70)]) n;
SELECT parse_ident('f.g(int)', false);
SELECT parse_ident('f.g(int)');
SELECT parse_ident('a.');
SELECT parse_ident('""');
SELECT parse_ident('1a');

SELECT has_any_column_privilege('ann', 'books', 'select'), has_any_column_privilege('ann', 'books', 'update, insert'), has_any_column_privilege(1::oid, 'select');
SELECT has_any_column_privilege('books', 'delete');
SELECT has_column_privilege('ann', 'authors', 'name', 'update'), has_column_privilege('ann', 'books', 2::int2, 'update'), has_column_privilege('books', 99::int2, 'select');
SELECT has_column_privilege('books', 'missing', 'select');
SELECT has_function_privilege('ann', 'abs(integer)', 'execute'), has_function_privilege('ann', 1397::oid, 'execute with grant option'), has_function_privilege('ann', 1::oid, 'execute');
SELECT has_function_privilege('abs(text)', 'execute');
SELECT has_function_privilege('abs', 'execute');
SELECT has_type_privilege('ann', 'binding', 'usage'), has_language_privilege('ann', 'sql', 'usage'), has_tablespace_privilege('ann', 'pg_default', 'create');
SELECT has_language_privilege('missing', 'usage');
SELECT has_type_privilege('int', 'select');

SELECT oid, proname, prokind, provolatile, proisstrict, proretset, pronargs, pronargdefaults, provariadic, prorettype, proargtypes, proallargtypes, proargmodes, proargnames,
    pg_function_is_visible(oid), pg_get_function_arguments(oid), pg_get_function_identity_arguments(oid), pg_get_function_result(oid)
FROM pg_proc WHERE proname IN ('abs', 'sum', 'lag', 'json_each', 'concat', 'make_interval', 'jsonb_extract_path', 'array_recv', '_pg_expandarray');
SELECT pg_get_function_result(1), pg_function_is_visible(1), pg_collation_is_visible(950), pg_opclass_is_visible(1), pg_operator_is_visible(96);
SELECT count(*) FROM pg_type t LEFT JOIN pg_proc p ON p.oid = t.typreceive WHERE t.typreceive <> 0 AND p.oid IS NULL;
SELECT oid, oprname, oprkind, oprleft, oprright, oprresult FROM pg_operator WHERE oid IN (96, 558, 654);
SELECT * FROM pg_cast WHERE castsource = 'int4'::regtype;
SELECT * FROM pg_range;
SELECT indexrelid::regclass::text, opcname, opcdefault FROM pg_index, unnest(indclass) c JOIN pg_opclass ON oid = c WHERE indrelid IN ('books'::regclass, 'authors'::regclass);
SELECT groname, cardinality(grolist) FROM pg_group WHERE groname = 'readers';
SELECT schemaname, relname FROM pg_stat_user_tables;
SELECT relname, indexrelname FROM pg_stat_user_indexes;
SELECT * FROM pg_timezone_names WHERE name IN ('Asia/Kolkata', 'UTC');
SELECT c.tableoid, a.tableoid FROM pg_class c LEFT JOIN pg_attrdef a ON adrelid = c.oid WHERE relname IN ('shelf', 'authors') AND c.tableoid = 1259;
SELECT i, n[i] FROM unnest('{_a,""}'::name[]) n, unnest('{-1,0,1,2,63,64,NULL}'::int[]) i;
SELECT 'pg_catalog.substr(text, int, int4)'::regprocedure, 'now()'::regprocedure::oid, 13319::regprocedure, to_regprocedure('abs(text)'), 0::regprocedure;
