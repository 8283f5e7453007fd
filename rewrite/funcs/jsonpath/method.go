package jsonpath

import (
	"math"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func (r *Run) method(n *types.PathNode, it Item, next sink) error {
	switch {
	case n.Name == "type" && it.IsMoment():
		return next(scalar(types.JSONString, it.moment.oid.String()))
	case n.Name == "type":
		return next(scalar(types.JSONString, it.Kind.String()))
	case n.Name == "size" && it.Kind == types.JSONArray:
		return next(integer(len(it.Items)))
	case n.Name == "size" && r.path.Strict:
		return r.misfit(pgerr.JSONArrayNotFound, "jsonpath item method .size() can only be applied to an array")
	case n.Name == "size":
		return next(integer(1))
	}
	return r.unwrapped(it, func(it Item) error {
		switch {
		case isUnknownID(*it.JSONNode):
			return errUnknownID()
		case n.Name == "keyvalue":
			return r.keyValues(it, next)
		case n.Name == "datetime" || n.Name == "date" || strings.HasPrefix(n.Name, "time"):
			return toMoment(n, it, next)
		}
		return convert(n, it, next)
	})
}

// keyValues gives an object for each member. The id of any object but the root is its place in
// Postgres's storage, so it is left as a number with no digits, which is refused if it is used.
func (r *Run) keyValues(object Item, next sink) error {
	if object.Kind != types.JSONObject {
		return pgerr.New(pgerr.JSONObjectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	id := types.JSONNode{Kind: types.JSONNumber, Key: "id"}
	if object == r.root {
		id.Text = "0"
	}
	return children(object, func(it Item) error {
		key, value := types.JSONNode{Kind: types.JSONString, Key: "key", Text: it.Key}, *it.JSONNode
		if value.Key = "value"; isUnknownID(value) {
			return errUnknownID()
		}
		return next(Item{JSONNode: &types.JSONNode{Kind: types.JSONObject, Items: []types.JSONNode{id, key, value}}})
	})
}

func isUnknownID(n types.JSONNode) bool { return n.Kind == types.JSONNumber && n.Text == "" }

func errUnknownID() error {
	return pgerr.Unsupported("the id that .keyvalue() gives a nested object").WithHint("Select .key or .value.")
}

// convert applies a method that makes one scalar of another.
func convert(n *types.PathNode, it Item, next sink) error {
	isNumber, isString := it.is(types.JSONNumber), it.is(types.JSONString)
	switch name := n.Name; {
	case name == "string" && it.Kind != types.JSONNull && it.Kind < types.JSONArray:
		return next(scalar(types.JSONString, it.Text))
	case name == "boolean" && it.Kind == types.JSONBool:
		return next(it)
	case name == "abs" && isNumber:
		return next(scalar(types.JSONNumber, strings.TrimPrefix(it.Text, "-")))
	case name == "floor" && isNumber:
		return numberOf(it.Text).floor().yield(next)
	case name == "ceiling" && isNumber:
		return numberOf(it.Text).negated().floor().negated().yield(next)
	case !isNumber && !isString || name == "abs" || name == "floor" || name == "ceiling":
		return pgerr.New(pgerr.NonNumericJSONItem, "jsonpath item method .%s() cannot be applied to this %s", name, it.Kind)
	}
	result, err := parseAs(n, it.Text, isNumber)
	if pgerr.Is(err, pgerr.FeatureNotSupported) {
		return err
	} else if err != nil {
		return pgerr.New(pgerr.NonNumericJSONItem, `argument "%s" of jsonpath item method .%s() is invalid`, it.Text, n.Name)
	}
	return next(result)
}

// parseAs reads a string or a number as the type that a method names.
func parseAs(n *types.PathNode, text string, isNumber bool) (Item, error) {
	switch n.Name {
	case "boolean":
		if isNumber {
			whole, err := strconv.ParseInt(text, 10, 32)
			return truthOf(whole != 0).item(), err
		}
		value, err := types.Parse(types.Of(types.Bool), strings.ReplaceAll(text, " ", "?"), nil) // spaces are not trimmed
		return truthOf(value == true).item(), err
	case "integer", "bigint":
		if isNumber {
			text = numberOf(text).FloatString(0)
		}
		value, err := types.Parse(types.Of(map[string]types.OID{"integer": types.Int4, "bigint": types.Int8}[n.Name]), text, nil)
		whole, _ := value.(int64)
		return integer(int(whole)), err
	case "double":
		value, err := types.Parse(types.Of(types.Float8), text, nil)
		f, _ := value.(float64)
		if err != nil || isNumber {
			return scalar(types.JSONNumber, text), err
		} else if math.IsInf(f, 0) || math.IsNaN(f) {
			return Item{}, strconv.ErrRange
		}
		text = strconv.FormatFloat(f, 'g', 15, 64)
	}
	text, err := types.JSONNumberOf(text)
	if err == nil && len(n.Args) > 0 {
		text, err = withModifier(text, n.Args)
	}
	return scalar(types.JSONNumber, text), err
}

// withModifier rounds as .decimal(precision, scale) says.
func withModifier(text string, args []*types.PathNode) (string, error) {
	modifiers := make([]int32, len(args))
	for i, arg := range args {
		n, _ := strconv.ParseInt(arg.Value.Text, 10, 32) // the nearest, which is too large
		modifiers[i] = int32(n)
	}
	t, err := types.Declare(types.Numeric, modifiers)
	if err != nil {
		return "", pgerr.Unsupported("this precision or scale in .decimal()")
	}
	rounded, err := types.Parse(t, text, nil)
	if err != nil {
		return "", err
	}
	return rounded.(types.Decimal).String(), nil
}
