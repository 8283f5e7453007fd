CREATE TABLE words (w text, padded char(6));
INSERT INTO words VALUES ('Kiln', 'Kiln'), (U&'\212Ailn', 'kiln'), ('Größe', 'Größe'), ('GRÖSSE', NULL), (E'a\nB', 'a_b'), ('a.b', 'A%B'),
  ('@[`{', '\'), ('', ''), (NULL, 'x'), ('a\b', 'a\B'), ('a fairly LONG text, with (signs)*', 'İ');
SELECT w, lower(w), upper(w), lower(padded), upper(padded) FROM words;
SELECT w, w ILIKE 'kILN', w ILIKE '%öß%', w ILIKE '%ÖS%', w ILIKE 'A_b', w ILIKE 'a.B', w NOT ILIKE '%', w ILIKE '' FROM words;
SELECT w, w ILIKE '`{@[', w ILIKE '@[`{', w ILIKE 'A\\B', w ILIKE '\A%\B', w ILIKE '%long%(SIGNS)*', w ILIKE 'gr_ße', w ILIKE 'k%%' FROM words;
SELECT padded, padded ILIKE 'KILN', padded ILIKE 'KILN__', padded ILIKE 'a\%b%', padded ILIKE 'A\_B%', padded ILIKE 'i%', padded ILIKE 'a\%' FROM words;
SELECT a.w, b.w FROM words a JOIN words b ON a.w ILIKE b.w;
SELECT 'ab' ILIKE 'A\';
