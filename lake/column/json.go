package column

import (
	"regexp"
	"slices"

	"github.com/lakegate/lakegate/internal/ducksql"
)

// Structs and maps are served as jsonb. DuckDB's casts to and from JSON need help to keep some of their values.

// typeWord matches the name of a field or of a type.
var typeWord = regexp.MustCompile(`"[^"]*"|\w+`)

// has reports whether one of some types occurs at any depth.
func (s Stored) has(names ...string) bool {
	return slices.ContainsFunc(typeWord.FindAllString(string(s), -1), func(word string) bool { return slices.Contains(names, word) })
}

// toJSON gives JSON text. As in Postgres, a float that is no number becomes a string.
func (s Stored) toJSON(value string) string {
	text := "CAST(CAST(" + value + " AS JSON) AS VARCHAR)"
	if s.has("FLOAT", "DOUBLE", "VARIANT") {
		return quoteBare(text, `NaN|-?Infinity`)
	}
	return text
}

// fromJSON undoes toJSON, but for a last cast to the stored type.
func (s Stored) fromJSON(text string) string {
	if s.has("DECIMAL") && !s.has("JSON", "VARIANT") { // a bare number would pass through a double
		text = quoteBare(text, `-?[0-9.]+`)
	}
	value := "CAST(" + text + " AS JSON)"
	if !s.has("BLOB") {
		return value
	}
	// Only a cast from text reads a blob's escapes.
	return "CAST(" + value + " AS " + typeWord.ReplaceAllStringFunc(string(s), func(word string) string {
		if word == "BLOB" {
			return "VARCHAR"
		}
		return word
	}) + ")"
}

// quoteBare makes strings of what a pattern matches in JSON text, outside its strings.
func quoteBare(text, pattern string) string {
	return "regexp_replace(" + text + ", " + ducksql.String(`"((?:[^"\\]|\\.)*)"|(`+pattern+`)`) + `, '"\1\2"', 'g')`
}
