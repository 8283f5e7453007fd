package clients

import (
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

// pooled puts a PgBouncer in front of the server, with one server connection for each role.
func (l login) pooled(t *testing.T, settings ...string) login {
	l.address = testenv.StartPgBouncer(t, l.address, map[string]string{l.role: password}, append(settings, "default_pool_size = 1")...)
	return l
}

func TestPgBouncerResetsASessionForItsNextClient(t *testing.T) {
	compare(t, func(t *testing.T, l login) string {
		l, seen := l.pooled(t), new(transcript)
		for range 2 {
			s := connect(t, l.url(), seen)
			s.query("SELECT count(*), current_setting('TimeZone'), current_setting('search_path') FROM orders")
			s.query("CREATE TEMP TABLE scratch (n int)")
			s.query("DECLARE held CURSOR WITH HOLD FOR SELECT * FROM orders")
			s.query("SET TIME ZONE 'Asia/Tokyo'")
			s.query("SET search_path = pg_catalog")
			must(t, s.Close(t.Context()))
		}
		return seen.String()
	})
}

func TestPgBouncerSharesASessionBetweenTransactions(t *testing.T) {
	compare(t, func(t *testing.T, l login) string {
		// Before 1.21, PgBouncer does not carry a named statement from one transaction to the next.
		url, seen := l.pooled(t, "pool_mode = transaction").url()+"?default_query_exec_mode=exec", new(transcript)
		tokyo, paris := connect(t, url+"&timezone=Asia/Tokyo", seen), connect(t, url+"&timezone=Europe/Paris&application_name=paris", seen)
		for _, s := range []session{tokyo, paris, tokyo} {
			s.query("BEGIN")
			s.query("UPDATE orders SET total = total + $1 WHERE id = 1000 RETURNING total::text", 1)
			s.query("SELECT timestamptz '2024-01-01 00:00Z'::text, current_setting('application_name'), count(*) FROM orders")
			s.query("COMMIT")
		}
		return seen.String()
	})
}

func TestPgBouncerCarriesNoTenantFromOneTransactionToTheNext(t *testing.T) {
	t.Parallel()
	admin := startGateway(t, login{database: "lake", role: "admin"})
	execute(t, admin.url(), `CREATE ROLE api LOGIN PASSWORD '`+password+`'; ALTER ROLE api SET lakegate.tenants = '*'; GRANT SELECT ON orders TO api`)
	url, seen := admin.as("api").pooled(t, "pool_mode = transaction").url()+"?default_query_exec_mode=exec", new(transcript)
	for _, tenant := range []string{"acme", "globex"} {
		s := connect(t, url, seen)
		_, err := s.Exec(t.Context(), "SELECT count(*) FROM orders")
		s.showFailure(err)
		s.query("BEGIN")
		s.query("SELECT set_config('lakegate.tenant', $1, true)", tenant)
		s.query("SELECT count(*) FROM orders")
		s.query("COMMIT")
	}
	const want = "42501\n[] BEGIN\n[[acme]] SELECT 1\n[[3000]] SELECT 1\n[] COMMIT\n" +
		"42501\n[] BEGIN\n[[globex]] SELECT 1\n[[200]] SELECT 1\n[] COMMIT\n"
	if seen.String() != want {
		t.Errorf("want:\n%sgot:\n%s", want, seen)
	}
}
