package clients

import (
	"fmt"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

// foreign returns a session in another PostgreSQL database, which has imported the server's schema public.
func (l login) foreign(t *testing.T) session {
	s := connect(t, testenv.Postgres(t), new(transcript))
	host, port := l.hostPort()
	s.query("CREATE EXTENSION postgres_fdw")
	s.query(fmt.Sprintf("CREATE SERVER shop FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%s', dbname '%s')", host, port, l.database))
	s.query(fmt.Sprintf("CREATE USER MAPPING FOR CURRENT_USER SERVER shop OPTIONS (user '%s', password '%s')", l.role, password))
	s.query("IMPORT FOREIGN SCHEMA public FROM SERVER shop INTO public")
	return s
}

func TestPostgresFDW(t *testing.T) {
	compare(t, func(t *testing.T, l login) string {
		s := l.foreign(t)
		for _, sql := range []string{
			`SELECT table_name, column_name, data_type, is_nullable FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1, ordinal_position`,
			`SELECT count(*) FROM orders WHERE random() < 2`, // Every row is fetched.
			`SELECT c.name, sum(o.total)::text FROM orders o JOIN customers c ON (c.tenant_id, c.id) = (o.tenant_id, o.customer_id) GROUP BY 1 ORDER BY 1`,
			`SELECT n, (SELECT max(note) FROM orders WHERE id = n) FROM generate_series(6, 8) n`,
			`SELECT n, (SELECT count(*) FROM orders WHERE random() < n) FROM generate_series(2, 3) n`, // The cursor is rewound.
			`BEGIN`,
			`INSERT INTO orders VALUES ('acme', 9001, 1, 5, NULL, 'from afar') RETURNING id`,
			`SAVEPOINT before`,
			`DELETE FROM orders WHERE id > 10`,
			`ROLLBACK TO before`,
			`UPDATE orders SET total = total * 2 WHERE id = 9001 RETURNING total::text`,
			`UPDATE orders SET note = left(random()::text, 0) WHERE id IN (3000, 9001)`, // Row by row, through ctid.
			`DELETE FROM orders USING generate_series(2001, 2003) n WHERE id = n`,
			`COMMIT`,
			`SELECT count(*), count(*) FILTER (WHERE note = ''), sum(total)::text FROM orders`,
			`ANALYZE orders`,
			`ALTER SERVER shop OPTIONS (use_remote_estimate 'true')`,
			`SELECT count(*) FROM orders JOIN generate_series(2000, 2005) n ON id = n`,
		} {
			s.query(sql)
		}
		return s.String()
	})
}
