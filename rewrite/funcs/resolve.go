package funcs

import (
	"encoding/binary"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

const maxArgs = 100

// Match is the signature chosen for a call. It is shared, and must not be changed.
type Match struct {
	Func *Func
	// Args has the type to convert each given argument to, with polymorphism resolved. For "any" it
	// is the argument's own type, or text for an unknown literal.
	Args   []types.OID
	Result types.OID

	// positions has the parameter that each given argument is for.
	positions []int
	// spelledVariadic says that the last argument is the array of all the variadic ones.
	spelledVariadic bool
}

// Resolve chooses a function by Postgres's rules, among all of Postgres's signatures. Errors are 42883, 42725,
// 42804, or 0A000 where the chosen one has no DuckDB form. variadic says that the call spells VARIADIC.
func Resolve(name string, args []types.OID, variadic bool) (*Match, error) {
	return ResolveNamed(name, args, nil, variadic)
}

// ResolveNamed is Resolve for a call whose last arguments have the given names.
func ResolveNamed(name string, args []types.OID, names []string, variadic bool) (*Match, error) {
	if len(args) > maxArgs {
		return nil, pgerr.New(pgerr.TooManyArguments, "cannot pass more than %d arguments to a function", maxArgs)
	}
	return request{name: name, args: args, names: names, variadic: variadic}.resolve()
}

// ResolveOperator is Resolve for an operator with one or two operands.
func ResolveOperator(name string, args []types.OID) (*Match, error) {
	return request{name: name, args: args, operator: true}.resolve()
}

// request is a call as it was written.
type request struct {
	name               string
	args               []types.OID
	names              []string
	operator, variadic bool
}

type requestKey struct {
	name, args, names  string
	operator, variadic bool
}

var matches = must(lru.New[requestKey, *Match](4096))

func (r request) resolve() (*Match, error) {
	args := make([]byte, 0, 32)
	for _, oid := range r.args {
		args = binary.LittleEndian.AppendUint32(args, uint32(oid))
	}
	key := requestKey{r.name, string(args), strings.Join(r.names, "\x00"), r.operator, r.variadic}
	// Peek takes only a read lock. The few entries in use are cheap to make again if they age out.
	if m, found := matches.Peek(key); found {
		return m, nil
	}
	m, err := r.choose()
	if err != nil {
		return nil, err
	}
	if m.Func.form == nil {
		return nil, pgerr.Unsupported("%s %s", r.noun(), m.Func)
	}
	matches.Add(key, m)
	return m, nil
}

func (r request) choose() (*Match, error) {
	candidates := r.candidates()
	best := r.exact(candidates)
	if len(best) == 0 {
		if m := r.asCast(); m != nil {
			return m, nil
		}
		best = bestCandidates(r.args, candidates)
	}
	switch len(best) {
	case 0:
		return nil, r.undefined()
	case 1:
		return r.match(best[0])
	}
	return nil, pgerr.New(pgerr.AmbiguousFunction, "%s", r.describe("is not unique")).
		WithHint("Could not choose a best candidate %s. You might need to add explicit type casts.", r.noun())
}

// candidate is a signature laid out for the arguments of one call.
type candidate struct {
	f         *Func
	params    []types.OID
	positions []int
	expanded  bool
}

func (r request) candidates() []candidate {
	var all []candidate
	for _, f := range builtins().byName[r.name] {
		if c, fits := r.layOut(f); fits && f.Operator == r.operator {
			all = append(all, c)
		}
	}
	// An expanded variadic yields to a plain function with the same parameters.
	return filter(all, func(c candidate) bool {
		return !c.expanded || !slices.ContainsFunc(all, func(other candidate) bool {
			return !other.expanded && slices.Equal(other.params, c.params)
		})
	})
}

func (r request) layOut(f *Func) (candidate, bool) {
	last := len(f.Params) - 1
	c := candidate{f: f, expanded: f.Variadic && !r.variadic && len(r.args) > last}
	if len(r.args) > len(f.Params) && !c.expanded || c.expanded && len(r.names) > 0 {
		return c, false
	}
	for i := range r.args {
		position := min(i, last)
		if named := i - (len(r.args) - len(r.names)); named >= 0 {
			position = slices.Index(f.ParamNames, r.names[named])
			if position < 0 || slices.Contains(c.positions, position) {
				return c, false
			}
		}
		param := f.Params[position]
		if c.expanded && position == last {
			param = scalarOf(param)
		}
		c.positions, c.params = append(c.positions, position), append(c.params, param)
	}
	for required := range len(f.Params) - len(f.Defaults) {
		if !slices.Contains(c.positions, required) {
			return c, false
		}
	}
	return c, true
}

// exact finds the candidates that need no conversion. An unknown operand is taken to be like the other.
func (r request) exact(candidates []candidate) []candidate {
	args := r.args
	if r.operator && len(args) == 2 {
		if unknown := slices.Index(args, types.Unknown); unknown >= 0 {
			args = []types.OID{args[1-unknown], args[1-unknown]}
		}
	}
	return filter(candidates, func(c candidate) bool { return slices.Equal(c.params, args) })
}

// asCast reads a call such as text(1) as a cast, where no function does that conversion.
func (r request) asCast() *Match {
	target := types.ByName(r.name)
	if target == nil || r.operator || len(r.args) != 1 || len(r.names) > 0 {
		return nil
	}
	from := r.args[0]
	if from == types.Unknown {
		from = target.OID
	}
	listed, isListed := builtins().casts[[2]types.OID{from, target.OID}]
	if from != target.OID && !listed.binary && (isListed || !isString(from) && !isString(target.OID)) {
		return nil
	}
	f := &Func{Name: r.name, Params: []types.OID{from}, Result: target.OID, Strict: true}
	if target.Supported {
		f.form = &form{template: "!cast"}
	}
	return &Match{Func: f, Args: f.Params, Result: f.Result, positions: []int{0}}
}

func (r request) match(c candidate) (*Match, error) {
	m := &Match{Func: c.f, positions: c.positions, spelledVariadic: r.variadic && c.f.Variadic}
	if m.spelledVariadic && c.f.Params[len(c.f.Params)-1] == anyType && r.args[len(r.args)-1].Elem() == 0 {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "VARIADIC argument must be an array")
	}
	bound, _ := bindPolymorphic(r.args, c.params)
	for i, param := range c.params {
		oid, err := bound.resolve(param, r.args[i])
		if err != nil {
			return nil, err
		}
		m.Args = append(m.Args, oid)
	}
	var err error
	m.Result, err = bound.resolve(c.f.Result, types.Unknown)
	return m, err
}

func (r request) noun() string {
	if r.operator {
		return "operator"
	}
	return "function"
}

func (r request) describe(problem string) string {
	if r.operator {
		return "operator " + problem + ": " + operatorText(r.name, r.args)
	}
	return "function " + callText(r.name, r.args, r.names) + " " + problem
}

func (r request) undefined() error {
	err := pgerr.New(pgerr.UndefinedFunction, "%s", r.describe("does not exist"))
	if r.operator && len(r.args) == 1 {
		return err.WithHint("No operator matches the given name and argument type. You might need to add an explicit type cast.")
	}
	return err.WithHint("No %s matches the given name and argument types. You might need to add explicit type casts.", r.noun())
}

func operatorText(name string, operands []types.OID) string {
	text := name + " " + operands[len(operands)-1].String()
	if len(operands) == 2 {
		return operands[0].String() + " " + text
	}
	return text
}

func callText(name string, args []types.OID, names []string) string {
	texts := make([]string, len(args))
	for i, oid := range args {
		texts[i] = oid.String()
		if named := i - (len(args) - len(names)); named >= 0 {
			texts[i] = names[named] + " => " + texts[i]
		}
	}
	return name + "(" + strings.Join(texts, ", ") + ")"
}
