package integration

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/testenv"
)

var regressDir = flag.String("regress", "", "PostgreSQL's src/test/regress, to run against PostgreSQL and the gateway")

// regressFiles are those for the types and the forms of query that the gateway supports.
var regressFiles = strings.Fields(`boolean char varchar name text int2 int4 int8 oid float4 float8 numeric numerology uuid enum
	strings regex date time timetz timestamp timestamptz interval horology json jsonb jsonpath jsonb_jsonpath inet bit arrays expressions comments case
	select select_distinct select_distinct_on select_implicit select_having subselect union join aggregates
	groupingsets window with limit tsrf functional_deps delete`)

// TestRegress reports how many of each file's statements get PostgreSQL's answer, by the differential suite's rules.
// It fails only if the gateway does.
func TestRegress(t *testing.T) {
	if *regressDir == "" {
		t.Skip("give -regress")
	}
	var all regressCounts
	t.Cleanup(func() {
		t.Log("in all:", all.statements)
		t.Log("of those that pass,", all.reordered, "do so for another order of tied or unsorted rows")
		t.Log("EXPLAIN, counted apart:", all.plans)
	})
	for _, name := range regressFiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runRegressFile(t, name, &all)
		})
	}
}

type regressCounts struct {
	sync.Mutex
	statements, plans tally
	reordered         int
}

func (c *regressCounts) add(s statement, passed, reordered, gaveError bool) {
	c.Lock()
	defer c.Unlock()
	if reordered {
		c.reordered++
	}
	if explains.MatchString(s.sql) {
		c.plans.add(passed, gaveError)
	} else {
		c.statements.add(passed, gaveError)
	}
}

func runRegressFile(t *testing.T, name string, all *regressCounts) {
	ref, script := newReference(t), readRegress(t, name)
	gateway := dial(t, testenv.StartGateway(t, testenv.Lake{Dir: t.TempDir()}.Gateway()).AdminURL())
	for _, s := range neededBy(script, readRegress(t, "test_setup")) {
		ref.ask(t, ref.conn, s, simpleMode)
		ref.ask(t, gateway, s, simpleMode)
	}
	var count tally
	for _, s := range script {
		want, got := ref.ask(t, ref.conn, s, simpleMode), ref.ask(t, gateway, s, simpleMode)
		if want.failure != nil && want.failure.Code == "XX000" { // a fault of that release of PostgreSQL
			continue
		}
		s.approximate = sumsFloats.MatchString(s.sql)
		d := compare(s, want, got)
		reordered := d != nil && got.failure == nil && ref.allows(t, s, want, got)
		passed := d == nil || reordered
		if all.add(s, passed, reordered, got.failure != nil); explains.MatchString(s.sql) {
			continue
		}
		if kind := count.add(passed, got.failure != nil); !passed {
			_, _ = fmt.Fprintf(t.Output(), "%s %s: %.600s\n  %.600v\n", kind, name, s.sql, d.String())
		}
	}
	t.Log(name+":", count)
}

// neededBy leaves out the set-up of the tables that a script never mentions.
func neededBy(script, setup []statement) (needed []statement) {
	var mentions string
	for _, s := range script {
		mentions += strings.ToLower(s.sql)
	}
	for _, s := range slices.Backward(setup) {
		if table := setupTable.FindStringSubmatch(s.sql); table == nil || strings.Contains(mentions, strings.ToLower(table[1])) {
			if needed = append(needed, s); table != nil {
				mentions += strings.ToLower(s.sql)
			}
		}
	}
	slices.Reverse(needed)
	return needed
}

// tally counts the statements of an outside suite.
type tally struct{ passed, failed, wrong int }

func (c *tally) add(passed, gaveError bool) (kind string) {
	switch {
	case passed:
		c.passed++
		return "PASSED"
	case gaveError:
		c.failed++
		return "ERROR"
	}
	c.wrong++
	return "DIFFERENT"
}

func (c tally) String() string {
	all := c.passed + c.failed + c.wrong
	return fmt.Sprintf("%d of %d pass (%.2f%%); %d give an error, %d another answer", c.passed, all, 100*float64(c.passed)/float64(all), c.failed, c.wrong)
}

var (
	setupTable   = regexp.MustCompile(`(?i)^(?:create table|insert into|copy|vacuum(?: analyze)?) (\w+)`)
	explains     = regexp.MustCompile(`(?i)^explain\b`)
	sumsFloats   = regexp.MustCompile(`(?i)\b(sum|avg|stddev\w*|var_\w+|variance|covar_\w+|regr_\w+|corr)\(`)
	dataFile     = regexp.MustCompile(`^\\set filename :abs_srcdir '(.*)'`)
	psqlSuffix   = regexp.MustCompile(`\\g\w*.*$`)
	leadingNotes = regexp.MustCompile(`^(\s|--.*\n)+`)
)

// readRegress splits a psql script. Of psql's own commands it follows only those that name data files.
func readRegress(t *testing.T, name string) (script []statement) {
	read := func(path ...string) string {
		text, err := os.ReadFile(filepath.Join(append([]string{*regressDir}, path...)...))
		must(t, err)
		return string(text)
	}
	var sql, data string
	lines := strings.Split(read("sql", name+".sql"), "\n")
	for i := 0; i < len(lines); i++ {
		if match := dataFile.FindStringSubmatch(lines[i]); match != nil {
			data = read(match[1])
		}
		if strings.HasPrefix(lines[i], `\`) {
			continue
		}
		if sql += psqlSuffix.ReplaceAllString(lines[i], ";") + "\n"; !isWhole(sql) {
			continue
		}
		s := statement{where: fmt.Sprint(name, ":", i+1), sql: strings.TrimSpace(leadingNotes.ReplaceAllString(sql, ""))}
		if sql = ""; copyFromClient.MatchString(s.sql) {
			for i++; i < len(lines) && lines[i] != `\.`; i++ {
				s.copyData += lines[i] + "\n"
			}
		} else if strings.Contains(s.sql, ":'filename'") {
			s.sql, s.copyData = strings.Replace(s.sql, ":'filename'", "STDIN", 1), data
		}
		script = append(script, s)
	}
	return script
}

// isWhole reports that text ends with a semicolon that is outside quotes and parentheses.
func isWhole(text string) bool {
	scanned, err := pg.Scan(text)
	if err != nil {
		return !strings.HasPrefix(err.Error(), "unterminated") && strings.HasSuffix(text, ";\n")
	}
	depth, whole := 0, false
	for _, token := range scanned.Tokens {
		switch token.Token {
		case pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
			continue
		case pg.Token_ASCII_40:
			depth++
		case pg.Token_ASCII_41:
			depth--
		}
		whole = token.Token == pg.Token_ASCII_59 && depth <= 0
	}
	return whole
}
