package ident

import (
	"slices"
	"strings"
	"testing"
)

func TestQuote(t *testing.T) {
	for name, want := range map[string]string{
		"orders": "orders", "name": "name", "e": "e", "user": `"user"`, "int": `"int"`, "Big": `"Big"`, `a"b`: `"a""b"`, "": `""`, "1a": `"1a"`,
	} {
		if got := Quote(name); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for text, want := range map[string][]string{
		` Public . "A"".b" `:    {"public", `A".b`},
		strings.Repeat("é", 40): {strings.Repeat("é", 31)},
		"a.":                    nil, ".a": nil, "a b": nil, `"a`: nil, `"a""`: nil, `"a"b`: nil,
	} {
		if got, ok := Split(text, '.'); !slices.Equal(got, want) || ok != (want != nil) {
			t.Errorf("%q: got %q, %v", text, got, ok)
		}
	}
}

func FuzzSplitReadsWhatQuoteWrites(f *testing.F) {
	f.Add(`a."B c".select`)
	f.Fuzz(func(t *testing.T, text string) {
		names, _ := Split(text, '.')
		for _, name := range names {
			if again, _ := Split(Quote(name), '.'); !slices.Equal(again, []string{name}) {
				t.Errorf("%q came back as %q", name, again)
			}
		}
	})
}
