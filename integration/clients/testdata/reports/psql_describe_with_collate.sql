SELECT nspname FROM pg_catalog.pg_namespace WHERE nspname ~ '^(public)$' COLLATE pg_catalog.default;
\d public.customers
