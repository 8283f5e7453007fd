package funcs

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/datetime"
)

// A series that is not streamed is held as a list, so its length is bounded.
const (
	maxIntegerSeries = 50_000_000
	maxGoSeries      = 5_000_000
)

const zeroStep = "step size cannot equal zero"

var errZeroStep = pgerr.New(pgerr.InvalidParameterValue, zeroStep)

func errLongSeries(limit int) *pgerr.Error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "generate_series cannot return more than %d rows here", limit)
}

func init() {
	renderers["integer_series"] = renderer{render: renderIntegerSeries, table: streamSeries}
	renderers["timestamp_series"] = renderer{
		render: func(m *Match, call *Call) (string, error) { return m.expand(call, "@timestamp_series($1...)") },
		table:  streamSeries,
	}
	renderers["numeric_series"] = renderer{
		render: func(m *Match, call *Call) (string, error) { return m.expand(call, "@numeric_series($1...)") },
		resultType: func(_ *Match, args []Arg) types.Type {
			result := types.NumericOf(types.MaxDigits, args[0].Type.Scale)
			result.Trim = args[0].Type.Trim
			if len(args) > 2 {
				result.Scale, result.Trim = max(result.Scale, args[2].Type.Scale), result.Trim || args[2].Type.Trim
			}
			return result
		},
	}
	Register("numeric_series", Impl{Row: numericSeries})
	Register("timestamp_series", Impl{Row: func(s *Site, args []types.Value) (types.Value, error) {
		if _, zoned := args[0].(types.Instant); zoned {
			return timestampSeries[types.Instant](s, args)
		}
		return timestampSeries[types.Micros](s, args)
	}})
}

func renderIntegerSeries(m *Match, call *Call) (string, error) {
	step := "1"
	if len(call.Args) > 2 {
		step = "$3"
	}
	return m.expand(call, fmt.Sprintf(`CASE WHEN %[1]s = 0 AND $1 IS NOT NULL AND $2 IS NOT NULL THEN $raise(22023, '%s')`+
		` WHEN (CAST($2 AS DOUBLE) - $1) / %[1]s >= %[3]d THEN $raise(54000, %s) ELSE generate_series($1, $2, %[1]s) END`,
		step, zeroStep, maxIntegerSeries, ducksql.String(errLongSeries(maxIntegerSeries).Message)))
}

// streamSeries uses DuckDB's table function if the arguments are constants on which it agrees with Postgres.
func streamSeries(m *Match, call *Call) (string, error) {
	if len(call.Args) > 3 || slices.ContainsFunc(call.Args, func(arg Arg) bool { return !streams(arg, call.Env) }) {
		return "", nil
	}
	if len(call.Args) == 3 && call.Args[2].Value == int64(0) {
		return "", nil
	}
	return m.expand(call, "(SELECT CAST(generate_series AS $result) AS c0 FROM generate_series($1...))")
}

func streams(arg Arg, env *Env) bool {
	switch v := arg.Value.(type) {
	case int64:
		return arg.Const
	case types.Micros:
		return arg.Const && !datetime.Infinite(v)
	case types.Instant:
		return arg.Const && !datetime.Infinite(v) && sessionIsUTC(env)
	case types.Span:
		fields := []int64{int64(v.Months), int64(v.Days), v.Micros}
		return isShort(arg) && (slices.Min(fields) < 0) != (slices.Max(fields) > 0)
	}
	return false
}

func timestampSeries[T datetime.Moment](s *Site, args []types.Value) (types.Value, error) {
	next, last, step := args[0].(T), args[1].(T), args[2].(types.Span)
	zone, err := s.zoneArg(args, 3, next)
	if err != nil {
		return nil, err
	}
	direction := datetime.Sign(step)
	if direction == 0 {
		return nil, errZeroStep
	}
	rows := []types.Value{}
	for direction > 0 && next <= last || direction < 0 && next >= last {
		if len(rows) == maxGoSeries || datetime.Infinite(next) {
			return nil, errLongSeries(maxGoSeries)
		}
		rows = append(rows, next)
		if next, err = datetime.Add(next, step, zone); err != nil {
			return nil, err
		}
	}
	return rows, s.Context.Err()
}

func numericSeries(s *Site, args []types.Value) (types.Value, error) {
	bounds := []types.Decimal{args[0].(types.Decimal), args[1].(types.Decimal), optional(args, 2, types.DecimalOf(1))}
	scale := max(bounds[0].Scale, bounds[2].Scale)
	at := func(d types.Decimal, scale int) *big.Int {
		n := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale-d.Scale)), nil)
		return n.Mul(n, d.Big(new(big.Int)))
	}
	fine := max(scale, bounds[1].Scale)
	if at(bounds[2], fine).Sign() == 0 {
		return nil, errZeroStep
	}
	steps := new(big.Int).Sub(at(bounds[1], fine), at(bounds[0], fine))
	next, step := at(bounds[0], scale), at(bounds[2], scale)
	if steps.Sign()*step.Sign() < 0 {
		return []types.Value{}, nil
	}
	if steps.Quo(steps, at(bounds[2], fine)).Cmp(big.NewInt(maxGoSeries)) >= 0 {
		return nil, errLongSeries(maxGoSeries)
	}
	rows := make([]types.Value, steps.Int64()+1)
	for i := range rows {
		row, err := types.DecimalFromBig(next, scale)
		if err != nil {
			return nil, err
		}
		rows[i] = row
		next.Add(next, step)
	}
	return rows, s.Context.Err()
}
