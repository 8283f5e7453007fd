package integration

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

var (
	logicDir    = flag.String("sqllogictest", "", "a folder of sqllogictest's files, to run against PostgreSQL and the gateway")
	logicStride = flag.Int("stride", 1, "run only every nth query of each sqllogictest file")
)

// TestSQLLogic reports how many of the queries that are meant for PostgreSQL get its answer, by the differential
// suite's rules. It fails only if the gateway does.
func TestSQLLogic(t *testing.T) {
	if *logicDir == "" {
		t.Skip("give -sqllogictest")
	}
	var total tally
	files := os.DirFS(*logicDir)
	must(t, fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".test") {
			return err
		}
		text, err := fs.ReadFile(files, path)
		t.Run(path, func(t *testing.T) { runLogicFile(t, strings.ReplaceAll(string(text), "\r\n", "\n"), &total) })
		return err
	}))
	t.Log("in all:", total)
}

func runLogicFile(t *testing.T, text string, count *tally) {
	ref := newReference(t)
	gateway := dial(t, testenv.StartGateway(t, testenv.Lake{Dir: t.TempDir()}.Gateway()).AdminURL())
	queries := 0
	for record := range strings.SplitSeq(text, "\n\n") {
		kind, sql := readLogicRecord(record)
		if kind == "halt" {
			return
		}
		if kind == "query" {
			queries++
		}
		if kind != "statement" && (kind != "query" || queries%*logicStride != 0) {
			continue
		}
		s := statement{sql: sql, unordered: !strings.Contains(record, " nosort"), approximate: true}
		want, got := ref.ask(t, ref.conn, s, simpleMode), ref.ask(t, gateway, s, simpleMode)
		d, outcome := compare(s, want, got), "SET-UP"
		if kind == "query" {
			outcome = count.add(d == nil, got.failure != nil)
		}
		if d != nil {
			_, _ = fmt.Fprintf(t.Output(), "%s: %.600s\n  %.600v\n", outcome, sql, d.String())
		}
	}
}

// readLogicRecord returns "" for a record that is not meant for PostgreSQL.
func readLogicRecord(record string) (kind, sql string) {
	record, _, _ = strings.Cut(record, "\n----")
	lines := slices.DeleteFunc(strings.Split(record, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	for i, line := range lines {
		words := append(strings.Fields(line), "", "")
		if words[0] != "skipif" && words[0] != "onlyif" {
			return words[0], strings.Join(lines[i+1:], "\n")
		}
		if (words[0] == "skipif") == (words[1] == "postgresql") {
			break
		}
	}
	return "", ""
}
