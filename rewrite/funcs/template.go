package funcs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// SQL up to these lengths is repeated, which is faster than a lambda. With a
// bound, each call adds a constant to the size of the SQL, however calls nest.
const (
	maxRepeatedArg       = 512
	maxRepeatedAggregate = 4096
)

type pieceKind uint8

const (
	plainPiece pieceKind = iota
	argPiece
	restPiece
	argTypePiece
	keyPiece
	resultPiece
	namePiece
	zonePiece
	goCallPiece    // text is the function, detail the name of its type
	aggregatePiece // text is the aggregate, or "" for the call's own name
)

// piece is a part of a template.
type piece struct {
	kind         pieceKind
	text, detail string
	arg          int
	closed       bool    // a Go call has no arguments
	inner        []piece // an aggregate's arguments
}

var (
	token = regexp.MustCompile(`'[^']*'|(\$name|\w+)\[\[(.*?\]*)\]\]|\$raise\((\w{5}),|@(\w+)(?::([\w\[\]]+))?\((\))?` +
		`|\$(type|key)?(\d+)(\.\.\.)?|\$(name|zone|result)`)
	words = map[string]pieceKind{
		"": argPiece, "...": restPiece, "type": argTypePiece, "key": keyPiece,
		"name": namePiece, "zone": zonePiece, "result": resultPiece,
	}
	templates = must(lru.New[string, []piece](2048))
)

func parseTemplate(template string) []piece {
	if pieces, found := templates.Peek(template); found {
		return pieces
	}
	var pieces []piece
	done := 0
	for _, at := range token.FindAllStringSubmatchIndex(template, -1) {
		if template[at[0]] == '\'' {
			continue
		}
		pieces = append(pieces, piece{text: template[done:at[0]]}, parseToken(func(group int) string {
			return template[max(at[2*group], 0):max(at[2*group+1], 0)]
		}))
		done = at[1]
	}
	pieces = append(pieces, piece{text: template[done:]})
	// A renderer's template may hold a user's constant of any size.
	if len(template) <= maxRepeatedAggregate {
		templates.Add(template, pieces)
	}
	return pieces
}

func parseToken(group func(int) string) piece {
	const aggregate, aggregated, code, goName, goType, closed, aspect, position, rest, word = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
	switch {
	case group(aggregate) != "":
		name := strings.TrimPrefix(group(aggregate), "$name")
		return piece{kind: aggregatePiece, text: name, inner: parseTemplate(group(aggregated))}
	case group(code) != "":
		return piece{text: strings.TrimSuffix(ducksql.Raise(pgerr.Code(group(code)), ""), ")")}
	case group(goName) != "":
		return piece{kind: goCallPiece, text: group(goName), detail: group(goType), closed: group(closed) != ""}
	case group(word) != "":
		return piece{kind: words[group(word)]}
	}
	return piece{kind: words[group(aspect)+group(rest)], arg: must(strconv.Atoi(group(position))) - 1}
}

// expansion is one template being filled in.
type expansion struct {
	m    *Match
	call *Call
	// args has the SQL that stands for each argument.
	args []string
	// collected says that aggregates run over the list named bound.
	collected bool
	out       strings.Builder
	err       error
}

// expand fills in a template. A renderer may pass a call with arguments of its own choice.
func (m *Match) expand(call *Call, template string) (string, error) {
	pieces := parseTemplate(template)
	e := &expansion{m: m, call: call, args: make([]string, len(call.Args))}
	for i, arg := range call.Args {
		e.args[i] = arg.SQL
	}
	if !mustBind(call, pieces) {
		e.write(pieces)
		return e.out.String(), e.err
	}

	e.collected = m.Func.Kind == Aggregate
	holder := "bound"
	if e.collected {
		if len(call.Args) > 1 {
			return "", pgerr.Unsupported("%s with DISTINCT, or with volatile or very long arguments,", m.Func.Name)
		}
		holder = "item"
	}
	var fields []string
	for i, arg := range call.Args {
		if !arg.Const || !arg.Cheap || e.collected {
			field := "a" + strconv.Itoa(i)
			fields = append(fields, field+" := "+arg.SQL)
			e.args[i] = "struct_extract(" + holder + ", '" + field + "')"
		}
	}
	value := "struct_pack(" + strings.Join(fields, ", ") + ")"
	if e.collected {
		collecting := *call
		if call.Distinct {
			collecting.OrderBy = "" // DuckDB would want it among the arguments
		}
		value = "coalesce(" + collecting.aggregate("list", value) + ", [])"
	}
	e.write(pieces)
	return "list_transform([" + value + "], lambda bound: " + e.out.String() + ")[1]", e.err
}

