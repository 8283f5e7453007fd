package rewrite

import (
	"fmt"
	"slices"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/provenance"
)

// subject is the query of a step of lineage. It is prepared alike when the step runs and when it is traced.
type subject struct {
	*provenance.Tracer
	bound.Step
	// matched are the target's columns by which a stored row is paired with the query's.
	matched []Match
	// group, if set, is the layer whose keys those are.
	group *bound.Select
	// tied says that ties were broken, and witnessed that the query cannot be run again even so.
	tied, witnessed bool
	// saved is what a witness holds: a digest of the row, the rowid that it updated, and the IDs of all its terms.
	saved provenance.Terms
}

// Match is a column of a step's target, and the type in which its values are compared.
type Match struct {
	Position int
	Type     types.Type
}

const anyHazard = provenance.Chance | provenance.Noise | provenance.Outside

// newSubject matches by as many columns as it can if the step shares its target with other statements.
func newSubject(step bound.Step, shared bool) (s *subject, err error) {
	s = &subject{Tracer: provenance.New(step.Query), Step: step}
	s.chooseMatch(shared)
	if s.tied, err = s.BreakTies(); err != nil || !s.witnessed {
		return s, err
	}
	s.saved = provenance.Terms{{IDs: s.digest(), Link: &provenance.Link{}}, {IDs: s.updated()}}
	for position := plan.RowID; position < s.width(); position++ {
		for _, kind := range []provenance.Kind{provenance.Value, provenance.Context} {
			terms, err := s.Cell(position, kind)
			if err != nil {
				return nil, err
			}
			for _, term := range terms {
				if s.savedAt(term) < 0 {
					s.saved = append(s.saved, term)
				}
			}
		}
	}
	return s, nil
}

func (s *subject) width() int { return len(s.Write.Table.Columns) }

func (s *subject) savedAt(term provenance.Term) int {
	return slices.IndexFunc(s.saved, func(other provenance.Term) bool { return other.IDs.Column == term.IDs.Column })
}

// chooseMatch leaves out the columns that may differ in another run. That is sound
// only if the others are a key, or if no cell went into those that are left out.
func (s *subject) chooseMatch(shared bool) {
	var all, steady []Match
	var doubtful, byChance bool
	for position, column := range s.Write.Table.Columns {
		edges := s.Output(s.Query, position)
		if all = append(all, Match{position, column.Type}); !edges.Has(anyHazard) {
			steady = append(steady, all[position])
		} else if edges.Any(func(e provenance.Edge) bool { return e.Relation != nil }) {
			doubtful, byChance = true, byChance || edges.Has(provenance.Chance|provenance.Outside)
			if column.Type.OID == types.Float8 { // of which only the last bits vary
				steady = append(steady, Match{position, types.Of(types.Float4)})
			}
		}
	}
	keys, group := s.Keys(s.width())
	keyed := group != nil
	switch {
	case byChance, doubtful && !keyed, s.Layer(s.Query).Has(anyHazard):
		s.matched, s.witnessed = all, true
	case keyed && !shared:
		s.group = group
		for _, position := range keys {
			s.matched = append(s.matched, all[position])
		}
	default:
		s.matched = steady
	}
}

func (s *subject) ref(position int) *bound.Expr {
	column := s.Query.Outputs[position].Column
	return &bound.Expr{Op: bound.Ref, Type: column.Type, Column: column}
}

func (s *subject) refs(count int) []*bound.Expr {
	refs := make([]*bound.Expr, count)
	for position := range refs {
		refs[position] = s.ref(position)
	}
	return refs
}

func verbatim(oid types.OID, template string, args ...*bound.Expr) *bound.Expr {
	return &bound.Expr{Op: bound.Verbatim, Type: types.Of(oid), Value: template, Args: args}
}

func (s *subject) digest() *bound.Expr {
	var values []*bound.Expr
	for _, match := range s.matched {
		values = append(values, s.ref(match.Position))
	}
	return s.digestOf(values)
}

func (s *subject) digestOf(values []*bound.Expr) *bound.Expr {
	return verbatim(types.Int8, Digest(provenance.Verbs(len(values)), s.matched), values...)
}

// Digest is SQL for a number by which rows are paired, given SQL for the values of the matched columns.
func Digest(values []string, matched []Match) string {
	values, valueTypes := slices.Clone(values), make([]types.Type, len(matched))
	for i, match := range matched {
		values[i], valueTypes[i] = ducksql.Cast(values[i], match.Type), match.Type
	}
	return provenance.HashSQL(values, valueTypes)
}

// updated is the rowid of the row that is changed, or NULL for a new one.
func (s *subject) updated() *bound.Expr {
	switch s.Write.Action {
	case plan.Insert:
		return verbatim(types.Int8, "CAST(NULL AS BIGINT)")
	case plan.Update:
		return verbatim(types.Int8, "%s", s.ref(s.Write.RowID))
	}
	return verbatim(types.Int8, fmt.Sprintf("(CASE WHEN %%s = %d THEN %%s END)", plan.Update), s.ref(s.Write.RowAction), s.ref(s.Write.RowID))
}

// stores holds for the rows that are written. It is nil if all are.
func (s *subject) stores() *bound.Expr {
	switch {
	case s.Write.Conflict != 0:
		return verbatim(types.Bool, "(NOT %s)", s.ref(s.Write.Conflict))
	case s.Write.Action == plan.Mixed:
		return verbatim(types.Bool, fmt.Sprintf("(%%s IN (%d, %d))", plan.Insert, plan.Update), s.ref(s.Write.RowAction))
	}
	return nil
}

func (s *subject) witness() *bound.Expr {
	var args []*bound.Expr
	for _, term := range s.saved {
		args = append(args, term.IDs)
	}
	return verbatim(types.Text, ducksql.Pack(provenance.Verbs(len(args))), args...)
}
