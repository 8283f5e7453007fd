-- Keys compare as spelled, also within rows and arrays.
CREATE TYPE labelled AS (label bpchar, doc jsonb, price numeric(5,2));
CREATE TABLE nested (one labelled UNIQUE, docs jsonb[] UNIQUE, many labelled[] UNIQUE);
INSERT INTO nested (one, docs) VALUES ('(a,1,1.50)', '{1,2.5}'), (NULL, NULL);
INSERT INTO nested (one) VALUES ('(a,1,1.5)');
-- refused
INSERT INTO nested (one) VALUES ('(a,1.0,1.5)');
-- refused
INSERT INTO nested (one) VALUES ('("a ",1,1.5)');
-- refused
INSERT INTO nested (docs) VALUES ('{1,2.50}');
-- refused
INSERT INTO nested (many) VALUES (ARRAY['(a,1.0,1)'::labelled]);
SELECT * FROM nested;
