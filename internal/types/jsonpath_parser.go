package types

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// maxPathLength bounds a jsonpath, and so the recursion of those who walk one.
const maxPathLength = 64 << 10

// pathParser keeps the first error, and from then on sees the end of the input.
type pathParser struct {
	tokens              []pathToken
	err                 error
	filters, subscripts int // those that are open
}

// ParsePath reads a jsonpath.
func ParsePath(text string) (*Path, error) {
	if len(text) > maxPathLength {
		return nil, errPathLength()
	}
	tokens, err := pathTokens(text)
	if err != nil {
		return nil, err
	}
	p := &pathParser{tokens: tokens}
	if p.peek().kind == pathEnd {
		return nil, errSyntax(JSONPath, text)
	}
	path := &Path{Strict: !p.accept("lax") && p.accept("strict")}
	path.Root = p.operation(0)
	p.require(p.peek().kind == pathEnd)
	return path, p.err
}

func errPathLength() error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "a jsonpath can be %d bytes long", maxPathLength)
}

func normalPath(text string) (string, error) {
	path, err := ParsePath(text)
	if err != nil {
		return "", err
	}
	if text = path.String(); len(text) > maxPathLength {
		return "", errPathLength()
	}
	return text, nil
}

func (p *pathParser) peek() pathToken { return p.tokens[0] }

func (p *pathParser) next() pathToken {
	token := p.peek()
	if token.kind != pathEnd {
		p.tokens = p.tokens[1:]
	}
	return token
}

func (p *pathParser) fail(err error) {
	if p.err == nil {
		p.err, p.tokens = err, []pathToken{{}}
	}
}

func (p *pathParser) require(holds bool) {
	switch {
	case holds:
	case p.peek().kind == pathEnd:
		p.fail(errPath("syntax error at end"))
	default:
		p.fail(errPath(`syntax error at or near "` + p.peek().text + `"`))
	}
}

// accept takes a mark, or a keyword in any case.
func (p *pathParser) accept(text string) bool {
	token := p.peek()
	found := (token.kind == pathMark || token.kind == pathWord) && strings.EqualFold(token.text, text)
	if found {
		p.next()
	}
	return found
}

func (p *pathParser) expect(text string) { p.require(p.accept(text)) }

func (p *pathParser) take(kind pathTokenKind) string {
	p.require(p.peek().kind == kind)
	return p.next().text
}

// node checks that the arguments are predicates or values, as the kind needs.
func (p *pathParser) node(kind PathKind, name string, args ...*PathNode) *PathNode {
	takesPredicates := kind == PathLogic || kind == PathNot || kind == PathIsUnknown || kind == PathFilter
	for _, arg := range args {
		p.require(arg == nil || arg.isPredicate() == takesPredicates)
	}
	return &PathNode{Kind: kind, Name: name, Args: args}
}

func pathLiteral(kind JSONKind, text string) *PathNode {
	return &PathNode{Kind: PathLiteral, Value: JSONNode{Kind: kind, Text: text}}
}

// operation reads operators that bind more tightly than floor.
func (p *pathParser) operation(floor int) *PathNode {
	left := p.signed()
	for {
		token := p.peek()
		switch priority := pathPriorities[token.text]; {
		case token.kind == pathMark && priority > floor:
			kind := PathComparison
			if priority < comparisonPriority {
				kind = PathLogic
			} else if priority > comparisonPriority {
				kind = PathArithmetic
			}
			left = p.node(kind, p.next().text, left, p.operation(priority))
		case floor < comparisonPriority && p.accept("starts"):
			p.expect("with")
			p.require(p.peek().kind == pathString || p.peek().kind == pathVariable)
			left = p.node(PathComparison, "starts with", left, p.primary())
		case floor < comparisonPriority && p.accept("like_regex"):
			left = p.likeRegex(left)
		default:
			return left
		}
	}
}

func (p *pathParser) likeRegex(subject *PathNode) *PathNode {
	n := p.node(PathRegexp, "", subject)
	n.Value = JSONNode{Kind: JSONString, Text: p.take(pathString)}
	if !p.accept("flag") {
		return n
	}
	const known = "ismxq"
	flags := p.take(pathString)
	for _, flag := range known {
		if strings.ContainsRune(flags, flag) {
			n.Name += string(flag)
		}
	}
	if strings.Trim(flags, known) != "" {
		p.fail(pgerr.New(pgerr.SyntaxError, "invalid input syntax for type jsonpath").WithDetail("The flags of like_regex are i, s, m and q."))
	} else if strings.HasSuffix(n.Name, "x") {
		p.fail(pgerr.Unsupported("the flag x of like_regex"))
	}
	return n
}

