-- Regular expressions with lookahead, lookbehind and back references.
CREATE TABLE texts (t text);
INSERT INTO texts VALUES (''), ('abab'), ('the The cat cat'), ('1234567.89'), ('camelCaseName'), ('éÉ éé ٣3'), (E'a\nb'), ('Passw0rd!'), ('aab'), (NULL);
CREATE TABLE patterns (p text);
INSERT INTO patterns VALUES ('(.)\1'), ('^(.+)\1$'), ('\m(\w+) \1\M'), ('(\d)(?=(\d{3})+\.)'), ('(?<=[a-z])(?=[A-Z])'), ('^(?=.*\d)(?=.*[A-Z]).{8,}$'), ('(?<!\w)\w'), ('\d(?!\d)'),
  ('a|ab(?=a)'), ('a?(?:ab)?(?!x)'), ('.+?(?=b)'), ('(?n)^(?!a).$'), ('(x)?\1*a'), ('(?:(x)|a)\1'), ('.\M'), ('\m\W*.'), ('[[:<:]].?'), ('(?<=a+)b'), ('(?<=\y)c'), ('\141'), ('(?=a(?!a))..'), ('(["ab]).*?\1');
SELECT t, p, t ~ p, t ~* p, regexp_count(t, p), regexp_match(t, p), regexp_replace(t, p, '<\&>', 'g'), regexp_split_to_array(t, p), regexp_instr(t, p, 2) FROM texts, patterns;
SELECT regexp_replace(t, '(\d)(?=(\d{3})+\.)', '\1,', 'g'), t ~ '(.)\1', regexp_matches(t, '(\w)(?=\w)', 'g') FROM texts;
SELECT 'a' ~ '\1';
SELECT 'a' ~ '(a\1)';
SELECT 'a' ~ '(a)(?=\1)';
SELECT 'a' ~ '(?=(a))\1';
SELECT 'a' ~ '(?=a)*';
SELECT 'a' ~ '(?=a';
SELECT 'a' ~ '(a)[\1]';
-- refused
SELECT 'aba' ~ '^(?:(a)|b)*\1$';
-- refused
SELECT regexp_match('a,b,c', '^(?:(.*?),)?(.*)$');

-- refused
SELECT 'a' ~ '$()|^\1';
