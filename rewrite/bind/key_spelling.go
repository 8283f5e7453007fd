package bind

import (
	"slices"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
)

const (
	jsonString   = `"(?:[^"\\]|\\.)*"`
	trailingZero = `\.[0-9]*0(?:[^0-9]|$)`
)

// checkKeySpelling makes a row fail if a value in a key equals a shorter one. The lake compares keys as they are spelled.
func (c *change) checkKeySpelling(row []*bound.Expr) []*bound.Expr {
	row = slices.Clone(row)
	for _, key := range c.relation.Constraints {
		for _, position := range key.Columns {
			if key.IsPlainKey() || key.References != nil {
				row[position] = c.spelledShortest(row[position])
			}
		}
	}
	return row
}

func (c *change) spelledShortest(e *bound.Expr) *bound.Expr {
	if e.Type.OID != types.JSONB && !e.Type.KeepsSpaces() {
		return e
	}
	text := func(s string) *bound.Expr { return constant(s, types.Text) }
	return sharing(e, func(e *bound.Expr) *bound.Expr {
		if e.Type.KeepsSpaces() {
			refusal := pgerr.Unsupported("a trailing space in a key of type bpchar with no width")
			return choose(c.operator("~~", nowhere, e, text("% ")), raise(refusal, e.Type), e)
		}
		numbers := c.function("regexp_replace", nowhere, c.coerce(e, types.Text), text(jsonString), text(""), text("g"))
		refusal := pgerr.Unsupported("a number with trailing zeros after its point, in a key of type jsonb,")
		return choose(c.operator("~", nowhere, numbers, text(trailingZero)), raise(refusal, e.Type), e)
	})
}
