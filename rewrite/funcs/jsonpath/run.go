// Package jsonpath runs a jsonpath on a jsonb.
package jsonpath

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// maxItems bounds a sequence, since each .** multiplies its length.
const maxItems = 4 << 20

// Query is a path and what it is run on.
type Query struct {
	Document, Path string
	// Variables is a jsonb object, or empty.
	Variables string
	// Zone, if set, lets times with and without a zone be compared.
	Zone *time.Location
}

// Item is a part of the document, or a value that the path computed.
type Item struct {
	*types.JSONNode
	// moment is set for a date or a time. The node is then a string that spells it.
	moment *moment
}

// JSON is the item as a jsonb.
func (it Item) JSON() string { return string(it.AppendJSONB(nil)) }

// IsMoment reports a date or a time, as opposed to a string.
func (it Item) IsMoment() bool { return it.moment != nil }

func (it Item) is(kind types.JSONKind) bool { return it.Kind == kind && it.moment == nil }

func scalar(kind types.JSONKind, text string) Item {
	return Item{JSONNode: &types.JSONNode{Kind: kind, Text: text}}
}

func integer(n int) Item { return scalar(types.JSONNumber, strconv.Itoa(n)) }

// IsDataError reports an error that a predicate takes as unknown, and a silent call hides.
func IsDataError(err error) bool {
	return err != nil && strings.HasPrefix(string(pgerr.From(err).Code), "22") && !pgerr.Is(err, pgerr.InvalidRegularExpression)
}

var parsed, _ = lru.New[string, *types.Path](128) // fails only for a size below 1

// Run is the state of one query.
type Run struct {
	ctx       context.Context
	path      *types.Path
	zone      *time.Location
	root      Item
	variables types.JSONNode
	steps     int

	// current is @, and last the index that "last" stands for.
	current Item
	last    int
	// lenient passes over items of the wrong structure. It holds in lax mode, and after .**.
	lenient bool
}

// Prepare reads the query's texts. Its errors are never hidden.
func (q Query) Prepare(ctx context.Context) (*Run, error) {
	r := &Run{ctx: ctx, zone: q.Zone}
	var err error
	if r.path, _ = parsed.Get(q.Path); r.path == nil {
		text := strings.Clone(q.Path)
		if r.path, err = types.ParsePath(text); err != nil {
			return nil, err
		}
		parsed.Add(text, r.path)
	}
	if q.Variables != "" {
		if r.variables, err = types.ParseJSON(q.Variables); err != nil || r.variables.Kind != types.JSONObject {
			return nil, pgerr.New(pgerr.InvalidParameterValue, `"vars" argument is not an object`)
		}
	}
	root, err := types.ParseJSON(q.Document)
	r.root, r.lenient = Item{JSONNode: &root}, !r.path.Strict
	return r, err
}

// Items gives what the path yields. With an error, it gives those found before it.
func (r *Run) Items() ([]Item, error) {
	items, err := r.collect(r.path.Root, false)
	if slices.ContainsFunc(items, func(it Item) bool { return it.is(types.JSONObject) && slices.ContainsFunc(it.Items, isUnknownID) }) {
		return nil, errUnknownID()
	}
	return items, err
}

// Exists reports whether the path yields anything.
func (r *Run) Exists() (bool, error) { return r.exists(r.path.Root) }

var errFound = errors.New("an item was found")

// exists stops at the first item only in lax mode, as strict mode must see every error.
func (r *Run) exists(n *types.PathNode) (found bool, err error) {
	if n.Kind == types.PathSign && n.Next == nil && !r.path.Strict { // Postgres then passes over what is no number
		items, err := r.collect(n.Args[0], true)
		return slices.ContainsFunc(items, func(it Item) bool { return it.is(types.JSONNumber) }), err
	}
	err = r.step(n, r.root, func(Item) error {
		if found = true; !r.path.Strict {
			return errFound
		}
		return nil
	})
	if errors.Is(err, errFound) {
		err = nil
	}
	return found, err
}

// collect evaluates an expression. In lax mode, unwrap puts the elements of arrays in their place.
func (r *Run) collect(n *types.PathNode, unwrap bool) (items []Item, err error) {
	keep := func(it Item) error {
		if items = append(items, it); len(items) > maxItems {
			return pgerr.New(pgerr.ProgramLimitExceeded, "a jsonpath can yield %d items", maxItems)
		}
		return nil
	}
	err = r.step(n, r.root, func(it Item) error {
		if unwrap {
			return r.unwrapped(it, keep)
		}
		return keep(it)
	})
	return items, err
}

// sink takes the items of a sequence.
type sink func(Item) error

