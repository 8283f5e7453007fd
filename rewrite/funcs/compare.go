package funcs

import (
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

const infix = "$1 $name $2"

func init() {
	renderers["compare_instants"] = renderer{render: compareInstants}
	renderers["compare_numerics"] = renderer{render: compareNumerics}
	renderers["compare_integers"] = renderer{render: compareIntegers}
	renderers["compare_keys"] = renderer{render: compareKeys}
	Register("count_nulls", Impl{SeesNulls: true, Row: func(s *Site, args []types.Value) (types.Value, error) {
		counted := filter(args, func(v types.Value) bool { return (v == nil) == (s.Name == "num_nulls") })
		return int64(len(counted)), nil
	}})
}

// compareIntegers hides arithmetic behind a unary plus, or DuckDB would turn n + 1 > 0 into n > -1, and miss an overflow.
func compareIntegers(m *Match, call *Call) (string, error) {
	for i, arg := range call.Args {
		if arg.Arithmetic && arg.varies() && !call.Args[1-i].varies() {
			call.Args[i].SQL = "(+" + arg.SQL + ")"
		}
	}
	return m.expand(call, infix)
}

func compareInstants(m *Match, call *Call) (string, error) {
	for i, arg := range call.Args {
		sql, err := RenderCast(arg, types.Of(types.TimestampTZ), Implicit, call.Env)
		if err != nil {
			return "", err
		}
		call.Args[i].SQL = sql
	}
	return m.expand(call, infix)
}

// compareNumerics handles an operand that may not fit the other's scale. Where it does not,
// it is the larger in magnitude, so its sign decides.
func compareNumerics(m *Match, call *Call) (string, error) {
	coarse, fine := call.Args[0], call.Args[1]
	template, otherwise := "TRY_CAST($1 AS %) $name $2", "CASE WHEN $2 IS NOT NULL THEN $1 $name 0 END"
	if coarse.Type.Scale > fine.Type.Scale {
		coarse, fine = fine, coarse
		template, otherwise = "$1 $name TRY_CAST($2 AS %)", "CASE WHEN $1 IS NOT NULL THEN 0 $name $2 END"
	}
	if wholeDigits(coarse.Type)+fine.Type.Scale <= types.MaxDigits {
		return m.expand(call, infix)
	}
	if m.Func.Name != "=" || !call.Filtering { // a bare equality can be a join's key
		template = "coalesce(" + template + ", " + otherwise + ")"
	}
	return m.expand(call, strings.Replace(template, "%", ducksql.Type(types.NumericOf(types.MaxDigits, fine.Type.Scale)), 1))
}

func compareKeys(m *Match, call *Call) (string, error) {
	elem := call.Args[0].Type.OID.Elem()
	equality := m.Func.Name == "=" || m.Func.Name == "<>"
	switch {
	case elem == types.JSON && equality:
		return "", pgerr.New(pgerr.UndefinedFunction, "could not identify an equality operator for type json")
	case elem == types.JSON:
		return "", pgerr.New(pgerr.UndefinedFunction, "could not identify a comparison function for type json")
	}
	if err := CheckAlike(call.Args[0].Type, call.Args[1].Type); err != nil {
		return "", err
	}
	if !equality && (elem != 0 || call.Args[0].Type.OID == types.Record) {
		// DuckDB would join two bare bounds into a BETWEEN, which it cannot run on lists or structs.
		return m.expand(call, "coalesce($key1 $name $key2, NULL)")
	}
	return m.expand(call, "$key1 $name $key2")
}
