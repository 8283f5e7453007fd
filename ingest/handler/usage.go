package handler

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/ingest/message"
)

// usage is what the handler's text says of the batch's fields. It has every name that might be one, in lower case.
type usage struct {
	fields map[string]*fieldUse
	// all says that fields are read without being named.
	all bool
	// tables are the names by which tables are known in a query.
	tables []string
}

type fieldUse struct {
	name string
	// expected has the members and items that are read.
	expected message.Shape
	// computed says that the field is more than selected or read as JSON, so that an object in it must be a struct.
	computed bool
}

func (u *usage) read(tree map[string]any) {
	walk(tree, func(n node) bool {
		if n.text("type") == "BASE_TABLE" || n.text("type") == "SUBQUERY" && n["class"] == nil {
			u.tables = append(u.tables, strings.ToLower(n.text("alias")), strings.ToLower(n.text("table_name")))
		}
		return true
	})
	root := node(node(tree).children("statements")[0]).child("node")
	for key, part := range root {
		if key != "select_list" {
			walk(part, u.visit)
		}
	}
	for _, item := range root.children("select_list") {
		u.passedOn(item)
	}
}

// path is the names that an expression reads one within the other, or nil.
func (u *usage) path(e node) []string {
	operands := e.children("children")
	switch kind := e.text("type"); {
	case kind == "COLUMN_REF":
		names := list[string](e, "column_names")
		if len(names) > 1 && slices.Contains(u.tables, strings.ToLower(names[0])) {
			u.use(names) // a field may have a table's name
			return names[1:]
		}
		u.all = u.all || slices.Contains(u.tables, strings.ToLower(names[0]))
		return names
	case (kind == "STRUCT_EXTRACT" || kind == "ARRAY_EXTRACT" || e.text("function_name") == "struct_extract") && len(operands) == 2:
		if key := node(operands[1]).child("value").text("value"); key != "" {
			if outer := u.path(operands[0]); outer != nil {
				return append(outer, key)
			}
		}
	}
	return nil
}

func (u *usage) use(path []string) (*fieldUse, *message.Shape) {
	key := strings.ToLower(path[0])
	if u.fields[key] == nil {
		u.fields[key] = &fieldUse{name: path[0]}
	}
	field := u.fields[key]
	shape := &field.expected
	for _, member := range path[1:] {
		shape, field.computed = shape.Member(member), true
	}
	return field, shape
}

// passedOn visits an expression whose value may as well be JSON.
func (u *usage) passedOn(e map[string]any) {
	if path := u.path(e); path != nil {
		u.use(path)
	} else {
		walk(e, u.visit)
	}
}

func (u *usage) visit(n node) bool {
	function, operands := n.text("function_name"), n.children("children")
	if path := u.path(n); path != nil {
		field, _ := u.use(path)
		field.computed = true
		return false
	}
	switch {
	case function == "->>" || strings.HasPrefix(function, "json_") && n.child("filter") == nil && len(n.child("order_bys").children("orders")) == 0:
		for _, operand := range operands {
			u.passedOn(operand)
		}
		return false
	case n.text("class") == "LAMBDA": // which is also how -> is parsed
		u.passedOn(n.child("lhs"))
		walk(n["expr"], u.visit)
		return false
	case function == "unnest" && len(operands) > 0:
		if path := u.path(operands[0]); path != nil {
			_, shape := u.use(path)
			shape.Item()
		}
	case n.text("class") == "STAR":
		if owner := n.text("relation_name"); owner != "" && !slices.Contains(u.tables, strings.ToLower(owner)) {
			field, _ := u.use([]string{owner})
			field.computed = true
		}
		u.all = true
	case n.text("ref_type") == "NATURAL":
		u.all = true
	}
	for _, name := range list[string](n, "using_columns") {
		u.use([]string{name})
	}
	return true
}
