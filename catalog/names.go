package catalog

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// FoldName lowers the ASCII letters of a name, which are all that DuckDB and Postgres fold.
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

// SameName reports whether two names differ at most by case.
func SameName(a, b string) bool { return len(a) == len(b) && FoldName(a) == FoldName(b) }

// ColumnIndex finds a column exactly, then without case, or returns -1.
func (r *Relation) ColumnIndex(name string) int {
	if i := slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(r.Columns, func(c Column) bool { return SameName(c.Name, name) })
}

// Position finds a column by its number, or returns -1.
func (r *Relation) Position(number int16) int {
	return slices.IndexFunc(r.Columns, func(c Column) bool { return c.Number == number })
}

// braceTokens are what DuckLake replaces in a catalog query after it has quoted values into it.
var braceTokens = []string{
	"{AUTHOR}", "{COMMIT_EXTRA_INFO}", "{COMMIT_MESSAGE}", "{DATA_PATH}", "{METADATA_CATALOG}",
	"{METADATA_CATALOG_NAME_IDENTIFIER}", "{METADATA_CATALOG_NAME_LITERAL}", "{METADATA_PATH}",
	"{METADATA_SCHEMA_ESCAPED}", "{METADATA_SCHEMA_NAME_LITERAL}", "{NEXT_CATALOG_ID}", "{NEXT_FILE_ID}",
	"{SCHEMA_VERSION}", "{SNAPSHOT_ID}",
}

// BraceTokens lists the strings that CheckText refuses.
func BraceTokens() []string { return slices.Clone(braceTokens) }

// CheckText refuses, by name, the strings that corrupt a DuckLake when stored.
func CheckText(text string) error {
	for {
		open := strings.IndexByte(text, '{')
		if open < 0 {
			return nil
		}
		if text = text[open:]; len(text) > 1 && 'A' <= text[1] && text[1] <= 'Z' {
			for _, token := range braceTokens {
				if strings.HasPrefix(text, token) {
					return pgerr.New(pgerr.FeatureNotSupported, "the string %q cannot be stored in a DuckLake", token).
						WithHint("DuckLake treats it as a placeholder. Spell it differently, or store the value as bytea.")
				}
			}
		}
		text = text[1:]
	}
}

// IsSystemColumn reports whether Postgres gives every table a column of that name.
func IsSystemColumn(name string) bool {
	return slices.Contains([]string{"tableoid", "cmax", "xmax", "cmin", "xmin", "ctid"}, name)
}