func (p *pathParser) signed() *PathNode {
	sign := p.peek().text
	switch {
	case p.accept("+"), p.accept("-"):
		operand := p.signed()
		if !operand.isNumber() || operand.Next != nil {
			return p.node(PathSign, sign, operand)
		}
		if sign == "-" {
			operand.Value.Text = NegateJSONNumber(operand.Value.Text)
		}
		return operand
	case p.accept("!"):
		if p.accept("exists") {
			return p.node(PathNot, "", p.node(PathExists, "", p.enclosed()))
		}
		return p.node(PathNot, "", p.enclosed())
	case p.accept("exists"):
		return p.node(PathExists, "", p.enclosed())
	case p.peek() != pathToken{pathMark, "("}:
		return p.accessors(p.primary())
	}
	inner := p.enclosed()
	if p.accept("is") {
		p.expect("unknown")
		return p.node(PathIsUnknown, "", inner)
	}
	return p.accessors(inner)
}

func (p *pathParser) enclosed() *PathNode {
	if p.expect("("); p.err != nil {
		return &PathNode{}
	}
	inner := p.operation(0)
	p.expect(")")
	return inner
}

func (p *pathParser) primary() *PathNode {
	switch token := p.peek(); {
	case token.kind == pathString:
		return pathLiteral(JSONString, p.next().text)
	case token.kind == pathInteger, token.kind == pathFraction:
		return pathLiteral(JSONNumber, p.next().text)
	case token.kind == pathVariable:
		return p.node(PathVariable, p.next().text)
	case token == pathToken{pathWord, "true"}, token == pathToken{pathWord, "false"}:
		return pathLiteral(JSONBool, p.next().text)
	case token == pathToken{pathWord, "null"}:
		p.next()
		return pathLiteral(JSONNull, "")
	case p.accept("@"):
		if p.filters == 0 {
			p.fail(pgerr.New(pgerr.SyntaxError, "@ is not allowed in root expressions"))
		}
		return p.node(PathSymbol, "@")
	case p.accept("last"):
		if p.subscripts == 0 {
			p.fail(pgerr.New(pgerr.SyntaxError, "LAST is allowed only in array subscripts"))
		}
		return p.node(PathSymbol, "last")
	}
	p.expect("$")
	return p.node(PathSymbol, "$")
}

func (p *pathParser) accessors(first *PathNode) *PathNode {
	for last := first; ; last = last.Next {
		switch {
		case last.Next != nil:
		case p.accept("."):
			last.Next = p.member()
		case p.accept("["):
			last.Next = p.elements()
			p.expect("]")
		case p.accept("?"):
			p.filters++
			last.Next = p.node(PathFilter, "", p.enclosed())
			p.filters--
		default:
			return first
		}
	}
}

func (p *pathParser) elements() *PathNode {
	if p.accept("*") {
		return p.node(PathElements, "")
	}
	p.subscripts++
	var bounds []*PathNode
	for more := true; more; more = p.accept(",") {
		if bounds = append(bounds, p.operation(0), nil); p.accept("to") {
			bounds[len(bounds)-1] = p.operation(0)
		}
	}
	p.subscripts--
	return p.node(PathSubscripts, "", bounds...)
}

var (
	plainPathMethods = strings.Fields("abs size type floor ceiling double keyvalue bigint boolean date integer number string")
	clockPathMethods = strings.Fields("time time_tz timestamp timestamp_tz")
)

// member reads what follows a dot.
func (p *pathParser) member() *PathNode {
	switch {
	case p.accept("*"):
		return p.node(PathMembers, "")
	case p.accept("**"):
		return &PathNode{Kind: PathDescendants, Levels: p.levels()}
	case p.peek().kind == pathString:
		return p.node(PathKey, p.next().text)
	}
	name := p.take(pathWord)
	if !p.accept("(") {
		return p.node(PathKey, name)
	}
	method := p.node(PathMethod, strings.ToLower(name))
	switch kind := p.peek().kind; {
	case method.Name == "datetime":
		if kind == pathString {
			method.Args = append(method.Args, p.primary())
		}
	case slices.Contains(clockPathMethods, method.Name):
		if kind == pathInteger {
			method.Args = append(method.Args, p.primary())
		}
	case method.Name == "decimal":
		for more := p.peek().text != ")"; more; more = len(method.Args) < 2 && p.accept(",") {
			arg := p.signed()
			p.require(arg.isNumber() && arg.Next == nil && !strings.Contains(arg.Value.Text, "."))
			method.Args = append(method.Args, arg)
		}
	default:
		p.require(slices.Contains(plainPathMethods, method.Name))
	}
	p.expect(")")
	return method
}

func (p *pathParser) levels() [2]int {
	if !p.accept("{") {
		return [2]int{0, LastLevel}
	}
	level := func() int {
		if p.accept("last") {
			return LastLevel
		}
		n, err := strconv.ParseInt(p.take(pathInteger), 10, 32)
		if err != nil {
			p.fail(pgerr.New(pgerr.NumericValueOutOfRange, "a level of .** is out of range for type integer"))
		}
		return int(n)
	}
	first := level()
	levels := [2]int{first, first}
	if p.accept("to") {
		levels[1] = level()
	}
	p.expect("}")
	return levels
}
