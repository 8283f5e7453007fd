package parse

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// maxDepth bounds the depth of a parse tree. The parser walks its trees by recursion in C, with no check on the stack.
const maxDepth = 4000

var errTooDeep = pgerr.New(pgerr.StatementTooComplex, "statement is too complex").
	WithDetail("Its parentheses and chains of operators are nested too deeply.")

// group estimates, from above, the depth of the tree for the text in one pair of brackets.
type group struct {
	// links counts set operators and joins, whose chains go on past commas.
	links int
	// operators counts those since the last comma, and inner is the depth of the deepest group among them.
	operators, inner int
	deepest          int
}

func (g *group) depth() int { return g.links + max(g.deepest, g.operators+g.inner) }

func checkDepth(text string) error {
	if len(text) < maxDepth {
		return nil
	}
	scanned, err := pg.Scan(text)
	if err != nil {
		return explain(err, text)
	}
	open := []group{{}}
	for _, token := range scanned.Tokens {
		g := &open[len(open)-1]
		switch token.Token {
		case pg.Token_ASCII_40, pg.Token_ASCII_91: // ( [
			open = append(open, group{})
		case pg.Token_ASCII_41, pg.Token_ASCII_93: // ) ]
			if last := len(open) - 1; last > 0 {
				open[last-1].inner, open = max(open[last-1].inner, g.depth()+1), open[:last]
			}
		case pg.Token_ASCII_44: // ,
			g.deepest, g.operators, g.inner = max(g.deepest, g.operators+g.inner), 0, 0
		case pg.Token_ASCII_59: // ;
			*g = group{}
		case pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT, pg.Token_JOIN:
			g.links++
		case pg.Token_Op, pg.Token_OPERATOR, pg.Token_TYPECAST, pg.Token_COLLATE, pg.Token_AT, pg.Token_CASE, pg.Token_NOT,
			pg.Token_IS, pg.Token_ISNULL, pg.Token_NOTNULL, pg.Token_IN_P, pg.Token_ANY, pg.Token_SOME, pg.Token_ALL,
			pg.Token_ASCII_43, pg.Token_ASCII_45, pg.Token_ASCII_42, pg.Token_ASCII_47, pg.Token_ASCII_37, pg.Token_ASCII_94: // + - * / % ^
			// Comparisons cannot be chained, and chains of AND or OR are flat.
			g.operators++
		}
		if len(open)+open[len(open)-1].depth() > maxDepth {
			return errTooDeep
		}
	}
	return nil
}
