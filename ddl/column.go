package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite"
)

const maxColumns = 1600

var errTooManyColumns = pgerr.New(pgerr.TooManyColumns, "tables can have at most %d columns", maxColumns)

var (
	serialTypes   = []string{"smallserial", "serial2", "serial", "serial4", "bigserial", "serial8"}
	systemColumns = []string{"tableoid", "cmax", "xmax", "cmin", "xmin", "ctid"}
	// unstorable types have values that only make sense in today's system catalogs.
	unstorable = []types.OID{
		types.RegClass, types.RegNamespace, types.RegProc, types.RegRole, types.RegType,
		types.Int2Vector, types.OIDVector, types.NodeTree, types.ACLItem,
	}
	constraintNames = map[pg.ConstrType]string{
		pg.ConstrType_CONSTR_PRIMARY: "PRIMARY KEY", pg.ConstrType_CONSTR_UNIQUE: "UNIQUE", pg.ConstrType_CONSTR_CHECK: "CHECK",
		pg.ConstrType_CONSTR_FOREIGN: "FOREIGN KEY", pg.ConstrType_CONSTR_EXCLUSION: "EXCLUDE",
		pg.ConstrType_CONSTR_IDENTITY: "an identity column", pg.ConstrType_CONSTR_GENERATED: "a generated column",
	}
)

func (e *editor) defineColumn(table *catalog.Relation, element *pg.Node) (catalog.Column, error) {
	if constraint := element.GetConstraint(); constraint != nil {
		return catalog.Column{}, refuseConstraint(constraint)
	}
	definition := element.GetColumnDef()
	if definition == nil {
		return catalog.Column{}, pgerr.Unsupported("CREATE TABLE with LIKE")
	}
	if err := only(definition, "colname", "type_name", "is_local", "coll_clause", "constraints"); err != nil {
		return catalog.Column{}, at(err, definition.Location)
	}
	declared, err := columnType(definition)
	if err != nil {
		return catalog.Column{}, err
	}
	column := catalog.Column{Number: int16(len(table.Columns) + 1), Name: definition.Colname, Type: declared}
	if err := checkType(table.Kind, column); err != nil {
		return column, err
	}
	err = e.constrain(table, &column, definition.Constraints)
	return column, err
}

func columnType(definition *pg.ColumnDef) (types.Type, error) {
	name := definition.TypeName
	if names := stringsOf(name.Names); len(names) == 1 && slices.Contains(serialTypes, names[0]) {
		return types.Type{}, pgerr.Unsupported("type %s", names[0]).At(name.Location)
	}
	if name.Setof {
		return types.Type{}, pgerr.New(pgerr.InvalidTableDefinition, `column "%s" cannot be declared SETOF`, definition.Colname)
	}
	declared, err := rewrite.Type(name)
	if err != nil || definition.CollClause == nil {
		return declared, at(err, name.Location)
	}
	collation := strings.TrimPrefix(strings.Join(stringsOf(definition.CollClause.Collname), "."), systemSchema+".")
	switch {
	case !declared.OID.Info().Collatable:
		err = pgerr.New(pgerr.DatatypeMismatch, "collations are not supported by type %s", declared.OID)
	case collation != "C" && collation != "default":
		err = pgerr.Unsupported(`collation "%s"`, collation).WithHint("Text sorts as in the collation C.")
	}
	return declared, at(err, definition.CollClause.Location)
}

func (e *editor) constrain(table *catalog.Relation, column *catalog.Column, constraints []*pg.Node) error {
	var sawNull, sawDefault bool
	for _, node := range constraints {
		constraint := node.GetConstraint()
		conflict := func(problem string) error {
			return pgerr.New(pgerr.SyntaxError, `%s for column "%s" of table "%s"`, problem, column.Name, table.Name).At(constraint.Location)
		}
		switch constraint.Contype {
		case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL:
			notNull := constraint.Contype == pg.ConstrType_CONSTR_NOTNULL
			if sawNull && notNull != column.NotNull {
				return conflict("conflicting NULL/NOT NULL declarations")
			}
			sawNull, column.NotNull = true, notNull
		case pg.ConstrType_CONSTR_DEFAULT:
			if sawDefault {
				return conflict("multiple default values specified")
			}
			text, err := e.Rewriter.Default(constraint.RawExpr, *column)
			if err != nil {
				return err
			}
			sawDefault, column.Default = true, text
		default:
			return refuseConstraint(constraint)
		}
		// PostgreSQL 17 keeps no name for these constraints either.
		if err := only(constraint, "contype", "conname", "raw_expr", "initially_valid"); err != nil {
			return at(err, constraint.Location)
		}
	}
	return nil
}

func refuseConstraint(constraint *pg.Constraint) error {
	if name, ok := constraintNames[constraint.Contype]; ok {
		return pgerr.Unsupported("%s", name).At(constraint.Location)
	}
	clause := strings.ReplaceAll(strings.TrimPrefix(constraint.Contype.String(), "CONSTR_ATTR_"), "_", " ")
	if !strings.HasSuffix(clause, "DEFERRABLE") {
		clause = "INITIALLY " + clause
	}
	return pgerr.New(pgerr.SyntaxError, "misplaced %s clause", clause).At(constraint.Location)
}

// resultColumns makes a relation's columns from a query's. There are no more aliases than results.
func resultColumns(results []rewrite.Column, aliases []*pg.Node) []catalog.Column {
	columns := make([]catalog.Column, len(results))
	for i, result := range results {
		columns[i] = catalog.Column{Number: int16(i + 1), Name: result.Name, Type: result.Type}
		if result.Type.OID == types.Unknown {
			columns[i].Type = types.Of(types.Text)
		}
	}
	for i, alias := range stringsOf(aliases) {
		columns[i].Name = alias
	}
	return columns
}

func checkColumns(relation *catalog.Relation) error {
	switch {
	case len(relation.Columns) > maxColumns:
		return errTooManyColumns
	case len(relation.Columns) == 0:
		return pgerr.Unsupported("a %s with no columns", relation.Noun())
	}
	taken := map[string]string{}
	for _, column := range relation.Columns {
		folded := catalog.FoldName(column.Name)
		switch earlier, clash := taken[folded]; {
		case clash && earlier == column.Name:
			return pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, column.Name)
		case clash:
			return errCaseClash(pgerr.DuplicateColumn, "column", column.Name, earlier)
		case folded == "rowid", strings.HasPrefix(folded, "_ducklake_internal_"),
			relation.Kind == catalog.KindTable && slices.Contains(systemColumns, column.Name):
			return pgerr.New(pgerr.DuplicateColumn, `column name "%s" conflicts with a system column name`, column.Name)
		}
		taken[folded] = column.Name
		if err := catalog.CheckText(column.Name); err != nil {
			return err
		}
		if err := checkType(relation.Kind, column); err != nil {
			return err
		}
	}
	return nil
}

func checkType(kind catalog.Kind, column catalog.Column) error {
	oid := column.Type.OID
	switch info := oid.Info(); {
	case info != nil && info.Kind == 'p':
		return pgerr.New(pgerr.InvalidTableDefinition, `column "%s" has pseudo-type %s`, column.Name, oid)
	case info == nil || !info.Supported,
		kind == catalog.KindTable && (slices.Contains(unstorable, oid) || slices.Contains(unstorable, oid.Elem())):
		return pgerr.Unsupported("a column of type %s", oid)
	}
	return nil
}
