package bind

import (
	"reflect"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/parse"
)

// The places of the expressions that the catalog keeps.
var (
	defaultClause   = clause{name: "DEFAULT expressions", stored: true}
	checkClause     = clause{name: "check constraints", stored: true}
	generatedClause = clause{name: "column generation expressions", stored: true}
	indexClause     = clause{name: "index expressions", stored: true}
	predicateClause = clause{name: "index predicates", stored: true}
)

// enterRow starts an expression that sees only one row of a table, or nothing if table is nil.
func (b *Binder) enterRow(c clause, table *catalog.Relation, value func(position int) *bound.Expr) (leave func()) {
	leave = b.enterIsolated()
	b.level.clause = c
	if table != nil {
		it := rowItem(table, table.Name, value)
		it.anyName = true
		b.level.items = []*item{it}
	}
	return leave
}

// rowItem names values as the columns of a table.
func rowItem(table *catalog.Relation, name string, value func(position int) *bound.Expr) *item {
	it := &item{name: name}
	for i, column := range table.Columns {
		it.fields = append(it.fields, field{name: column.Name, loose: true, value: func() *bound.Expr { return value(i) }})
	}
	return it
}

// storedOn binds the text of a stored expression.
func (b *Binder) storedOn(text string, c clause, table *catalog.Relation, row []*bound.Expr) *bound.Expr {
	defer withoutPosition()
	defer func(was bool) { b.inStoredText = was }(b.inStoredText)
	b.inStoredText = true
	expression, err := parse.StoredExpression(text)
	check(err, nowhere)
	defer b.enterRow(c, table, func(position int) *bound.Expr { return row[position] })()
	return b.expr(expression)
}

// readLiteral reads a string as a value. The catalog keeps SQL as text, which must mean
// the same to every session, so a literal there is read under the default styles.
func (b *Binder) readLiteral(t types.Type, text string) (types.Value, error) {
	own, common := b.Env.Style, b.Env.Style.WithFormats(types.Formats{})
	if b.view != nil || b.inStoredText {
		return types.Parse(t, text, common)
	}
	value, err := types.Parse(t, text, own)
	if (b.defining != nil || b.storing) && own != common && err == nil {
		if other, _ := types.Parse(t, text, common); !reflect.DeepEqual(other, value) {
			return nil, pgerr.Unsupported("a literal in a definition that depends on DateStyle or IntervalStyle").
				WithHint("Write it as '%s'.", types.AppendText(nil, t, value, common))
		}
	}
	return value, err
}

// defaultOf is the value of a column that a statement leaves out. That of a generated one is computed later.
func (b *Binder) defaultOf(column *catalog.Column) *bound.Expr {
	switch {
	case column.Sequence != 0:
		return b.assign(b.function("nextval", nowhere, constant(int64(column.Sequence), types.RegClass)), column, "default expression")
	case column.Default == "" && column.Domain != 0 && !column.Generated:
		return b.defaultOf(&b.Env.Access.Catalog.Relation(column.Domain).Columns[0])
	case column.Default == "" || column.Generated:
		return null(column.Type)
	}
	return b.assign(b.storedOn(column.Default, defaultClause, nil, nil), column, "default expression")
}

// Default checks a column's default, and returns the text to store.
func (b *Binder) Default(expression *pg.Node, column catalog.Column) (text string, err error) {
	defer func() {
		if pgerr.Is(err, pgerr.UndefinedColumn) {
			refused := *pgerr.From(err)
			refused.Code, refused.Message = pgerr.FeatureNotSupported, "cannot use column reference in DEFAULT expression"
			err = &refused
		}
	}()
	defer recovered(&err)
	defer b.enterRow(defaultClause, nil, nil)()
	b.assign(b.unlocated(b.expr(expression), column.Type), &column, "default expression")
	return b.explicitText(expression, column.Type), nil
}

// unlocated prepares a definition's expression for assign, whose error has no position there.
func (b *Binder) unlocated(e *bound.Expr, to types.Type) *bound.Expr {
	return located(b.settle(e, to), nowhere)
}

// onColumns binds an expression of a table's definition for test to check. It returns the text to store, and the columns that it reads.
func (b *Binder) onColumns(expression *pg.Node, c clause, table *catalog.Relation, test func(*bound.Expr) *bound.Expr) (text string, columns []int, err error) {
	defer recovered(&err)
	row := b.newTable(table)
	defer b.enterRow(c, table, func(position int) *bound.Expr {
		if !slices.Contains(columns, position) {
			columns = append(columns, position)
		}
		return ref(row.Columns[position])
	})()
	text = b.explicitText(expression, test(b.expr(expression)).Type)
	return text, columns, nil
}

// Condition checks the expression of a CHECK.
func (b *Binder) Condition(expression *pg.Node, table *catalog.Relation) (text string, columns []int, err error) {
	return b.onColumns(expression, checkClause, table, func(e *bound.Expr) *bound.Expr { return b.require(e, types.Bool, "CHECK") })
}

// Generated checks the expression of a generated column.
func (b *Binder) Generated(expression *pg.Node, table *catalog.Relation, column catalog.Column) (text string, columns []int, err error) {
	generated := func(e *bound.Expr) bool {
		return e.Op == bound.Ref && (table.Columns[e.Column.Position].Generated || e.Column.Name == column.Name)
	}
	return b.onColumns(expression, generatedClause, table, func(e *bound.Expr) *bound.Expr {
		if other := bound.Find(e, generated); other != nil {
			fail(other.Location, pgerr.InvalidObjectDefinition, `cannot use generated column "%s" in column generation expression`, other.Column.Name)
		}
		b.requireImmutable(e, "generation expression is not immutable")
		return b.assign(b.unlocated(e, column.Type), &column, "default expression")
	})
}

// IndexExpression checks an element of an index, and gives its type.
func (b *Binder) IndexExpression(expression *pg.Node, table *catalog.Relation) (text string, t types.Type, err error) {
	text, _, err = b.onColumns(expression, indexClause, table, func(e *bound.Expr) *bound.Expr {
		b.requireImmutable(e, "functions in index expression must be marked IMMUTABLE")
		e = b.known(e)
		t = e.Type
		return e
	})
	return text, t, err
}

// Predicate checks the condition of a partial index.
func (b *Binder) Predicate(expression *pg.Node, table *catalog.Relation) (text string, err error) {
	text, _, err = b.onColumns(expression, predicateClause, table, func(e *bound.Expr) *bound.Expr {
		b.requireImmutable(e, "functions in index predicate must be marked IMMUTABLE")
		return b.require(e, types.Bool, "WHERE")
	})
	return text, err
}

func (b *Binder) requireImmutable(e *bound.Expr, problem string) {
	if b.readsClock || bound.Find(e, isMutable) != nil {
		fail(nowhere, pgerr.InvalidObjectDefinition, "%s", problem)
	}
}

func isMutable(e *bound.Expr) bool {
	if e.Op == bound.Cast { // the time zone decides
		from, to := e.Args[0].Type.OID, e.Type.OID
		return from != to && (from == types.TimestampTZ || to == types.TimestampTZ)
	}
	return e.Op == bound.Call && (e.Match.Func.Stable || e.Match.Func.Volatile)
}
