package funcs

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

const (
	manualPath = "../../docs/functions.md"
	manualHead = `# Functions and operators

These work as in PostgreSQL 17, apart from the [differences](#differences). Any other function of PostgreSQL is refused with 0A000,
and so is a listed one on argument types that it does not cover here.

This page is generated from the function table: ` + "`go test ./rewrite/funcs -run Manual -update`.\n"
)

// topics gives the files of forms their headings.
var topics = [][2]string{
	{"Comparison", "comparison"}, {"Numbers", "integer float numeric"}, {"Strings, bytea and uuid", "string"}, {"Patterns", "pattern"},
	{"Dates and times", "datetime"}, {"Formatting", "formatting"}, {"JSON", "json"}, {"Enums", "enum"}, {"Networks", "network"}, {"Bit strings", "bit"}, {"Arrays and series", "array"},
	{"Aggregates and windows", "aggregate"}, {"Session", "session"}, {"Catalog", "catalog"},
}

func TestManualIsCurrent(t *testing.T) {
	page := manual(t)
	if *update {
		if err := os.WriteFile(manualPath, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if string(must(os.ReadFile(manualPath))) != page {
		t.Error("docs/functions.md is out of date; run: go test ./rewrite/funcs -run Manual -update")
	}
}

func manual(t *testing.T) string {
	names := make([]map[string]bool, len(topics))
	var extras []string
	for _, f := range Supported() {
		topic := slices.IndexFunc(topics, func(topic [2]string) bool { return slices.Contains(strings.Fields(topic[1]), f.form.file) })
		switch {
		case f.form.file == "":
		case f.OID >= firstExtraOID && f.form.file != "catalog":
			extras = append(extras, fmt.Sprintf("| `%s` | %s |\n", f, f.Result))
		case topic < 0:
			t.Fatalf("forms/%s.txt has no topic", f.form.file)
		case names[topic] == nil:
			names[topic] = map[string]bool{f.Name: true}
		default:
			names[topic][f.Name] = true
		}
	}
	page := manualHead + "\n| Topic | Operators and functions |\n|---|---|\n"
	for i, topic := range topics {
		sorted := slices.SortedFunc(maps.Keys(names[i]), func(a, b string) int {
			return strings.Compare(operatorsFirst(a), operatorsFirst(b))
		})
		page += "| " + topic[0] + " | `" + strings.ReplaceAll(strings.Join(sorted, "` `"), "|", `\|`) + "` |\n"
	}
	page += "\n## Not in PostgreSQL\n\n| Function | Result |\n|---|---|\n" + strings.Join(extras, "")
	return page + "\n" + string(must(os.ReadFile("testdata/differences.md")))
}

func operatorsFirst(name string) string {
	if name[0] >= 'a' && name[0] <= 'z' {
		return name
	}
	return " " + name
}
