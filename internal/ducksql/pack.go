package ducksql

import (
	"fmt"
	"strings"
)

// Pack is one text that holds values of any types. Like Defuse, it has no brace token.
func Pack(values []string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = "CAST(" + value + " AS VARCHAR)"
	}
	return "replace(CAST(to_json([" + strings.Join(texts, ", ") + "]) AS VARCHAR), '{', '{~')"
}

// Unpack is the list of texts in what Pack gave.
func Unpack(packed string) string {
	return "from_json(" + Restored(packed) + `, '["VARCHAR"]')`
}

// Unpacked is one of the values in such a list.
func Unpacked(list string, i int, engineType string) string {
	return fmt.Sprintf("CAST(%s[%d] AS %s)", list, i+1, engineType)
}

// Defuse breaks up the tokens, such as {DATA_PATH}, that DuckLake would replace in a stored text.
func Defuse(text string) string { return strings.ReplaceAll(text, "{", "{~") }

// Restore undoes Defuse.
func Restore(text string) string { return strings.ReplaceAll(text, "{~", "{") }

// Restored is Restore in SQL.
func Restored(sql string) string { return "replace(" + sql + ", '{~', '{')" }
