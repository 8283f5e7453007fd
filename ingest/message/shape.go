package message

import (
	"encoding/json"
	"slices"
	"strings"
)

// Kind is a set of the kinds of JSON value. null is none.
type Kind uint8

// The kinds. Numbers are told apart by the types that hold them exactly.
const (
	Bool     Kind = 1 << iota
	Integer       // fits a bigint and a double
	Long          // fits a bigint
	Fraction      // has no more digits than a double prints
	Huge
	String
	Object
	Array
)

// maxMembers is the most keys that an object may have had and still be a struct. Beyond that its keys are data.
const maxMembers = 256

// Shape is what the values of a field have been.
type Shape struct {
	Kind    Kind
	Name    string
	members []*Shape
	item    *Shape
}

// Member returns the shape of an object's member, which it adds if need be. Like DuckDB, it ignores case. A nil shape has nil members.
func (s *Shape) Member(name string) *Shape {
	if s == nil || len(s.members) > maxMembers {
		return nil
	}
	i := slices.IndexFunc(s.members, func(m *Shape) bool { return strings.EqualFold(m.Name, name) })
	switch {
	case i < 0:
		i, s.members = len(s.members), append(s.members, &Shape{Name: strings.Clone(name)})
	case s.members[i].Kind == 0:
		s.members[i].Name = strings.Clone(name)
	case s.members[i].Name != name: // no struct could hold both spellings
		s.Kind |= String
	}
	return s.members[i]
}

// Item returns the shape of an array's items.
func (s *Shape) Item() *Shape {
	if s == nil {
		return nil
	}
	if s.item == nil {
		s.item = &Shape{}
	}
	return s.item
}

// Expect adds the members and items of another shape, so that they are NULL where no value has them.
func (s *Shape) Expect(other *Shape) {
	for _, expected := range other.members {
		i := slices.IndexFunc(s.members, func(m *Shape) bool { return strings.EqualFold(m.Name, expected.Name) })
		if i < 0 {
			i, s.members = len(s.members), append(s.members, &Shape{Name: expected.Name})
		}
		s.members[i].Expect(expected)
	}
	if other.item != nil {
		s.Item().Expect(other.item)
	}
}

// Observe adds a value that has passed Scan.
func (s *Shape) Observe(value string) { (&scanner{text: value}).value(s, 0) }

// The types that Type gives besides DuckDB's scalars. Of Unknown no value has been seen.
const Nested, JSON, Unknown = "", "JSON", "NULL"

// Type names the narrowest type that loses nothing of the values.
func (s *Shape) Type() string {
	badName := func(m *Shape) bool { return m.Name == "" || strings.Contains(m.Name, "\x00") }
	switch k := s.Kind; {
	case k&^Object == 0 && len(s.members) > 0 && len(s.members) <= maxMembers && !slices.ContainsFunc(s.members, badName),
		k&^Array == 0 && s.item != nil:
		return Nested
	case k&(Object|Array) != 0:
		return JSON
	case k == 0:
		return Unknown
	case k == Bool:
		return "BOOLEAN"
	case k&^(Integer|Long) == 0:
		return "BIGINT"
	case k&^(Integer|Fraction) == 0:
		return "DOUBLE"
	}
	return "VARCHAR"
}

// Structure spells the shape as DuckDB's json_transform takes it.
func (s *Shape) Structure() string {
	if name := s.Type(); name != Nested {
		return `"` + name + `"`
	}
	if s.Kind == Array || s.Kind == 0 && s.item != nil {
		return "[" + s.item.Structure() + "]"
	}
	members := make([]string, len(s.members))
	for i, m := range s.members {
		name, _ := json.Marshal(m.Name) // a string cannot fail
		members[i] = string(name) + ":" + m.Structure()
	}
	return "{" + strings.Join(members, ",") + "}"
}
