package parse

import (
	"regexp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
)

var parameterWithJunk = regexp.MustCompile(`\$[0-9]+[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*`)

// checkParameters rejects a name that touches a parameter, as in $1a. Postgres does, but this build of its lexer sees two tokens.
func checkParameters(text string) error {
	suspects := map[int32]string{}
	for _, at := range parameterWithJunk.FindAllStringIndex(text, -1) {
		suspects[int32(at[0])] = text[at[0]:at[1]]
	}
	if len(suspects) == 0 {
		return nil
	}
	scanned, err := pg.Scan(text)
	if err != nil {
		return explain(err, text)
	}
	for _, token := range scanned.Tokens {
		if junk, found := suspects[token.Start]; found && token.Token == pg.Token_PARAM {
			return pgerr.New(pgerr.SyntaxError, `trailing junk after parameter at or near "%s"`, junk).At(token.Start)
		}
	}
	return nil
}
