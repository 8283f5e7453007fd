package ddl

import (
	"cmp"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/system"
)

const btree = "btree"

// No index is built, so none blocks writers, and CONCURRENTLY changes nothing.
func (e *editor) createIndex(s *pg.IndexStmt) error {
	err := only(s, "idxname", "relation", "access_method", "table_space", "index_params", "index_including_params",
		"options", "where_clause", "unique", "nulls_not_distinct", "concurrent", "if_not_exists")
	if err != nil {
		return err
	}
	table, err := e.ownedRelation(s.Relation)
	switch {
	case err != nil:
		return err
	case table.Kind != catalog.KindTable:
		return pgerr.New(pgerr.WrongObjectType, `cannot create index on relation "%s"`, table.Name).WithDetail("%s", notFor(table))
	case !system.IsIndexMethod(s.AccessMethod):
		return pgerr.New(pgerr.UndefinedObject, `access method "%s" does not exist`, s.AccessMethod)
	case s.Unique && s.AccessMethod != btree:
		return pgerr.New(pgerr.FeatureNotSupported, `access method "%s" does not support unique indexes`, s.AccessMethod)
	}
	if err := e.RequireCreate(e.Catalog.Schema(table.Schema)); err != nil {
		return err
	}
	index, names, err := e.defineIndex(table, s)
	if err != nil {
		return err
	}
	name := cmp.Or(s.Idxname, chooseName(table.Name, names, "idx", e.relationTaken(table.Schema)))
	if s.IfNotExists && e.relationTaken(table.Schema)(name) {
		return e.skip(true, errRelationExists(name))
	}
	if !s.Unique {
		return e.addIndex(table, name, index, nil)
	}
	return e.addIndex(e.edit(table.OID), name, index, &catalog.Constraint{Kind: catalog.Unique, NullsNotDistinct: s.NullsNotDistinct, IndexOnly: true})
}

// defineIndex also returns the names of the index's own columns.
func (e *editor) defineIndex(table *catalog.Relation, s *pg.IndexStmt) (index *catalog.Index, names []string, err error) {
	index = &catalog.Index{Table: table.OID, Method: s.AccessMethod}
	for i, node := range slices.Concat(s.IndexParams, s.IndexIncludingParams) {
		element, name, err := e.indexElement(table, node.GetIndexElem())
		switch {
		case err != nil:
			return nil, nil, err
		case i < len(s.IndexParams):
			index.Elements = append(index.Elements, element)
		case element.Column == 0:
			return nil, nil, pgerr.New(pgerr.FeatureNotSupported, "expressions are not supported in included columns")
		default:
			index.Include = append(index.Include, element.Column)
		}
		if element.Column != 0 {
			index.Uses = append(index.Uses, element.Column)
		} else {
			index.Uses = append(index.Uses, columnsOf(table, element.Expression)...)
		}
		for n, base := 1, name; slices.Contains(names, name); n++ {
			name = base + strconv.Itoa(n)
		}
		if names = append(names, name); element.Column == 0 {
			index.Elements[i].Name = name
		}
	}
	if s.WhereClause != nil {
		if index.Predicate, err = e.rewriter().Predicate(s.WhereClause, table); err != nil {
			return nil, nil, err
		}
		index.Uses = append(index.Uses, columnsOf(table, index.Predicate)...)
	}
	return index, names, nil
}

func (e *editor) indexElement(table *catalog.Relation, given *pg.IndexElem) (element catalog.IndexElement, name string, err error) {
	if err := checkCollation(given.Collation); err != nil {
		return element, "", err
	}
	element.Descending = given.Ordering == pg.SortByDir_SORTBY_DESC
	element.NullsFirst = given.NullsOrdering == pg.SortByNulls_SORTBY_NULLS_FIRST ||
		element.Descending && given.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_LAST
	if len(given.Opclass) > 0 {
		element.Class = lastName(given.Opclass)
	}
	if name = given.Name; given.Expr.GetColumnRef() != nil {
		name = lastName(given.Expr.GetColumnRef().Fields)
	}
	if name != "" {
		position := table.ColumnIndex(name)
		if position < 0 {
			return element, "", pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, name)
		}
		element.Column = table.Columns[position].Number
		return element, name, nil
	}
	if element.Expression, element.Type, err = e.rewriter().IndexExpression(given.Expr, table); err != nil {
		return element, "", err
	}
	if element.Name = "expr"; given.Expr.GetFuncCall() != nil {
		element.Name = lastName(given.Expr.GetFuncCall().Funcname)
	}
	return element, element.Name, renameIn(&element.Expression, "", "")
}

// addIndex records an index. A unique one comes with its key, which it completes and adds to the table.
func (e *editor) addIndex(table *catalog.Relation, name string, index *catalog.Index, key *catalog.Constraint) error {
	var positions []int
	for _, element := range index.Elements {
		if position := table.Position(element.Column); position >= 0 {
			positions, element.Type = append(positions, position), table.Columns[position].Type
		}
		if err := checkIndexable(element.Type, index.Method); err != nil {
			return err
		}
	}
	if key != nil && key.Kind == catalog.PrimaryKey {
		if err := e.makePrimary(table, positions); err != nil {
			return err
		}
	}
	relation, err := e.newRelation(e.Catalog.Schema(table.Schema), name, catalog.KindIndex, false)
	if err != nil {
		return err
	}
	relation.Owner, relation.Index = table.Owner, index
	e.add(relation)
	switch {
	case key == nil:
		return nil
	case index.Predicate != "" || len(positions) < len(index.Elements):
		key.Computed, positions = true, nil
		for _, number := range slices.Compact(slices.Sorted(slices.Values(index.Uses))) {
			positions = append(positions, table.Position(number))
		}
	case !key.IndexOnly && constraintNamed(table, name) != nil:
		return checkConstraintName(table, name)
	}
	key.OID, key.Name, key.Columns = relation.OID, name, positions
	e.attach(table, *key)
	return nil
}

func checkIndexable(t types.Type, method string) error {
	if t.OID == types.JSON {
		return pgerr.New(pgerr.UndefinedObject, `data type json has no default operator class for access method "%s"`, method)
	}
	return nil
}

// belongings lists a table's indexes and the sequences that it owns, which share its schema and its owner.
func (e *editor) belongings(table *catalog.Relation) []*catalog.Relation {
	return slices.DeleteFunc(e.Catalog.Relations(), func(r *catalog.Relation) bool { return r.Parent() != table.OID })
}
