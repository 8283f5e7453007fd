package integration

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakegate/lakegate/internal/testenv"
)

var referenceOnly = flag.Bool("reference", false, "log PostgreSQL's answers to the differential cases, and start no gateway")

var (
	// PostgreSQL's roles belong to the whole server, so a script that makes any runs alone.
	makesRoles = regexp.MustCompile(`(?i)\bcreate\s+(role|user|group)\b`)
	adminOnce  sync.Once
)

func TestDifferential(t *testing.T) {
	files := os.DirFS("testdata")
	names, err := fs.Glob(files, "cases/*.sql")
	must(t, err)
	for _, name := range names {
		t.Run(strings.TrimSuffix(path.Base(name), ".sql"), func(t *testing.T) {
			script, err := readScript(files, name)
			must(t, err)
			if !slices.ContainsFunc(script, func(s statement) bool { return makesRoles.MatchString(s.sql) }) {
				t.Parallel()
			}
			reported := map[string]bool{}
			for _, m := range []mode{simpleMode, textMode, binaryMode} {
				t.Run(string(m), func(t *testing.T) { runScript(t, script, m, reported) })
			}
		})
	}
}

// runScript runs a script on a new database and a new gateway. It describes a
// statement's failure only once, and notes in reported that it has.
func runScript(t *testing.T, script []statement, m mode, reported map[string]bool) {
	ref := newReference(t)
	var gateway *pgconn.PgConn
	var gatewayURL string
	if !*referenceOnly {
		gatewayURL = withDatabase(t, testenv.StartGateway(t, testenv.GatewayConfig{}).AdminURL(), ref.database)
		gateway = dial(t, gatewayURL)
	}
	for _, s := range script {
		if s.login != "" {
			ref.conn = dial(t, loginAs(t, ref.url, s.login))
			if !*referenceOnly {
				gateway = dial(t, loginAs(t, gatewayURL, s.login))
			}
		}
		var want answer
		if !s.refused {
			want = ref.ask(t, ref.conn, s, m)
		}
		if s.fixture && want.failure != nil {
			t.Fatalf("%s: %v", s.where, want)
		}
		if *referenceOnly {
			_, _ = fmt.Fprintf(t.Output(), "%s: %v\n", s.where, want)
			continue
		}
		d := judge(s, want, ref.ask(t, gateway, s, m))
		if d == nil {
			continue
		}
		if !reported[s.where] {
			reported[s.where] = true
			_, _ = fmt.Fprintf(t.Output(), "%s: %.400s\n  %v\n", s.where, s.sql, d)
		}
		if t.Fail(); s.fixture {
			return
		}
	}
}

func judge(s statement, want, got answer) *difference {
	if !s.refused {
		return compare(s, want, got)
	}
	if got.failure == nil || got.failure.Code != "0A000" {
		return &difference{"expected 0A000", "not asked", got.String()}
	}
	return nil
}

// A reference is a new PostgreSQL database, as the superuser admin sees it.
type reference struct {
	database string
	url      string
	conn     *pgconn.PgConn
	aside    *pgconn.PgConn // outside the script's session
}

func newReference(t *testing.T) *reference {
	address, err := url.Parse(testenv.Postgres(t))
	must(t, err)
	ref := &reference{database: address.Path[1:], aside: dial(t, withDatabase(t, address.String(), "postgres"))}
	adminOnce.Do(func() {
		must(t, ref.aside.Exec(t.Context(), "CREATE ROLE admin SUPERUSER LOGIN PASSWORD '"+testenv.AdminPassword+"'").Close())
	})
	t.Cleanup(func() {
		ctx := context.Background()
		must(t, ref.aside.Exec(ctx, "DROP DATABASE "+ref.database+" WITH (FORCE)").Close())
		must(t, ref.aside.Exec(ctx, `DO $$ DECLARE r regrole; BEGIN
			FOR r IN SELECT oid FROM pg_roles WHERE rolname !~ '^(pg_.*|postgres|admin)$' LOOP
				EXECUTE format('DROP OWNED BY %s; DROP ROLE %1$s', r);
			END LOOP; END $$`).Close())
	})
	ref.url = loginAs(t, address.String(), "admin")
	ref.conn = dial(t, ref.url)
	return ref
}

// ask puts a statement to either server, with binary parameters as PostgreSQL encodes them.
func (ref *reference) ask(t *testing.T, conn *pgconn.PgConn, s statement, m mode) answer {
	t.Helper()
	a, err := ask(t.Context(), conn, s, m, func(ctx context.Context, text []byte, oid uint32) ([]byte, error) {
		echo := ref.aside.ExecParams(ctx, "SELECT $1", [][]byte{text}, []uint32{oid}, nil, []int16{pgproto3.BinaryFormat}).Read()
		if echo.Err != nil {
			return nil, echo.Err
		}
		return echo.Rows[0][0], nil
	})
	if err != nil {
		t.Fatalf("%s: %.400s\n  %v", s.where, s.sql, err)
	}
	return a
}

func withDatabase(t *testing.T, address, database string) string {
	parsed, err := url.Parse(address)
	must(t, err)
	parsed.Path = database
	return parsed.String()
}

// loginAs changes a URL's role to admin, or to one whose password is "secret".
func loginAs(t *testing.T, address, role string) string {
	parsed, err := url.Parse(address)
	must(t, err)
	parsed.User = url.UserPassword(role, "secret")
	if role == "admin" {
		parsed.User = url.UserPassword(role, testenv.AdminPassword)
	}
	return parsed.String()
}
