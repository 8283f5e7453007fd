package clients

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakegate/lakegate/internal/testenv"
)

// TestReports repeats what has failed on other servers that speak Postgres's protocol.
// Each subtest is named for the client and the failure. Those in SQL are in testdata/reports.
func TestReports(t *testing.T) {
	reports := scriptsIn(t, "testdata/reports")
	reports["pgbench_init_with_fillfactor"] = pgbenchInit
	reports["jdbc_row_limit_suspends_portal"] = rowLimit
	reports["jdbc_reused_statement_has_no_row_description"] = reusedStatement
	reports["pgx_portal_described_in_its_formats"] = portalFormats
	compareEach(t, reports)
}

// TestTools runs the queries of tools that are not run here themselves.
func TestTools(t *testing.T) { compareEach(t, scriptsIn(t, "testdata/tools")) }

// compareEach runs clients on the same servers, which they must leave as they found them.
func compareEach(t *testing.T, clients map[string]client) {
	asEachRole(t, func(t *testing.T, p pair) {
		for name, c := range clients {
			t.Run(name, func(t *testing.T) { p.compare(t, c) })
		}
	})
}

// scriptsIn makes a client of each psql script in a folder. None of its statements may fail.
func scriptsIn(t *testing.T, folder string) map[string]client {
	files, err := filepath.Glob(folder + "/*.sql")
	must(t, err)
	clients := map[string]client{}
	for _, file := range files {
		clients[strings.TrimSuffix(filepath.Base(file), ".sql")] = func(t *testing.T, l login) string {
			return l.run(t, postgresProgram(t, "psql", "-XAw", "-v", "ON_ERROR_STOP=1", "-f", file))
		}
	}
	return clients
}

func postgresProgram(t *testing.T, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(filepath.Dir(testenv.Psql(t)), name), args...)
	cmd.Env = testenv.Environ()
	return cmd
}

func pgbenchInit(t *testing.T, l login) string {
	l.run(t, postgresProgram(t, "pgbench", "--initialize", "--fillfactor=90", "--init-steps=dtp"))
	s := connect(t, l.url(), new(transcript))
	s.query("SELECT count(*) FROM pgbench_accounts")
	s.query("DROP TABLE pgbench_accounts, pgbench_branches, pgbench_history, pgbench_tellers")
	return s.String()
}

// exchange sends messages and a Sync, and shows the replies. Of a run of rows it shows the first, and the length.
func (s session) exchange(messages ...pgproto3.FrontendMessage) {
	wire := s.PgConn().Frontend()
	for _, message := range append(messages, &pgproto3.Sync{}) {
		wire.Send(message)
	}
	must(s.t, wire.Flush())
	for rows := 0; ; {
		reply, err := wire.Receive()
		must(s.t, err)
		switch reply := reply.(type) {
		case *pgproto3.DataRow:
			if rows++; rows == 1 {
				s.show(reply.Values)
			}
		case *pgproto3.RowDescription:
			for _, field := range reply.Fields {
				s.show(string(field.Name), field.DataTypeOID, field.Format)
			}
		case *pgproto3.ErrorResponse:
			s.t.Fatal(reply.Message)
		case *pgproto3.ReadyForQuery:
			s.show(rows, "rows")
			return
		default:
			s.show(fmt.Sprintf("%T %[1]s", reply))
		}
	}
}

func rowLimit(t *testing.T, l login) string {
	s := connect(t, l.url(), new(transcript))
	s.query("BEGIN")
	s.exchange(&pgproto3.Parse{Query: "SELECT id FROM orders WHERE tenant_id = 'acme' ORDER BY id"}, &pgproto3.Bind{DestinationPortal: "page"})
	for range 3 {
		s.exchange(&pgproto3.Execute{Portal: "page", MaxRows: 1024})
	}
	return s.String()
}

func reusedStatement(t *testing.T, l login) string {
	s := connect(t, l.url(), new(transcript))
	s.exchange(&pgproto3.Parse{Name: "count", Query: "SELECT count(*) FROM orders"}, &pgproto3.Describe{ObjectType: 'S', Name: "count"})
	for range 2 {
		s.exchange(&pgproto3.Bind{PreparedStatement: "count"}, &pgproto3.Execute{})
	}
	return s.String()
}

func portalFormats(t *testing.T, l login) string {
	s := connect(t, l.url(), new(transcript))
	for _, formats := range [][]int16{nil, {1}, {0, 1}} {
		s.exchange(&pgproto3.Parse{Query: "SELECT id, total FROM orders WHERE id = 300"}, &pgproto3.Bind{ResultFormatCodes: formats},
			&pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{})
	}
	return s.String()
}
