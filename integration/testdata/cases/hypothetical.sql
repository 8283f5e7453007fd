-- The rank that a value would have.
CREATE TABLE scores (team text, points int, wait interval);
INSERT INTO scores VALUES ('a', 1, '1 day'), ('a', 3, '23 hours'), ('a', 3, NULL), ('a', NULL, '1 mon'), ('b', 5, '24 hours'), ('b', 2, '0'), (NULL, NULL, NULL);
SELECT team, rank(3) WITHIN GROUP (ORDER BY points), dense_rank(4) WITHIN GROUP (ORDER BY points), percent_rank(2.5) WITHIN GROUP (ORDER BY points), cume_dist(3) WITHIN GROUP (ORDER BY points) FROM scores GROUP BY team;
SELECT rank(3) WITHIN GROUP (ORDER BY points DESC), dense_rank(2) WITHIN GROUP (ORDER BY points NULLS FIRST), rank(NULL) WITHIN GROUP (ORDER BY points), cume_dist(NULL) WITHIN GROUP (ORDER BY points DESC) FROM scores;
SELECT rank('a', 3) WITHIN GROUP (ORDER BY team, points DESC NULLS LAST), dense_rank('2 days') WITHIN GROUP (ORDER BY wait) FILTER (WHERE points > 1) FROM scores;
SELECT rank(1) WITHIN GROUP (ORDER BY points), percent_rank(1) WITHIN GROUP (ORDER BY points), cume_dist(1) WITHIN GROUP (ORDER BY points) FROM scores WHERE false;
-- params: 2
SELECT rank($1) WITHIN GROUP (ORDER BY points) FROM scores;
SELECT rank(1, 2) WITHIN GROUP (ORDER BY points) FROM scores;
SELECT rank('x') WITHIN GROUP (ORDER BY points) FROM scores;
SELECT rank(true) WITHIN GROUP (ORDER BY points) FROM scores;
SELECT 1 FROM scores WHERE rank(1) WITHIN GROUP (ORDER BY points) > 0;
