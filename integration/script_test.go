package integration

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// A statement is one case of a script.
type statement struct {
	where    string // file:line
	sql      string
	params   [][]byte
	copyData string
	login    string // the role to connect as first, if any

	unordered, approximate, refused, fixture bool
}

var (
	endOfStatement = regexp.MustCompile(`;(\s+--.*)?$`)
	copyFromClient = regexp.MustCompile(`(?is)^copy\b.*\bfrom\s+stdin\b`)
)

// readScript reads the format that the package's documentation describes.
func readScript(files fs.FS, path string) ([]statement, error) {
	text, err := fs.ReadFile(files, path)
	if err != nil {
		return nil, err
	}
	isFixture := strings.HasPrefix(path, "fixtures/")
	var script []statement
	var next statement
	lines := strings.Split(string(text), "\n")
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		if next.sql == "" {
			if name, ok := strings.CutPrefix(line, `\i `); ok && !isFixture {
				fixture, err := readScript(files, "fixtures/"+name+".sql")
				if err != nil {
					return nil, err
				}
				script = append(script, fixture...)
				continue
			}
			if role, ok := strings.CutPrefix(line, `\c `); ok {
				next.login = role
				continue
			}
			if comment, ok := strings.CutPrefix(line, "--"); ok || strings.TrimSpace(line) == "" {
				next.direct(strings.TrimSpace(comment))
				continue
			}
			next.where, next.fixture = fmt.Sprintf("%s:%d", path, i+1), isFixture
		}
		if next.sql += line; !endOfStatement.MatchString(strings.TrimSpace(line)) {
			next.sql += "\n"
			continue
		}
		if copyFromClient.MatchString(next.sql) {
			for i++; i < len(lines) && lines[i] != `\.`; i++ {
				next.copyData += lines[i] + "\n"
			}
			if i == len(lines) {
				return nil, fmt.Errorf(`%s: the data does not end with \.`, next.where)
			}
		}
		script, next = append(script, next), statement{}
	}
	if next.sql != "" {
		return nil, fmt.Errorf("%s: the statement does not end with a semicolon", next.where)
	}
	return script, nil
}

// direct applies a comment, if it is a directive.
func (s *statement) direct(comment string) {
	name, values, _ := strings.Cut(comment, ":")
	switch name {
	case "unordered":
		s.unordered = true
	case "approximate":
		s.approximate = true
	case "refused":
		s.refused = true
	case "params":
		for value := range strings.SplitSeq(values, "|") {
			param := []byte(strings.TrimSpace(value))
			if string(param) == `\N` {
				param = nil
			}
			s.params = append(s.params, param)
		}
	}
}

// ordered reports whether the rows of the statement's nth result have a defined order.
func (s statement) ordered(n int) bool {
	tree, err := pg.Parse(s.sql)
	if s.unordered || err != nil || n >= len(tree.Stmts) {
		return false
	}
	query := tree.Stmts[n].Stmt
	if copyTo := query.GetCopyStmt(); copyTo != nil {
		query = copyTo.Query
	}
	return len(query.GetSelectStmt().GetSortClause()) > 0
}

const sampleScript = `-- A comment.
\i one
-- params: a | \N |
-- unordered: there are ties
SELECT $1, $2,
  $3 ORDER BY 1; -- A comment.
COPY t FROM stdin;
-- data;
\.
`

func readSample(text string) ([]statement, error) {
	return readScript(fstest.MapFS{"s.sql": {Data: []byte(text)}, "fixtures/one.sql": {Data: []byte("SELECT 1 ORDER BY 1;")}}, "s.sql")
}

func TestReadScript(t *testing.T) {
	script, err := readSample(sampleScript)
	if err != nil || len(script) != 3 {
		t.Fatalf("got %+v, %v", script, err)
	}
	if s := script[0]; !s.fixture || !s.ordered(0) {
		t.Errorf("the fixture is %+v", s)
	}
	if s := script[1]; s.where != "s.sql:5" || s.ordered(0) || len(s.params) != 3 || s.params[1] != nil || s.params[2] == nil {
		t.Errorf("the query is %+v", s)
	}
	if s := script[2]; s.copyData != "-- data;\n" {
		t.Errorf("the COPY is %+v", s)
	}
}

func FuzzReadScript(f *testing.F) {
	f.Add(sampleScript)
	f.Fuzz(func(t *testing.T, text string) {
		script, _ := readSample(text)
		for _, s := range script {
			if !s.fixture && !strings.Contains(text, s.sql) {
				t.Errorf("%q is not in the script", s.sql)
			}
		}
	})
}
