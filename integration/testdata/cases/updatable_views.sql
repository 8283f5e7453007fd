-- Writes through views.
CREATE TABLE task (id serial PRIMARY KEY, title text, rank int DEFAULT 5, done boolean DEFAULT false);
CREATE VIEW open_task (name, id, rank, twice) AS SELECT t.title, t.id, rank, rank * 2 FROM task t WHERE NOT done ORDER BY id;
CREATE VIEW urgent AS SELECT * FROM open_task WHERE rank > 3 WITH LOCAL CHECK OPTION;
CREATE VIEW mild AS SELECT id, name, rank FROM urgent WHERE rank < 8 AND id NOT IN (SELECT 99);
CREATE VIEW strict_task AS SELECT id, name, rank FROM mild WITH CHECK OPTION;
CREATE VIEW tally AS SELECT count(*) FROM task;
CREATE VIEW doubled AS SELECT rank * 2 AS twice FROM task WHERE done;
CREATE VIEW bad AS SELECT DISTINCT id FROM task WITH CHECK OPTION;
ALTER TABLE task RENAME title TO heading;
INSERT INTO task (heading, done) VALUES ('old', true);
INSERT INTO open_task VALUES ('a'), ('b') RETURNING *;
INSERT INTO open_task (rank, name) SELECT 1, 'c' RETURNING twice;
INSERT INTO open_task VALUES ('d', 9, 1, 2);
INSERT INTO open_task (done) VALUES (true);
UPDATE open_task o SET rank = twice, name = upper(name) WHERE o.id < 3 RETURNING o.*;
UPDATE open_task SET twice = 1;
UPDATE open_task SET rank = 0 WHERE done;
UPDATE urgent SET rank = 3;
INSERT INTO mild VALUES (20, 'e', 1);
INSERT INTO mild VALUES (20, 'e', 9);
INSERT INTO strict_task VALUES (21, 'f', 9);
INSERT INTO strict_task VALUES (20, 'f', 9) ON CONFLICT DO NOTHING;
INSERT INTO open_task (id, name) VALUES (20, 'g'), (22, 'h') ON CONFLICT (id) DO UPDATE SET name = open_task.name || excluded.name, rank = excluded.twice RETURNING *;
MERGE INTO mild m USING (VALUES (3, 'm'), (23, 'n')) v (n, s) ON m.id = n WHEN MATCHED THEN UPDATE SET name = s
  WHEN NOT MATCHED THEN INSERT (id, name) VALUES (n, s) WHEN NOT MATCHED BY SOURCE THEN DELETE;
DELETE FROM open_task USING (VALUES (1), (4)) v (n) WHERE id = n RETURNING name, twice;
DELETE FROM tally;
INSERT INTO doubled VALUES (1);
DELETE FROM doubled RETURNING *;
SELECT * FROM task;
SELECT table_name::text, check_option::text, is_updatable::text, is_insertable_into::text FROM information_schema.views WHERE table_schema = 'public' ORDER BY 1;
SELECT column_name::text, is_updatable::text FROM information_schema.columns WHERE table_name = 'urgent' ORDER BY 1;

-- The writer needs the view, and the view's owner the table.
CREATE ROLE view_clerk;
GRANT UPDATE ON open_task TO view_clerk;
GRANT CREATE ON SCHEMA public TO view_clerk;
SET ROLE view_clerk;
UPDATE open_task SET rank = 6;
UPDATE open_task SET rank = rank + 1;
DELETE FROM open_task;
CREATE VIEW mine AS SELECT * FROM task;
DELETE FROM mine;
RESET ROLE;
DROP OWNED BY view_clerk;
DROP ROLE view_clerk;
