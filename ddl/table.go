package ddl

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite"
)

func (e *editor) createTable(s *pg.CreateStmt) error {
	err := only(s, "relation", "table_elts", "options", "oncommit", "tablespacename", "access_method", "if_not_exists")
	if err != nil {
		return err
	}
	schema, err := e.creationSchema(s.Relation)
	if err != nil {
		return at(err, s.Relation.Location)
	}
	table, err := e.newRelation(schema, s.Relation.Relname, catalog.KindTable, s.IfNotExists)
	if table == nil {
		return err
	}
	if len(s.TableElts) > maxColumns {
		return errTooManyColumns
	}
	for _, element := range s.TableElts {
		column, err := e.defineColumn(table, element)
		if err != nil {
			return err
		}
		table.Columns = append(table.Columns, column)
	}
	options, err := creationOptions(s.Options, s.Oncommit, s.AccessMethod)
	if err != nil {
		return err
	}
	return e.addTable(table, options, "")
}

// CreateTableAs defines the table for CREATE TABLE AS or SELECT INTO. The table is nil if ifNotExists skipped it.
// WITH NO DATA is for the caller to honour.
func CreateTableAs(env *Env, into *pg.IntoClause, ifNotExists bool, columns []rewrite.Column) (*catalog.Catalog, *catalog.Relation, error) {
	e := newEditor(env)
	table, err := e.createTableAs(into, ifNotExists, columns)
	if err != nil {
		return nil, nil, err
	}
	return e.Catalog, table, nil
}

func (e *editor) createTableAs(into *pg.IntoClause, ifNotExists bool, results []rewrite.Column) (*catalog.Relation, error) {
	err := only(into, "rel", "col_names", "options", "on_commit", "table_space_name", "access_method", "skip_data")
	if err != nil {
		return nil, err
	}
	schema, err := e.creationSchema(into.Rel)
	if err != nil {
		return nil, err
	}
	table, err := e.newRelation(schema, into.Rel.Relname, catalog.KindTable, ifNotExists)
	if table == nil {
		return nil, err
	}
	if len(into.ColNames) > len(results) {
		return nil, pgerr.New(pgerr.SyntaxError, "too many column names were specified")
	}
	table.Columns = resultColumns(results, into.ColNames)
	for i := range table.Columns {
		if t := &table.Columns[i].Type; t.Mod < 0 && (t.OID == types.Numeric || t.OID.Elem() == types.Numeric) {
			t.Digits = types.MaxDigits // the query's bound on digits does not hold for later rows
		}
	}
	options, err := creationOptions(into.Options, into.OnCommit, into.AccessMethod)
	if err != nil {
		return nil, err
	}
	return table, e.addTable(table, options, e.copiedTenantColumn(table, results))
}

// copiedTenantColumn names the first column of a new table that copies the tenant column of another, or is "".
func (e *editor) copiedTenantColumn(table *catalog.Relation, results []rewrite.Column) string {
	for i, result := range results {
		if source := e.Catalog.Relation(result.Table); source != nil && source.TenantColumn != "" && source.Position(result.Number) == source.TenantIndex() {
			return table.Columns[i].Name
		}
	}
	return ""
}

// addTable checks a new table, scopes it and adds it. fallback is the tenant column if nothing else decides.
func (e *editor) addTable(table *catalog.Relation, options tableOptions, fallback string) error {
	if err := checkColumns(table); err != nil {
		return err
	}
	table.LastColumn = int16(len(table.Columns))
	switch {
	case options.tenantColumn != "":
	case table.ColumnIndex(e.TenantColumn) >= 0:
		options.tenantColumn = e.TenantColumn
	case options.shared == nil:
		options.tenantColumn = fallback
	}
	if err := options.apply(table); err != nil {
		return err
	}
	e.put(table)
	// A session with a tenant must not leave a table that other tenants could read whole.
	if e.Acting() != "" {
		if _, err := e.Scope(table, true); err != nil {
			return denied(`permission denied to create table "%s"`, table.Name).
				WithHint("A session with a tenant cannot make a shared table, nor one without a tenant column outside that tenant's own schemas.")
		}
	}
	return nil
}
