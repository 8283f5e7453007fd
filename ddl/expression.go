package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/rewrite/parse"
)

func lastName(names []*pg.Node) string { return names[len(names)-1].GetString_().GetSval() }

func columnRef(name string) *pg.Node {
	return pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(name)}, -1)
}

// columnsOf lists the numbers of the columns that a stored expression on the table reads.
func columnsOf(table *catalog.Relation, text string) []int16 {
	expression, err := parse.StoredExpression(text)
	if err != nil {
		return nil // it was parsed before it was stored
	}
	var numbers []int16
	for _, ref := range parse.Nodes[*pg.ColumnRef](expression) {
		if i := table.ColumnIndex(lastName(ref.Fields)); i >= 0 && !slices.Contains(numbers, table.Columns[i].Number) {
			numbers = append(numbers, table.Columns[i].Number)
		}
	}
	return numbers
}

// renameIn follows a column's new name in a stored expression, and takes the table's name out of it.
func renameIn(text *string, from, to string) error {
	if *text == "" {
		return nil
	}
	expression, err := parse.StoredExpression(*text)
	if err != nil {
		return err
	}
	expression, changed := proto.CloneOf(expression), false
	for _, ref := range parse.Nodes[*pg.ColumnRef](expression) {
		name := lastName(ref.Fields)
		if name != "" && catalog.SameName(name, from) {
			name, changed = to, true
		}
		if name != "" {
			changed = changed || len(ref.Fields) > 1
			ref.Fields = []*pg.Node{pg.MakeStrNode(name)}
		}
	}
	if changed {
		*text, err = parse.ExpressionText(expression)
	}
	return err
}

// condition checks a condition on a table's rows. Its text names no table, so that it outlasts a rename.
func (e *editor) condition(expression *pg.Node, table *catalog.Relation) (text string, positions []int, err error) {
	if text, positions, err = e.rewriter().Condition(expression, table); err == nil {
		err = renameIn(&text, "", "")
	}
	return text, positions, err
}