func children(it Item, yield sink) error {
	for i := range it.Items {
		if err := yield(Item{JSONNode: &it.Items[i]}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) unwrapped(it Item, yield sink) error {
	if it.Kind == types.JSONArray && !r.path.Strict {
		return children(it, yield)
	}
	return yield(it)
}

// tick notices, now and then, that the statement has been stopped.
func (r *Run) tick() error {
	if r.steps++; r.steps%256 == 0 {
		return context.Cause(r.ctx)
	}
	return nil
}

// step applies a node, and then those after it, to an item.
func (r *Run) step(n *types.PathNode, it Item, yield sink) error {
	if err := r.tick(); err != nil {
		return err
	}
	if n == nil {
		if isUnknownID(*it.JSONNode) {
			return errUnknownID()
		}
		return yield(it)
	}
	next := func(it Item) error { return r.step(n.Next, it, yield) }
	switch n.Kind {
	case types.PathLiteral:
		return next(Item{JSONNode: &n.Value})
	case types.PathVariable:
		if value, found := member(&r.variables, n.Name); found {
			return next(value)
		}
		return pgerr.New(pgerr.UndefinedObject, `could not find jsonpath variable "%s"`, n.Name)
	case types.PathSymbol:
		return next(r.symbol(n.Name))
	case types.PathKey, types.PathMembers:
		return r.unwrapped(it, func(it Item) error { return r.members(n, it, next) })
	case types.PathElements, types.PathSubscripts:
		return r.elements(n, it, next)
	case types.PathDescendants:
		defer func(before bool) { r.lenient = before }(r.lenient)
		r.lenient = true
		return descend(it, 0, n.Levels, next)
	case types.PathFilter:
		return r.unwrapped(it, func(it Item) error { return r.filter(n.Args[0], it, next) })
	case types.PathMethod:
		return r.method(n, it, next)
	case types.PathSign:
		return r.sign(n, next)
	case types.PathArithmetic:
		return r.arithmetic(n, next)
	}
	result, err := r.test(n)
	if err != nil {
		return err
	}
	return next(result.item())
}

func (r *Run) symbol(name string) Item {
	switch name {
	case "@":
		return r.current
	case "last":
		return integer(r.last)
	}
	return r.root
}

// misfit is the outcome for an item of the wrong structure.
func (r *Run) misfit(code pgerr.Code, format string, args ...any) error {
	if r.lenient {
		return nil
	}
	return pgerr.New(code, format, args...)
}

func member(object *types.JSONNode, key string) (Item, bool) {
	for i := range object.Items {
		if object.Items[i].Key == key {
			return Item{JSONNode: &object.Items[i]}, true
		}
	}
	return Item{}, false
}

func (r *Run) members(n *types.PathNode, it Item, next sink) error {
	switch isObject := it.Kind == types.JSONObject; {
	case n.Kind == types.PathMembers && isObject:
		return children(it, next)
	case n.Kind == types.PathMembers:
		return r.misfit(pgerr.JSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
	case !isObject:
		return r.misfit(pgerr.JSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
	}
	if value, found := member(it.JSONNode, n.Name); found {
		return next(value)
	}
	return r.misfit(pgerr.JSONMemberNotFound, `JSON object does not contain key "%s"`, n.Name)
}

// elements takes any other item for an array of one, in lax mode.
func (r *Run) elements(n *types.PathNode, it Item, next sink) error {
	size, element := len(it.Items), func(i int) Item { return Item{JSONNode: &it.Items[i]} }
	switch {
	case it.Kind != types.JSONArray && r.path.Strict:
		return r.misfit(pgerr.JSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	case it.Kind != types.JSONArray && n.Kind == types.PathElements:
		return next(it)
	case n.Kind == types.PathElements:
		return children(it, next)
	case it.Kind != types.JSONArray:
		size, element = 1, func(int) Item { return it }
	}
	defer func(before int) { r.last = before }(r.last)
	r.last = size - 1
	for bounds := range slices.Chunk(n.Args, 2) {
		from, err := r.subscript(bounds[0])
		to := from
		if err == nil && bounds[1] != nil {
			to, err = r.subscript(bounds[1])
		}
		if err == nil && (from < 0 || from > to || to >= size) {
			err = r.misfit(pgerr.InvalidJSONSubscript, "jsonpath array subscript is out of bounds")
		}
		for i := max(from, 0); i <= min(to, size-1) && err == nil; i++ {
			err = next(element(i))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) subscript(n *types.PathNode) (int, error) {
	items, err := r.collect(n, false)
	if err != nil {
		return 0, err
	}
	if len(items) != 1 || !items[0].is(types.JSONNumber) {
		return 0, pgerr.New(pgerr.InvalidJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	whole, _, _ := strings.Cut(items[0].Text, ".")
	index, err := strconv.ParseInt(whole, 10, 32)
	if err != nil {
		return 0, pgerr.New(pgerr.InvalidJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(index), nil
}

// descend yields the items between two levels. The last level alone means the leaves.
func descend(it Item, level int, levels [2]int, next sink) error {
	isLeaf := it.Kind < types.JSONArray && level > 0
	if level >= levels[0] && (level <= levels[1] || level == 0) || isLeaf && levels == [2]int{types.LastLevel, types.LastLevel} {
		if err := next(it); err != nil {
			return err
		}
	}
	if level >= levels[1] {
		return nil
	}
	return children(it, func(child Item) error { return descend(child, level+1, levels, next) })
}
