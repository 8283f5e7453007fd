// Package ident writes and reads Postgres's identifiers.
package ident

import (
	"regexp"
	"strings"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"
	pg "github.com/pganalyze/pg_query_go/v6"
)

// MaxBytes is the length at which Postgres cuts an identifier.
const MaxBytes = 63

var plain = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// Quote is quote_ident: it quotes a name only if SQL would need it.
func Quote(name string) string {
	if plain.MatchString(name) && !isKeyword(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// keywords remembers the scanner's answers, as every commit quotes the names of its tables.
var keywords, _ = lru.New[string, bool](4096)

func isKeyword(word string) bool {
	keyword, known := keywords.Get(word)
	if !known {
		scanned, err := pg.Scan(word)
		if keyword = err != nil || scanned.Tokens[0].KeywordKind > pg.KeywordKind_UNRESERVED_KEYWORD; len(word) <= MaxBytes {
			keywords.Add(strings.Clone(word), keyword)
		}
	}
	return keyword
}

const space = " \t\n\r\f\v"

// Split reads identifiers between separators, as in a qualified name or a search path.
// Unquoted ones are lowered. It is false for bad syntax; blank text is an empty list.
func Split(text string, separator byte) ([]string, bool) {
	var names []string
	if text = strings.TrimLeft(text, space); text == "" {
		return nil, true
	}
	for {
		name, rest, ok := cutName(text, separator)
		if !ok {
			return nil, false
		}
		names = append(names, truncate(name))
		if rest = strings.TrimLeft(rest, space); rest == "" {
			return names, true
		}
		if rest[0] != separator {
			return nil, false
		}
		text = strings.TrimLeft(rest[1:], space)
	}
}

var quoted = regexp.MustCompile(`^"(?:[^"]|"")*"`)

func cutName(text string, separator byte) (name, rest string, ok bool) {
	if strings.HasPrefix(text, `"`) {
		match := quoted.FindString(text)
		if match == "" {
			return "", "", false
		}
		return strings.ReplaceAll(match[1:len(match)-1], `""`, `"`), text[len(match):], true
	}
	var lowered []byte
	for len(text) > 0 && text[0] != separator && strings.IndexByte(space, text[0]) < 0 {
		c := text[0]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		lowered, text = append(lowered, c), text[1:]
	}
	return string(lowered), text, len(lowered) > 0
}

func truncate(name string) string {
	end := min(len(name), MaxBytes)
	for end > 0 && end < len(name) && !utf8.RuneStart(name[end]) {
		end--
	}
	return name[:end]
}

var leading = regexp.MustCompile(`^\s*("(?:[^"]|"")+"|[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*)\s*`)

// Parse is parse_ident: it reads the identifiers of a qualified name, in full length, and returns what follows them.
func Parse(text string) (names []string, rest string, ok bool) {
	for more := true; more; {
		match := leading.FindStringSubmatch(text)
		if match == nil {
			return nil, "", false
		}
		name, _, _ := cutName(match[1], '.')
		names = append(names, name)
		text, more = strings.CutPrefix(text[len(match[0]):], ".")
	}
	return names, text, true
}
