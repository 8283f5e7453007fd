package integration

import (
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestEnumsBelongToTheirTenant(t *testing.T) {
	g, admin := startTenancy(t)
	admin.exec("CREATE SCHEMA acme AUTHORIZATION acme_app")
	acme, globex := asRole(t, g, "acme_app"), asRole(t, g, "globex_app")
	acme.exec("CREATE TYPE acme.phase AS ENUM ('stealth', 'launch'); CREATE TABLE acme.plans (p acme.phase); INSERT INTO acme.plans VALUES ('launch'), ('stealth')")
	oid := acme.exec("SELECT 'acme.phase'::regtype::oid")

	globex.refuses("SELECT 'stealth'::acme.phase", "3F000")
	globex.refuses("DROP TYPE acme.phase", "3F000")
	globex.refuses("CREATE TYPE phase AS ENUM ()", denied)
	globex.gives("SELECT format_type($1::oid, NULL), $1::oid::regtype::text, pg_type_is_visible($1::oid) IS NULL", "???|"+oid+"|t", oid)
	lacks(t, globex.exec("SELECT typname FROM pg_type UNION ALL SELECT enumlabel FROM pg_enum"), "phase", "stealth")
	number, err := strconv.ParseUint(oid, 10, 32)
	must(t, err)
	for _, label := range [][]byte{[]byte("stealth"), []byte("other"), nil} {
		result := globex.conn.ExecParams(t.Context(), "SELECT enum_range($1)", [][]byte{label}, []uint32{uint32(number)}, nil, nil).Read()
		globex.failed("a parameter of a hidden type", result.Err, "42704")
	}

	// A tenant's change of its type must not rewrite a table that is not its own.
	admin.exec("CREATE TABLE report (p acme.phase)")
	acme.refuses("ALTER TYPE acme.phase RENAME VALUE 'launch' TO 'live'", denied)
	acme.refuses("DROP TYPE acme.phase CASCADE", "2BP01")
	admin.exec("DROP TABLE report")
	acme.exec("ALTER TYPE acme.phase RENAME VALUE 'launch' TO 'live'")

	g.Restart()
	asRole(t, g, "acme_app").gives("SELECT p FROM acme.plans ORDER BY p", "stealth, live")
}

// pgx learns an enum from the catalogs, and then sends it in binary, alone and in arrays.
func TestEnumsInBinary(t *testing.T) {
	g, admin := startTenancy(t)
	admin.exec("CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TABLE moods (one mood, many mood[])")
	conn, err := pgx.Connect(t.Context(), g.AdminURL())
	must(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	for _, name := range []string{"mood", "_mood"} {
		loaded, err := conn.LoadType(t.Context(), name)
		must(t, err)
		conn.TypeMap().RegisterType(loaded)
	}
	load := func(one string, many ...string) error {
		_, err := conn.CopyFrom(t.Context(), pgx.Identifier{"moods"}, []string{"one", "many"}, pgx.CopyFromRows([][]any{{one, many}}))
		return err
	}
	must(t, load("ok", "sad", "ok"))
	admin.failed("an unknown label", load("glad"), "22P02")
	admin.failed("an unknown label in an array", load("ok", "glad"), "22P02")
	admin.gives("TABLE moods", "ok|{sad,ok}")

	for label, code := range map[string]string{"ok": "", "glad": "22P02"} {
		result := admin.conn.ExecParams(t.Context(), "SELECT $1::mood", [][]byte{[]byte(label)}, nil, []int16{1}, []int16{1}).Read()
		if sqlState(result.Err) != code || code == "" && string(result.Rows[0][0]) != label {
			t.Errorf("%s in binary gives %q, %v", label, result.Rows, result.Err)
		}
	}
}

func TestErrorsNameAnEnum(t *testing.T) {
	_, admin := startTenancy(t)
	admin.exec("CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE hue AS ENUM ('red'); CREATE TABLE t (m mood, h hue)")
	for sql, want := range map[string]string{
		"SELECT m = h FROM t":             "operator does not exist: mood = hue",
		"SELECT lpad(m, ARRAY[m]) FROM t": "function lpad(mood, mood[]) does not exist",
		"SELECT coalesce(m, m, 1) FROM t": "COALESCE types mood and integer cannot be matched",
		"SELECT 1 UNION SELECT h FROM t":  "UNION types integer and hue cannot be matched",
		"SELECT FROM t WHERE h":           "must be type boolean, not type hue",
	} {
		contains(t, admin.refuses(sql, "42883", "42804", "42846").Message, want)
	}
}