// mustBind reports that the template repeats something which must be evaluated once, or is costly.
func mustBind(call *Call, pieces []piece) bool {
	uses := make([]int, len(call.Args))
	limit := maxRepeatedArg
	aggregates := countUses(pieces, uses)
	if aggregates > 0 {
		limit = maxRepeatedAggregate
	}
	if aggregates > 1 && (call.Volatile || len(call.OrderBy)+len(call.Filter)+len(call.Over) > limit) {
		return true
	}
	if aggregates > 1 && call.Distinct && slices.ContainsFunc(pieces, piece.aggregatesExpression) {
		return true
	}
	for i, arg := range call.Args {
		costly := len(arg.SQL) > limit || aggregates == 0 && strings.Contains(arg.SQL, "SELECT ")
		if uses[i] > 1 && (!arg.Const || !arg.Cheap) && (arg.Volatile || costly) {
			return true
		}
	}
	return false
}

// aggregatesExpression reports an aggregate of more than bare arguments, which DISTINCT would apply to.
func (p piece) aggregatesExpression() bool {
	return slices.ContainsFunc(p.inner, func(inner piece) bool { return strings.Trim(inner.text, ", ") != "" })
}

func countUses(pieces []piece, uses []int) (aggregates int) {
	for _, p := range pieces {
		switch p.kind {
		case argPiece, keyPiece:
			uses[p.arg]++
		case restPiece:
			for i := p.arg; i < len(uses); i++ {
				uses[i]++
			}
		case aggregatePiece:
			aggregates += 1 + countUses(p.inner, uses)
		}
	}
	return aggregates
}

func (e *expansion) write(pieces []piece) {
	for _, p := range pieces {
		e.out.WriteString(e.text(p))
	}
}

func (e *expansion) text(p piece) string {
	switch p.kind {
	case argPiece:
		return e.args[p.arg]
	case restPiece:
		return strings.Join(e.args[min(p.arg, len(e.args)):], ", ")
	case argTypePiece:
		return ducksql.Type(e.call.Args[p.arg].Type)
	case keyPiece:
		key, err := SortKey(e.args[p.arg], e.call.Args[p.arg].Type, e.call.Env)
		e.err = cmp.Or(e.err, err)
		return key
	case resultPiece:
		return ducksql.Type(e.call.Result)
	case namePiece:
		return e.m.Func.Name
	case zonePiece:
		return ducksql.String(e.call.Env.Style.Zone.String())
	case goCallPiece:
		return e.goCall(p)
	case aggregatePiece:
		return e.aggregate(p)
	}
	return p.text
}

func (e *expansion) goCall(p piece) string {
	result := e.call.Result
	if p.detail != "" {
		result = types.Of(typeNamed(p.detail))
	} else if e.m.Func.Kind == SetReturning {
		result = result.Array()
	}
	impl, found := impls[p.text]
	if !found {
		e.err = fmt.Errorf("no Go function is registered as %q", p.text)
	}
	site := &Site{Name: e.m.Func.Name, Result: result, impl: p.text, spread: e.m.spreads()}
	for _, arg := range e.call.Args {
		site.Args = append(site.Args, arg.Type)
	}
	// DuckDB takes a Go function to be one that cannot fail. Unless it is volatile, it is run on whole
	// dictionaries, values of filtered rows included, and ahead of the conditions that guard it.
	perRow := e.m.Func.Kind == Scalar || e.m.Func.Kind == SetReturning
	guarded := perRow && !impl.Total && slices.ContainsFunc(e.call.Args, Arg.varies)
	opening := site.open(e.m.Func.Volatile || impl.Volatile || guarded)
	if p.closed {
		return opening + ")"
	}
	return opening + ", "
}

func (e *expansion) aggregate(p piece) string {
	var args strings.Builder
	for _, inner := range p.inner {
		args.WriteString(e.text(inner))
	}
	name := cmp.Or(p.text, e.m.Func.Name)
	if e.collected {
		return "list_aggregate(list_transform(bound, lambda item: " + args.String() + "), '" + name + "')"
	}
	// Postgres finds distinct values by sorting, and queries rely on that order.
	call := *e.call
	switch bare := call.Distinct && !p.aggregatesExpression(); {
	case bare && name == "list":
		call.OrderBy = ""
		sorted, err := sortList(call.aggregate(name, args.String()), call.Args[0].Type, call.Env, call.Descending, call.NullsFirst)
		e.err = cmp.Or(e.err, err)
		return sorted
	case bare && name == "string_agg" && call.OrderBy == "":
		call.OrderBy = e.args[0]
	}
	return call.aggregate(name, args.String())
}

// aggregate spells an aggregate or window function with the call's clauses.
func (c *Call) aggregate(name, args string) string {
	if c.Distinct {
		args = "DISTINCT " + args
	}
	if c.OrderBy != "" {
		args += " ORDER BY " + c.OrderBy
	}
	sql := name + "(" + args + ")"
	if c.Filter != "" {
		sql += " FILTER (WHERE " + c.Filter + ")"
	}
	if c.Over != "" {
		sql += " OVER " + c.Over
	}
	return sql
}
