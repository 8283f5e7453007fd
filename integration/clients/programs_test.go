package clients

import (
	"os"
	"os/exec"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

var (
	pythonPackages = []string{
		"psycopg[binary]==3.3.11", "asyncpg==0.32.0", "SQLAlchemy==2.1.10", "pyodbc==5.3.0",
		"adbc-driver-postgresql==1.13.0", "pyarrow==27.0.0",
	}
	// From 1.12 on, installing dbt-core downloads a program from outside the package index.
	dbtPackages  = []string{"dbt-postgres==1.11.0", "dbt-core==1.11.17"}
	nodePackages = []string{"pg@8.23.1", "pg-cursor@2.22.1", "pg-copy-streams@7.0.0"}
)

const programs = "testdata/programs/"

func python(t *testing.T, program string, args ...string) *exec.Cmd {
	return testenv.Python(t, pythonPackages, append([]string{programs + program}, args...)...)
}

func TestJDBC(t *testing.T) {
	compare(t, func(t *testing.T, l login) string { return l.run(t, testenv.Java(t, programs+"Jdbc.java")) })
}

func TestODBC(t *testing.T) {
	compare(t, func(t *testing.T, l login) string {
		manager, driver := testenv.ODBC(t)
		cmd := python(t, "use_odbc.py", driver)
		// The driver comes early too, or Python would load an older OpenSSL than it needs.
		cmd.Env = append(cmd.Env, "LD_PRELOAD="+manager+" "+driver)
		return l.run(t, cmd)
	})
}

func TestPsycopg(t *testing.T) {
	compare(t, func(t *testing.T, l login) string { return l.run(t, python(t, "use_psycopg.py")) })
}

func TestAsyncpg(t *testing.T) {
	compare(t, func(t *testing.T, l login) string { return l.run(t, python(t, "use_asyncpg.py")) })
}

func TestADBC(t *testing.T) {
	compare(t, func(t *testing.T, l login) string { return l.run(t, python(t, "use_adbc.py")) })
}

func TestSQLAlchemy(t *testing.T) {
	compare(t, func(t *testing.T, l login) string { return l.run(t, python(t, "use_sqlalchemy.py")) })
}

func TestNodePostgres(t *testing.T) {
	compare(t, func(t *testing.T, l login) string {
		return l.run(t, testenv.Node(t, nodePackages, programs+"use_pg.js"))
	})
}

func TestDbt(t *testing.T) {
	compare(t, func(t *testing.T, l login) string {
		project := t.TempDir()
		must(t, os.CopyFS(project, os.DirFS("testdata/dbt")))
		cmd := testenv.Python(t, dbtPackages, programs+"use_dbt.py", project)
		cmd.Env = append(cmd.Env, "DO_NOT_TRACK=1")
		return l.run(t, cmd)
	})
}
