package types

import (
	"math"
	"strconv"
	"strings"
)

// Path is a parsed jsonpath.
type Path struct {
	Strict bool
	Root   *PathNode
}

// PathKind is what a PathNode does.
type PathKind uint8

// The kinds of node. Those from PathLogic on are predicates.
const (
	PathLiteral     PathKind = iota // Value
	PathVariable                    // Name
	PathSymbol                      // Name is $, @ or last
	PathKey                         // Name
	PathMembers                     // .*
	PathElements                    // [*]
	PathSubscripts                  // Args are pairs of bounds, of which the second may be nil
	PathDescendants                 // .**, between Levels
	PathFilter                      // Args is the predicate
	PathMethod                      // Name, with literals in Args
	PathSign                        // Name is + or -
	PathArithmetic                  // Name is the operator
	PathLogic                       // Name is && or ||
	PathComparison                  // Name is the operator, or "starts with"
	PathRegexp                      // Name is the flags, and Value the pattern
	PathNot
	PathIsUnknown
	PathExists
)

// LastLevel is the level that .** calls last.
const LastLevel = math.MaxInt32

// PathNode is an operation. Next is applied to each item that it yields.
type PathNode struct {
	Kind   PathKind
	Name   string
	Value  JSONNode
	Levels [2]int
	Args   []*PathNode
	Next   *PathNode
}

func (n *PathNode) isPredicate() bool { return n.Kind >= PathLogic && n.Next == nil }

func (n *PathNode) isNumber() bool { return n.Kind == PathLiteral && n.Value.Kind == JSONNumber }

// pathPriorities says how tightly the infix operators bind.
var pathPriorities = map[string]int{
	"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 3, "<=": 3, ">": 3, ">=": 3, "starts with": 3, "+": 4, "-": 4, "*": 5, "/": 5, "%": 5,
}

const (
	comparisonPriority = 3
	signPriority       = 6
	operandPriority    = 7
)

func (n *PathNode) priority() int {
	switch n.Kind {
	case PathArithmetic, PathLogic, PathComparison:
		return pathPriorities[n.Name]
	case PathSign:
		return signPriority
	}
	return operandPriority
}

// String gives the normal form, which reads back as the same path.
// So unlike Postgres's it never drops the parentheses around an operation that an accessor follows.
func (p *Path) String() string {
	var text []byte
	if p.Strict {
		text = []byte("strict ")
	}
	return string(p.Root.append(text, true))
}

// append prints the node and those after it. enclosed asks for parentheses around an operator.
func (n *PathNode) append(dst []byte, enclosed bool) []byte {
	enclosed = enclosed && (n.priority() < operandPriority || n.Kind == PathRegexp)
	if enclosed || n.Next != nil && (n.Kind >= PathSign || n.isNumber()) {
		dst = append(n.appendAlone(append(dst, '(')), ')')
	} else {
		dst = n.appendAlone(dst)
	}
	for step := n.Next; step != nil; step = step.Next {
		dst = step.appendAlone(dst)
	}
	return dst
}

func (n *PathNode) appendAlone(dst []byte) []byte {
	operand := func(dst []byte, i int) []byte { return n.Args[i].append(dst, n.Args[i].priority() <= n.priority()) }
	between := func(before, after string) []byte {
		return append(n.Args[0].append(append(dst, before...), false), after...)
	}
	switch n.Kind {
	case PathLiteral:
		return n.Value.AppendJSONB(dst)
	case PathVariable:
		return AppendJSONString(append(dst, '$'), n.Name)
	case PathSymbol:
		return append(dst, n.Name...)
	case PathKey:
		return AppendJSONString(append(dst, '.'), n.Name)
	case PathMembers:
		return append(dst, ".*"...)
	case PathElements:
		return append(dst, "[*]"...)
	case PathSubscripts:
		return append(n.appendArgs(append(dst, '['), ",", " to "), ']')
	case PathDescendants:
		return append(dst, ".**"+levelsText(n.Levels)...)
	case PathMethod:
		return append(n.appendArgs(append(dst, "."+n.Name+"("...), ",", ","), ')')
	case PathFilter:
		return between("?(", ")")
	case PathNot:
		return between("!(", ")")
	case PathIsUnknown:
		return between("(", ") is unknown")
	case PathExists:
		return between("exists (", ")")
	case PathSign:
		return operand(append(dst, n.Name...), 0)
	case PathRegexp:
		if dst = n.Value.AppendJSONB(append(operand(dst, 0), " like_regex "...)); n.Name != "" {
			dst = append(dst, ` flag "`+n.Name+`"`...)
		}
		return dst
	}
	return operand(append(operand(dst, 0), " "+n.Name+" "...), 1)
}

// appendArgs puts the two separators in turn before the arguments after the first.
func (n *PathNode) appendArgs(dst []byte, separators ...string) []byte {
	for i, arg := range n.Args {
		if arg == nil {
			continue
		}
		if i > 0 {
			dst = append(dst, separators[i%2]...)
		}
		dst = arg.append(dst, false)
	}
	return dst
}

func levelsText(levels [2]int) string {
	text := strconv.Itoa(levels[0])
	switch {
	case levels == [2]int{0, LastLevel}:
		return ""
	case levels[0] != levels[1]:
		text += " to " + strconv.Itoa(levels[1])
	}
	return "{" + strings.ReplaceAll(text, strconv.Itoa(LastLevel), "last") + "}"
}
