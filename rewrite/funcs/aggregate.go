package funcs

import (
	"math/big"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/datetime"
)

func init() {
	renderers["numeric_sum"] = typed("sum[[$1]]", func(args []Arg) types.Type {
		return derivedNumeric(types.MaxDigits, args[0].Type.Scale, args)
	})
	renderers["count"] = renderer{render: renderCount}
	renderers["extreme"] = renderer{render: renderExtreme}
	renderers["string_agg"] = renderer{render: renderStringAgg}
	renderers["numeric_spread"] = renderer{render: renderSpread}
	Register("join_pairs", Fn1(joinPairs))
	Register("unscaled_power", Fn2(unscaledPower))
	Register("numeric_spread", Fn3(spread))
	Register("interval_total", Impl{Row: intervalTotal})
	Register("check_positive", unary(checkPositive))
}

func renderCount(m *Match, call *Call) (string, error) {
	if arg := &call.Args[0]; call.Distinct {
		arg.SQL, call.OrderBy = Key(arg.SQL, arg.Type), ""
	}
	return m.expand(call, "count[[$1]]")
}

// renderExtreme is min or max for the types that may need a Key.
func renderExtreme(m *Match, call *Call) (string, error) {
	t := call.Args[0].Type
	if elem := t.OID.Elem(); elem == types.JSON {
		return "", pgerr.Unsupported("ordering of %s", elem)
	}
	if !needsKey(t) {
		return m.expand(call, "$name[[$1]]")
	}
	call.Distinct, call.OrderBy = false, ""
	return m.expand(call, "arg_"+m.Func.Name+"[[$1, $key1]]")
}

// renderStringAgg uses DuckDB's own where it can, which is for text with a constant delimiter.
func renderStringAgg(m *Match, call *Call) (string, error) {
	switch {
	case call.Result.OID == types.Text && call.Args[1].Const:
		delimiter, _ := call.Args[1].Value.(string)
		call.Args[1].SQL = ducksql.String(delimiter)
		return m.expand(call, "string_agg[[$1, $2]]")
	case call.Distinct && call.OrderBy != "":
		return "", pgerr.Unsupported("string_agg with DISTINCT and ORDER BY, other than of text with a constant delimiter,")
	}
	return m.expand(call, "@join_pairs(list[[list_value($1, $2)]])")
}

func joinPairs(s *Site, pairs []types.Value) (types.Value, error) {
	joined, started := []byte{}, false
	add := func(v types.Value) {
		text, _ := v.(string)
		bytes, _ := v.([]byte)
		joined = append(append(joined, text...), bytes...)
	}
	for _, item := range pairs {
		if pair := item.([]types.Value); pair[0] != nil {
			if started {
				add(pair[1])
			}
			add(pair[0])
			started = true
		}
	}
	switch {
	case !started:
		return nil, nil
	case s.Result.OID == types.Text:
		return string(joined), nil
	}
	return joined, nil
}

// renderSpread sums values and squares exactly: in 128 bits if that leaves room for a million of the
// largest squares, and else as integers of any size.
func renderSpread(m *Match, call *Call) (string, error) {
	t := CastType(Arg{Type: call.Args[0].Type}, types.Numeric)
	value := ducksql.Cast("$1", types.NumericOf(max(t.Digits, narrowDigits+1), t.Scale))
	sum, squares := "$1", value+" * $1"
	if 2*t.Digits+6 > types.MaxDigits {
		sum, squares = "@unscaled_power:text("+value+", 1)::BIGNUM", "@unscaled_power:text("+value+", 2)::BIGNUM"
	}
	return m.expand(call, "@numeric_spread(count[[$1]], sum[["+sum+"]]::VARCHAR, sum[["+squares+"]]::VARCHAR)")
}

func unscaledPower(_ *Site, d types.Decimal, exponent int64) (string, error) {
	n := d.Big(new(big.Int))
	return n.Exp(n, big.NewInt(exponent), nil).String(), nil
}

// spread computes a variance or a standard deviation from the digits of two sums.
func spread(s *Site, count int64, sumText, squaresText string) (types.Value, error) {
	freedom := count - 1
	if strings.HasSuffix(s.Name, "_pop") {
		freedom = count
	}
	if freedom == 0 {
		return nil, nil
	}
	digits := func(text string) *apd.BigInt {
		n, _ := new(apd.BigInt).SetString(strings.Replace(text, ".", "", 1), 10)
		return n
	}
	sum, squares, n := digits(sumText), digits(squaresText), apd.NewBigInt(count)
	result := apd.NewWithBigInt(squares.Sub(squares.Mul(squares, n), sum.Mul(sum, sum)), int32(-2*s.Args[0].Scale))
	err := overflows(mathContext.Quo(result, result, apd.NewWithBigInt(n.Mul(n, apd.NewBigInt(freedom)), 0)))
	if err == nil && strings.HasPrefix(s.Name, "stddev") {
		err = squareRoot(result)
	}
	if err != nil {
		return nil, err
	}
	return fromAPD(result, s.Result.Scale)
}

// intervalTotal finishes sum or avg, given the sums of months, days and microseconds, and the count.
func intervalTotal(s *Site, args []types.Value) (types.Value, error) {
	months, days := args[0].(int64), args[1].(int64)
	sum := types.Span{Months: int32(months), Days: int32(days), Micros: args[2].(int64)}
	if int64(sum.Months) != months || int64(sum.Days) != days {
		return nil, pgerr.New(pgerr.DatetimeFieldOverflow, "interval out of range")
	}
	if s.Name == "avg" {
		return datetime.Divide(sum, float64(args[3].(int64)))
	}
	return sum, nil
}

func checkPositive(s *Site, n int32) (int32, error) {
	if n > 0 {
		return n, nil
	}
	code := pgerr.InvalidArgumentForNthValue
	if s.Name == "ntile" {
		code = pgerr.InvalidArgumentForNtile
	}
	return 0, pgerr.New(code, "argument of %s must be greater than zero", s.Name)
}
