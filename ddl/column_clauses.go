package ddl

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
)

// columnClauses reads what follows the type of a table's last column.
type columnClauses struct {
	*editor
	table  *catalog.Relation
	column *catalog.Column

	rest pendingParts
	// source is the clause that says where the column's values come from.
	source     *pg.Constraint
	sawNull    bool
	deferrable bool // the clause before is one that DEFERRABLE can follow
	// timing has the clauses on deferring that have followed it.
	timing map[pg.ConstrType]bool
}

func (c *columnClauses) read(list []*pg.Node, serial bool) (pendingParts, error) {
	for _, node := range list {
		if err := c.readOne(node.GetConstraint()); err != nil {
			return c.rest, at(err, node.GetConstraint().Location)
		}
	}
	var err error
	switch kind := c.source.GetContype(); {
	case serial:
		if err = c.setSource(&pg.Constraint{Contype: pg.ConstrType_CONSTR_DEFAULT}); err == nil {
			err = c.setNullability(true)
		}
		if err == nil {
			err = c.ownSequence(c.table, c.column, nil)
		}
	case kind == pg.ConstrType_CONSTR_IDENTITY:
		c.column.Identity = catalog.Identity(c.source.GeneratedWhen)
		err = c.ownSequence(c.table, c.column, c.source.Options)
	case c.source != nil:
		c.column.Generated = kind == pg.ConstrType_CONSTR_GENERATED
		c.rest.expressions = []pendingExpression{{len(c.table.Columns) - 1, c.source.RawExpr}}
	}
	return c.rest, err
}

// PostgreSQL 17 keeps no name for the clauses that are not constraints of the table either.
func (c *columnClauses) readOne(clause *pg.Constraint) error {
	switch clause.Contype {
	case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL:
		c.deferrable = false
		return c.setNullability(clause.Contype == pg.ConstrType_CONSTR_NOTNULL)
	case pg.ConstrType_CONSTR_DEFAULT, pg.ConstrType_CONSTR_GENERATED, pg.ConstrType_CONSTR_IDENTITY:
		c.deferrable = false
		if err := c.setSource(clause); err != nil || clause.Contype != pg.ConstrType_CONSTR_IDENTITY {
			return err
		}
		return c.setNullability(true)
	case pg.ConstrType_CONSTR_CHECK, pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE, pg.ConstrType_CONSTR_FOREIGN:
		constraint, own := proto.CloneOf(clause), []*pg.Node{pg.MakeStrNode(c.column.Name)}
		if c.deferrable = clause.Contype != pg.ConstrType_CONSTR_CHECK; clause.Contype == pg.ConstrType_CONSTR_FOREIGN {
			constraint.FkAttrs = own
		} else if c.deferrable {
			constraint.Keys = own
		}
		c.rest.constraints, c.timing = append(c.rest.constraints, constraint), map[pg.ConstrType]bool{}
		return nil
	}
	words := strings.ReplaceAll(strings.TrimPrefix(clause.Contype.String(), "CONSTR_ATTR_"), "_", " ")
	if !strings.HasSuffix(words, "DEFERRABLE") {
		words = "INITIALLY " + words
	}
	if !c.deferrable {
		return pgerr.New(pgerr.SyntaxError, "misplaced %s clause", words)
	}
	return c.setTiming(c.rest.constraints[len(c.rest.constraints)-1], clause.Contype)
}

func (c *columnClauses) setTiming(constraint *pg.Constraint, clause pg.ConstrType) error {
	const deferrable, fixed = pg.ConstrType_CONSTR_ATTR_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE
	const deferred, immediate = pg.ConstrType_CONSTR_ATTR_DEFERRED, pg.ConstrType_CONSTR_ATTR_IMMEDIATE
	repeated, given := c.timing[clause], c.timing
	switch given[clause] = true; {
	case repeated, given[deferrable] && given[fixed], given[deferred] && given[immediate]:
		return pgerr.New(pgerr.SyntaxError, "multiple DEFERRABLE or INITIALLY clauses not allowed")
	case given[fixed] && given[deferred]:
		return pgerr.New(pgerr.SyntaxError, "constraint declared INITIALLY DEFERRED must be DEFERRABLE")
	}
	constraint.Deferrable, constraint.Initdeferred = given[deferrable] || given[deferred], given[deferred]
	return nil
}

func (c *columnClauses) conflict(problem string) error {
	return pgerr.New(pgerr.SyntaxError, `%s for column "%s" of table "%s"`, problem, c.column.Name, c.table.Name)
}

func (c *columnClauses) setNullability(notNull bool) error {
	if c.sawNull && notNull != c.column.NotNull {
		return c.conflict("conflicting NULL/NOT NULL declarations")
	}
	if c.sawNull = true; notNull {
		c.setNotNull(c.table, c.column)
	}
	return nil
}

var sourceNames = map[pg.ConstrType]struct{ one, several string }{
	pg.ConstrType_CONSTR_DEFAULT:   {"default", "multiple default values specified"},
	pg.ConstrType_CONSTR_IDENTITY:  {"identity", "multiple identity specifications"},
	pg.ConstrType_CONSTR_GENERATED: {"generation expression", "multiple generation clauses specified"},
}

func (c *columnClauses) setSource(clause *pg.Constraint) error {
	if c.source == nil {
		c.source = clause
		return nil
	}
	first, second := sourceNames[min(c.source.Contype, clause.Contype)], sourceNames[max(c.source.Contype, clause.Contype)]
	if first == second {
		return c.conflict(first.several)
	}
	return c.conflict("both " + first.one + " and " + second.one + " specified")
}
