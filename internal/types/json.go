package types

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
)

// JSONKind is the kind of a JSON value.
type JSONKind uint8

// The kinds, in the order in which jsonb sorts them.
const (
	JSONNull JSONKind = iota
	JSONString
	JSONNumber
	JSONBool
	JSONArray
	JSONObject
)

// String is the name that json_typeof gives.
func (k JSONKind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// JSONNode is a JSON value. The zero value is null.
type JSONNode struct {
	Kind JSONKind
	// Text is a string's content, a number in jsonb's form, "true" or "false".
	Text string
	// Key is the node's name in the object that holds it.
	Key string
	// Items are an array's elements or an object's members, as written, duplicates included.
	Items []JSONNode
	// Raw is the node's source text, if it was parsed.
	Raw string
}

// NormalJSONB returns JSON text in jsonb's normal form.
func NormalJSONB(text string) (string, error) {
	node, err := ParseJSON(text)
	if err != nil {
		return "", err
	}
	return string(node.AppendJSONB(make([]byte, 0, len(text)+len(text)/4))), nil
}

// Members returns an object's members as jsonb has them: shorter keys first, and only the last of equal keys.
func (n *JSONNode) Members() []JSONNode {
	order := func(a, b JSONNode) int {
		return cmp.Or(cmp.Compare(len(a.Key), len(b.Key)), strings.Compare(a.Key, b.Key))
	}
	members := slices.Clone(n.Items)
	slices.Reverse(members)
	slices.SortStableFunc(members, order)
	return slices.CompactFunc(members, func(a, b JSONNode) bool { return a.Key == b.Key })
}

// AppendJSONB prints the node in jsonb's normal form.
func (n *JSONNode) AppendJSONB(dst []byte) []byte {
	items, brackets := n.Items, "[]"
	switch n.Kind {
	case JSONNull:
		return append(dst, "null"...)
	case JSONString:
		return AppendJSONString(dst, n.Text)
	case JSONNumber, JSONBool:
		return append(dst, n.Text...)
	case JSONObject:
		items, brackets = n.Members(), "{}"
	}
	dst = append(dst, brackets[0])
	for i := range items {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if n.Kind == JSONObject {
			dst = append(AppendJSONString(dst, items[i].Key), ": "...)
		}
		dst = items[i].AppendJSONB(dst)
	}
	return append(dst, brackets[1])
}

// JSON's one-letter escapes, and what each stands for.
const (
	jsonEscapeLetters = `"\bfnrt/`
	jsonEscapedBytes  = "\"\\\b\f\n\r\t/"
)

// AppendJSONString quotes text, with only the escapes that JSON requires.
func AppendJSONString(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if escape := strings.IndexByte(jsonEscapedBytes, c); escape >= 0 {
			dst = append(dst, '\\', jsonEscapeLetters[escape])
		} else {
			dst = hex.AppendEncode(append(dst, `\u00`...), []byte{c})
		}
	}
	return append(dst, '"')
}
