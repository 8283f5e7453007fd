// Package script reads as much of a pipeline's SQL as tells its statements apart. DuckDB or Postgres's parser reads the rest.
package script

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/ingest/spec"
)

// Token is a word, a quoted name, a string or a sign.
type Token struct {
	Text string
	// Space is the white space and the comments before the token.
	Space string
	Line  int
	// Depth counts the brackets around the token. A bracket is outside itself.
	Depth int
}

// Is reports whether the token is one of some keywords or signs.
func (t Token) Is(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(t.Text, word) })
}

// IsString reports whether the token is a plain string.
func (t Token) IsString() bool { return strings.HasPrefix(t.Text, "'") }

// Value is a name or a plain string without its quotes.
func (t Token) Value() string {
	if t.IsString() || strings.HasPrefix(t.Text, `"`) {
		quote := t.Text[:1]
		return strings.ReplaceAll(t.Text[1:len(t.Text)-1], quote+quote, quote)
	}
	return t.Text
}

// Tokens is a statement, or a part of one.
type Tokens []Token

var (
	space       = regexp.MustCompile(`^(?s:\s|--[^\n]*|/\*.*?\*/)*`)
	token       = regexp.MustCompile(`^(?s:[eE]'(?:[^'\\]|\\.|'')*'|(?:'[^']*')+|(?:"[^"]*")+|\$[A-Za-z_]*\$|[\w\x{80}-\x{10ffff}][\w$\x{80}-\x{10ffff}]*|.)`)
	dollarQuote = regexp.MustCompile(`^\$[A-Za-z_]*\$$`)
)

// Split returns the statements of a text.
func Split(text spec.Text) (statements []Tokens, err error) {
	var current Tokens
	line, depth := text.Line, 0
	for rest := text.Value + "\n;"; rest != ""; {
		next := Token{Space: space.FindString(rest)}
		rest, line = rest[len(next.Space):], line+strings.Count(next.Space, "\n")
		next.Text, next.Line = token.FindString(rest), line
		closed := !next.Is("'", `"`, "") && !strings.HasPrefix(rest, "/*")
		if dollarQuote.MatchString(next.Text) {
			var body string
			body, _, closed = strings.Cut(rest[len(next.Text):], next.Text)
			next.Text += body + next.Text
		}
		if !closed || strings.Contains(next.Space+next.Text, "\x00") {
			return nil, spec.Mistakef(line, "a quote or a comment is not closed, or there is a NUL")
		}
		rest, line = rest[len(next.Text):], line+strings.Count(next.Text, "\n")
		if next.Is(")", "]", "}") {
			depth--
		}
		if next.Depth = depth; next.Is("(", "[", "{") {
			depth++
		}
		switch {
		case depth < 0:
			return nil, spec.Mistakef(next.Line, "%s closes no bracket", next.Text)
		case !next.Is(";"):
			current = append(current, next)
		case depth > 0:
			return nil, spec.Mistakef(current.lastOpened().Line, "a bracket is not closed")
		case len(current) > 0:
			statements, current = append(statements, current), nil
		}
	}
	return statements, nil
}

func (ts Tokens) lastOpened() (opening Token) {
	for _, t := range ts {
		if t.Depth == 0 {
			opening = t
		}
	}
	return opening
}

// String is the text from the first token to the last.
func (ts Tokens) String() string {
	var text strings.Builder
	for i, t := range ts {
		if i > 0 {
			text.WriteString(t.Space)
		}
		text.WriteString(t.Text)
	}
	return text.String()
}

// At returns a token, or an empty one past the end.
func (ts Tokens) At(i int) Token {
	if i < len(ts) {
		return ts[i]
	}
	return Token{}
}

// Take drops some words from the front if all are there, and reports whether they were.
func (ts *Tokens) Take(words ...string) bool {
	for i, word := range words {
		if !ts.At(i).Is(word) {
			return false
		}
	}
	*ts = (*ts)[len(words):]
	return true
}

// Next drops the first token, and returns it.
func (ts *Tokens) Next() Token {
	first := ts.At(0)
	*ts = (*ts)[min(1, len(*ts)):]
	return first
}

// TakeName drops a name from the front, and returns its parts.
func (ts *Tokens) TakeName() []string {
	parts := []string{ts.Next().Value()}
	for ts.Take(".") {
		parts = append(parts, ts.Next().Value())
	}
	return parts
}

// TakeGroup drops a pair of round brackets from the front, and returns what was between them, or nil.
func (ts *Tokens) TakeGroup() Tokens {
	if !ts.At(0).Is("(") {
		return nil
	}
	end := 1 + slices.IndexFunc((*ts)[1:], func(t Token) bool { return t.Depth == (*ts)[0].Depth })
	inside := (*ts)[1:end]
	*ts = (*ts)[end+1:]
	return inside
}

// Cut splits before the first run of some words that is in no more brackets than the first token.
func (ts Tokens) Cut(words ...string) (before, from Tokens) {
	for i := range ts {
		if rest := ts[i:]; ts[i].Depth == ts[0].Depth && rest.Take(words...) {
			return ts[:i], ts[i:]
		}
	}
	return ts, nil
}

// Items splits a list at its commas.
func (ts Tokens) Items() (items []Tokens) {
	for len(ts) > 0 {
		var item Tokens
		if item, ts = ts.Cut(","); len(item) > 0 {
			items = append(items, item)
		}
		ts.Next()
	}
	return items
}
