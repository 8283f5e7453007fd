package ddl

import (
	"cmp"
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/rewrite/parse"
)

func (e *editor) createDomain(s *pg.CreateDomainStmt) error {
	value, err := e.columnType(&pg.ColumnDef{Colname: catalog.DomainValue, TypeName: s.TypeName, CollClause: s.CollClause})
	if err != nil {
		return unplaced(err)
	}
	if info := value.Type.Identity().Info(); info.Kind == 'p' {
		return pgerr.New(pgerr.DatatypeMismatch, `"%s" is not a valid base type for a domain`, info.SQLName)
	}
	domain := &catalog.Relation{Kind: catalog.KindType}
	column := appendColumn(domain, value)
	if base := e.Catalog.Relation(column.Domain); base != nil {
		column.Default, column.Sequence = base.Columns[0].Default, base.Columns[0].Sequence
	}
	if err := cmp.Or(checkType(domain, *column), e.newType(domain, s.Domainname)); err != nil {
		return err
	}
	given := map[pg.ConstrType]bool{}
	for _, node := range s.Constraints {
		c := node.GetConstraint()
		if c.Contype == pg.ConstrType_CONSTR_DEFAULT && given[c.Contype] {
			return pgerr.New(pgerr.SyntaxError, "multiple default expressions")
		}
		if given[c.Contype] = true; given[pg.ConstrType_CONSTR_NULL] && given[pg.ConstrType_CONSTR_NOTNULL] {
			return pgerr.New(pgerr.SyntaxError, "conflicting NULL/NOT NULL constraints")
		}
		if err := e.addToDomain(domain, c); err != nil {
			return unplaced(err)
		}
	}
	return nil
}

func (e *editor) addToDomain(domain *catalog.Relation, c *pg.Constraint) error {
	value := &domain.Columns[0]
	switch c.Contype {
	case pg.ConstrType_CONSTR_NULL:
		return nil
	case pg.ConstrType_CONSTR_NOTNULL:
		value.NotNull = true
		return e.verifyDomain(domain, nil)
	case pg.ConstrType_CONSTR_DEFAULT:
		if value.Default, value.Sequence = "", 0; c.RawExpr == nil {
			return nil
		}
		return e.setDefault(domain, value, c.RawExpr)
	case pg.ConstrType_CONSTR_CHECK:
		return e.addDomainCheck(domain, c)
	}
	return pgerr.New(pgerr.SyntaxError, "this kind of constraint is not possible for domains")
}

func (e *editor) addDomainCheck(domain *catalog.Relation, c *pg.Constraint) error {
	text, _, err := e.condition(c.RawExpr, domain)
	if err = cmp.Or(checkConstraintName(domain, c.Conname), err); err != nil {
		return err
	}
	tree, err := parse.StoredExpression(text)
	if err != nil {
		return err
	}
	for _, name := range parse.Nodes[*pg.TypeName](tree) {
		if named, _ := e.rewriter().ColumnType(name); named.Domain != 0 || named.Type.Row != 0 {
			return pgerr.Unsupported("a domain's check that casts to a domain or a composite type") // it might come back to itself
		}
	}
	check := catalog.Constraint{
		OID: e.NewOID(false), Name: cmp.Or(c.Conname, chooseName(domain.Name, nil, "check", e.constraintTaken(domain.Schema))),
		Kind: catalog.Check, Expression: text, NotValid: c.SkipValidation,
	}
	domain.Constraints = append(domain.Constraints, check)
	return e.verifyDomain(domain, &check)
}

func (e *editor) alterDomain(s *pg.AlterDomainStmt) error {
	domain, err := e.ownedAs(pg.ObjectType_OBJECT_DOMAIN, s.TypeName, false)
	if err != nil {
		return err
	}
	e.add(domain)
	check := constraintNamed(domain, s.Name)
	switch {
	case s.Subtype == "T":
		err = e.addToDomain(domain, &pg.Constraint{Contype: pg.ConstrType_CONSTR_DEFAULT, RawExpr: s.Def})
	case s.Subtype == "O":
		err = e.addToDomain(domain, &pg.Constraint{Contype: pg.ConstrType_CONSTR_NOTNULL})
	case s.Subtype == "C":
		err = e.addToDomain(domain, s.Def.GetConstraint())
	case s.Subtype == "N":
		domain.Columns[0].NotNull = false
	case check == nil:
		err = e.skip(s.MissingOk, errNoDomainConstraint(domain, s.Name))
	case s.Subtype == "V":
		check.NotValid = false
		err = e.verifyDomain(domain, check)
	default:
		e.remove(part{relation: domain.OID, constraint: check.OID})
	}
	return unplaced(err)
}

func errNoDomainConstraint(domain *catalog.Relation, name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, `constraint "%s" of domain "%s" does not exist`, name, domain.Name)
}

// verifyDomain asks that the stored values of a domain meet a check, or with none that they are not NULL.
func (e *editor) verifyDomain(domain *catalog.Relation, check *catalog.Constraint) error {
	if e.isNew(domain) {
		return nil
	}
	for _, table := range e.Catalog.Relations() {
		for _, column := range table.Columns {
			if table.Kind != catalog.KindTable || !e.Catalog.Uses(column, domain.OID) {
				continue
			}
			if e.Acting() != "" && (!e.Sees(table) || e.RequireChange(table) != nil) {
				return denied("permission denied for type %s", domain.Name).WithHint("Ask a superuser to change it.")
			}
			if column.Type.Row != 0 && column.Type != domain.Columns[0].Type {
				return pgerr.Unsupported("constraining a domain that %s holds within a composite value", e.describe(table))
			}
			e.edit(table.OID).Revision++ // so that writers who know the old rules must start again
			if !table.Unpopulated && (check == nil || !check.NotValid) {
				e.domainChecks = append(e.domainChecks, domainCheck{table.OID, e.domainBreach(table, column, check)})
			}
		}
	}
	return nil
}

// domainCheck is the search of a table for values that a domain no longer allows.
type domainCheck struct {
	table catalog.OID
	verification
}

func (e *editor) domainBreach(table *catalog.Relation, column catalog.Column, check *catalog.Constraint) verification {
	code, condition, problem := pgerr.NotNullViolation, "num_nulls(value) = 0", "null values"
	if check != nil {
		code, condition, problem = pgerr.CheckViolation, check.Expression, "values that violate the new constraint"
	}
	failure := pgerr.New(code, `column "%s" of table "%s" contains %s`, column.Name, table.Name, problem)
	failure.Column = column.Name
	return verification{
		sql:     fmt.Sprintf("SELECT 1 FROM (SELECT %s AS value FROM %s) v WHERE NOT (%s)", ident.Quote(column.Name), e.Catalog.FullName(table), condition),
		problem: failure,
	}
}
