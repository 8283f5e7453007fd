package handler

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/ingest/script"
	"github.com/lakegate/lakegate/ingest/spec"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/session"
)

// query is the part of a statement that DuckDB runs.
type query struct {
	tokens script.Tokens
	// tables are the references to the batch and to the lake's tables, by their offsets in the query's text.
	tables map[int]reference
	// starred says that the select list has a star.
	starred bool
	// bindings has what DuckDB made of each form of batch so far.
	bindings map[string]*binding
}

type reference struct {
	name    []string
	aliased bool
}

// node is a part of one of DuckDB's trees, in JSON.
type node map[string]any

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) child(key string) node {
	child, _ := n[key].(map[string]any)
	return child
}

func (n node) number(key string) int {
	number, _ := n[key].(float64)
	return int(number)
}

func list[T any](n node, key string) (items []T) {
	all, _ := n[key].([]any)
	for _, item := range all {
		if item, ok := item.(T); ok {
			items = append(items, item)
		}
	}
	return items
}

func (n node) children(key string) []map[string]any { return list[map[string]any](n, key) }

// walk visits the nodes under a value, and goes into those for which visit is true.
func walk(value any, visit func(node) bool) {
	switch value := value.(type) {
	case map[string]any:
		if visit(value) {
			for _, child := range value {
				walk(child, visit)
			}
		}
	case []any:
		for _, child := range value {
			walk(child, visit)
		}
	}
}

// askTree calls one of DuckDB's functions that give a query's tree.
func askTree(ctx context.Context, d *session.Direct, function, sql string) (tree map[string]any, err error) {
	rows, err := d.Ask(ctx, plan.Text("SELECT CAST("+function+"("+ducksql.String(sql)+") AS VARCHAR)"))
	if err != nil {
		return nil, err
	}
	return tree, json.Unmarshal([]byte(rows[0][0].(string)), &tree)
}

// parse finds the query's tables, and returns its tree.
func (q *query) parse(ctx context.Context, d *session.Direct) (map[string]any, error) {
	text := q.tokens.String()
	tree, err := askTree(ctx, d, "json_serialize_sql", text)
	if err != nil {
		return nil, err
	}
	if tree["error"] == true {
		characters := []rune(text)
		position, _ := strconv.Atoi(node(tree).text("position"))
		before := string(characters[:min(position, len(characters))])
		return nil, spec.Mistakef(q.tokens[0].Line+strings.Count(before, "\n"), "%s", node(tree).text("error_message"))
	}
	var own []string
	walk(tree, func(n node) bool {
		for _, entry := range n.child("cte_map").children("map") {
			own = append(own, strings.ToLower(node(entry).text("key")))
		}
		return true
	})
	q.tables = map[int]reference{}
	walk(tree, func(n node) bool {
		if n.text("type") == "BASE_TABLE" {
			name := slices.DeleteFunc([]string{n.text("catalog_name"), n.text("schema_name"), n.text("table_name")}, func(part string) bool { return part == "" })
			if len(name) > 1 || !slices.Contains(own, strings.ToLower(n.text("table_name"))) {
				q.tables[n.number("query_location")] = reference{name, n.text("alias") != ""}
			}
		}
		return true
	})
	q.starred = isStarred(node(node(tree).children("statements")[0]).child("node"))
	return tree, nil
}

func isStarred(query node) bool {
	return slices.ContainsFunc(query.children("select_list"), func(item map[string]any) bool { return item["class"] == "STAR" })
}

// over spells the query with a subquery in the place of each table for which source gives one. Lines keep their numbers.
func (q *query) over(source func(name []string) string) string {
	var spelled script.Tokens
	offset := -len(q.tokens[0].Space)
	for rest := q.tokens; len(rest) > 0; {
		next, count := rest[0], 1
		if table, found := q.tables[offset+len(next.Space)]; found {
			if subquery := source(table.name); subquery != "" {
				if next.Text, count = subquery, 2*len(table.name)-1; !table.aliased {
					next.Text += " AS " + ducksql.Ident(table.name[len(table.name)-1])
				}
			}
		}
		for range count {
			taken := rest.Next()
			offset += len(taken.Space) + len(taken.Text)
		}
		spelled = append(spelled, next)
	}
	return spelled.String()
}

// How a plan's rows depend on those of the batch.
const (
	independent = iota
	// rowByRow means that two batches give the same rows apart as joined.
	rowByRow
	entangled
)

// standInScan is the table function that marks the batch in a plan.
const standInScan = "repeat"

// dependence reads one of DuckDB's logical plans. ctes holds the answer for each CTE so far.
func dependence(operator node, ctes map[int]int) int {
	kind, children := strings.TrimPrefix(operator.text("type"), "LOGICAL_"), operator.children("children")
	switch {
	case kind == "GET" && operator.text("name") == standInScan:
		return rowByRow
	case kind == "CTE_REF":
		return ctes[operator.number("cte_index")]
	case kind == "MATERIALIZED_CTE" && len(children) == 2:
		ctes[operator.number("table_index")] = dependence(children[0], ctes)
		return dependence(children[1], ctes)
	}
	inputs := make([]int, max(len(children), 2))
	for i, child := range children {
		inputs[i] = dependence(child, ctes)
	}
	left, right, join := inputs[0], inputs[1], operator.text("join_type")
	switch {
	case slices.Max(inputs) == independent:
		return independent
	case kind == "PROJECTION", kind == "FILTER", kind == "UNNEST", kind == "UNION" && operator["setop_all"] == true:
		return slices.Max(inputs)
	case kind == "WINDOW" && isRowNumbering(operator):
		return left
	case kind == "CROSS_PRODUCT", join == "INNER":
		return min(left+right, entangled)
	case right == independent && slices.Contains([]string{"LEFT", "SEMI", "ANTI", "MARK", "SINGLE"}, join):
		return left
	}
	return entangled
}

// isRowNumbering recognises the window by which DuckDB ties a lateral join, such as one to unnest, to its rows.
func isRowNumbering(window node) bool {
	expressions := window.children("expressions")
	return len(expressions) == 1 && expressions[0]["alias"] == "delim_index"
}
