package system

import (
	"maps"
	"slices"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/types"
)

var keywordCategories = map[pg.KeywordKind][2]string{
	pg.KeywordKind_UNRESERVED_KEYWORD:     {"U", "unreserved"},
	pg.KeywordKind_COL_NAME_KEYWORD:       {"C", "unreserved (cannot be function or type name)"},
	pg.KeywordKind_TYPE_FUNC_NAME_KEYWORD: {"T", "reserved (can be function or type name)"},
	pg.KeywordKind_RESERVED_KEYWORD:       {"R", "reserved"},
}

// keywords asks the parser about each of its tokens. Four values make a keyword: the word, its
// category's code and name, and whether it can be a column's label without AS.
var keywords = sync.OnceValue(func() (values []types.Value) {
	words := mapped(slices.Collect(maps.Keys(pg.Token_value)), func(token string) string { return strings.ToLower(strings.TrimSuffix(token, "_P")) })
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		scanned, err := pg.Scan(word)
		if err != nil || scanned.Tokens[0].KeywordKind == pg.KeywordKind_NO_KEYWORD {
			continue
		}
		category, bare := keywordCategories[scanned.Tokens[0].KeywordKind], "f"
		if tree, err := pg.Parse("SELECT 1 " + word); err == nil && tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Name == word {
			bare = "t"
		}
		values = append(values, word, category[0], category[1], bare)
	}
	return values
})
