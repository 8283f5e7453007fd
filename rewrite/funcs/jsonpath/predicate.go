package jsonpath

import (
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/pattern"
)

// truth is ordered so that && takes the lesser and || the greater.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

func (t truth) item() Item {
	if t == unknown {
		return scalar(types.JSONNull, "")
	}
	return scalar(types.JSONBool, strconv.FormatBool(t == yes))
}

// undecided makes unknown of an error in the data.
func undecided(err error) (truth, error) {
	if IsDataError(err) {
		return unknown, nil
	}
	return unknown, err
}

func (r *Run) filter(predicate *types.PathNode, it Item, next sink) error {
	before := r.current
	r.current = it
	result, err := r.test(predicate)
	if r.current = before; err != nil || result != yes {
		return err
	}
	return next(it)
}

func (r *Run) test(n *types.PathNode) (truth, error) {
	switch n.Kind {
	case types.PathExists:
		found, err := r.exists(n.Args[0])
		if err != nil {
			return undecided(err)
		}
		return truthOf(found), nil
	case types.PathComparison, types.PathRegexp:
		return r.anyPair(n)
	}
	first, err := r.test(n.Args[0])
	switch {
	case n.Kind == types.PathNot:
		return yes - first, err
	case n.Kind == types.PathIsUnknown:
		return truthOf(first == unknown), err
	case err != nil || first == truthOf(n.Name == "||"):
		return first, err
	}
	second, err := r.test(n.Args[1])
	if n.Name == "||" {
		return max(first, second), err
	}
	return min(first, second), err
}

// anyPair tests each item on the left with each on the right. An unknown outweighs a true only in strict mode.
func (r *Run) anyPair(n *types.PathNode) (truth, error) {
	lefts, err := r.collect(n.Args[0], true)
	rights := []Item{{JSONNode: &n.Value}}
	if err == nil && n.Kind == types.PathComparison {
		rights, err = r.collect(n.Args[1], n.Name != "starts with")
	}
	if err != nil {
		return undecided(err)
	}
	result := no
	for _, left := range lefts {
		for _, right := range rights {
			outcome, err := r.pair(n, left, right)
			if err != nil || outcome == unknown && r.path.Strict || outcome == yes && !r.path.Strict {
				return outcome, err
			}
			result = max(result, outcome)
		}
	}
	return result, nil
}

func (r *Run) pair(n *types.PathNode, a, b Item) (truth, error) {
	switch err := r.tick(); {
	case err != nil:
		return unknown, err
	case n.Kind == types.PathComparison && n.Name != "starts with":
		return r.compare(n.Name, a, b)
	case !a.is(types.JSONString) || !b.is(types.JSONString):
		return unknown, nil
	case n.Kind == types.PathComparison:
		return truthOf(strings.HasPrefix(a.Text, b.Text)), nil
	}
	re, err := pattern.Compile(b.Text, regexpFlags(n.Name))
	if err != nil {
		return unknown, err
	}
	matches, err := re.Matches(a.Text)
	return truthOf(matches), err
}

// regexpFlags turns the flags of like_regex into those of the regexp_* functions.
func regexpFlags(flags string) string {
	newlines := strings.Trim(flags, "ixq")
	return map[string]string{"": "p", "s": "s", "m": "n", "sm": "w"}[newlines] + strings.NewReplacer("s", "", "m", "", "x", "").Replace(flags)
}

func (r *Run) compare(operator string, a, b Item) (truth, error) {
	var order int
	switch {
	case (a.Kind == types.JSONNull) != (b.Kind == types.JSONNull):
		return truthOf(operator == "!="), nil
	case a.Kind != b.Kind || a.IsMoment() != b.IsMoment() || a.Kind >= types.JSONArray:
		return unknown, nil
	case a.IsMoment():
		if a.moment.hasDate() != b.moment.hasDate() {
			return unknown, nil
		}
		var err error
		if order, err = a.moment.compare(b.moment, r.zone); err != nil {
			return unknown, err
		}
	case a.Kind == types.JSONNumber:
		order = numberOf(a.Text).Cmp(numberOf(b.Text).Rat)
	default: // "false" is less than "true"
		order = strings.Compare(a.Text, b.Text)
	}
	if operator == "!=" {
		return truthOf(order != 0), nil
	}
	return truthOf(strings.Contains(operator, [...]string{"<", "=", ">"}[order+1])), nil
}
