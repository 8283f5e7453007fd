package funcs

import (
	"math"
	"math/big"
	"reflect"
	"sort"
	"strconv"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
	"github.com/lakegate/lakegate/rewrite/funcs/datetime"
)

func init() {
	renderers["ordered_set"] = renderer{render: renderOrderedSet}
	Register("percentile", onSorted(percentiles))
	Register("mode", onSorted(mostFrequent))
}

// renderOrderedSet hands Go the sorted values: DuckDB's own forms break ties
// differently, and take only constant fractions.
func renderOrderedSet(m *Match, call *Call) (string, error) {
	last := len(call.Args) - 1
	t, value := call.Args[last].Type, "$"+strconv.Itoa(last+1)
	if scalarOf(t.OID) == types.JSON {
		return "", pgerr.New(pgerr.UndefinedFunction, "could not identify an ordering operator for type %s", t.OID)
	}
	sorted, err := sortList("list[["+value+"]]", t, call.Env, call.Descending, false)
	if err != nil {
		return "", err
	}
	if m.Func.Name == "mode" {
		return m.expand(call, "@mode("+sorted+")")
	}
	return m.expand(call, "@percentile("+sorted+", $1)")
}

// sortedValues is a group's values, without its NULLs, where the engine holds them.
type sortedValues struct {
	vector        *vector.Vector
	offset, count int
}

func (s sortedValues) at(i int) types.Value { return s.vector.Value(s.offset + i) }

// onSorted wraps a function of a sorted list, and of the direct argument if there is one.
func onSorted(f func(site *Site, values sortedValues, direct types.Value) (types.Value, error)) Impl {
	return Impl{Chunk: func(site *Site, args *vector.Chunk, out vector.Writer) error {
		lists := &args.Columns[0]
		for row := range args.Len {
			var values sortedValues
			if !lists.IsNull(row) {
				entry := vector.Slice[vector.Entry](lists)[row]
				values = sortedValues{vector: &lists.Children[0], offset: int(entry.Offset)}
				values.count = sort.Search(int(entry.Length), func(i int) bool { return values.vector.IsNull(values.offset + i) })
			}
			var direct types.Value
			if len(args.Columns) > 1 {
				direct = args.Columns[1].Value(row)
			}
			result, err := f(site, values, direct)
			if err == nil {
				err = out.Set(row, result)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}}
}

func mostFrequent(_ *Site, values sortedValues, _ types.Value) (types.Value, error) {
	var best, current types.Value
	bestRun, run := 0, 0
	for i := range values.count {
		if next := values.at(i); !reflect.DeepEqual(next, current) && (!isNaN(next) || !isNaN(current)) {
			current, run = next, 0
		}
		if run++; run > bestRun {
			best, bestRun = current, run
		}
	}
	return best, nil
}

func isNaN(v types.Value) bool {
	single, _ := v.(float32)
	double, _ := v.(float64)
	return math.IsNaN(float64(single) + double)
}

func percentiles(s *Site, values sortedValues, direct types.Value) (types.Value, error) {
	fractions, isArray := direct.([]types.Value)
	if !isArray {
		return percentile(s, values, direct)
	}
	if values.count == 0 {
		return nil, nil
	}
	for i, fraction := range fractions {
		var err error
		if fractions[i], err = percentile(s, values, fraction); err != nil {
			return nil, err
		}
	}
	return fractions, nil
}

func percentile(s *Site, values sortedValues, direct types.Value) (types.Value, error) {
	fraction, given := direct.(float64)
	switch {
	case given && (fraction < 0 || fraction > 1 || math.IsNaN(fraction)):
		return nil, pgerr.New(pgerr.NumericValueOutOfRange, "percentile value %.6g is not between 0 and 1", fraction)
	case !given || values.count == 0:
		return nil, nil
	case s.Name == "percentile_disc":
		return values.at(max(int(math.Ceil(fraction*float64(values.count))), 1) - 1), nil
	}
	place, part := math.Modf(fraction * float64(values.count-1))
	if part == 0 {
		return values.at(int(place)), nil
	}
	return interpolate(values.at(int(place)), values.at(int(place)+1), part)
}

func interpolate(low, high types.Value, part float64) (types.Value, error) {
	switch low := low.(type) {
	case float64:
		return low + float64(part*(high.(float64)-low)), nil
	case types.Span:
		step, err := datetime.SubtractSpans(high.(types.Span), low)
		if err == nil {
			step, err = datetime.Multiply(step, part)
		}
		if err != nil {
			return nil, err
		}
		return datetime.AddSpans(low, step)
	}
	// Only median takes numerics, so the part is a half.
	var c calculator
	sum := unscaled(&c.a, low.(types.Decimal), types.MaxDigits)
	sum.Add(sum, unscaled(&c.b, high.(types.Decimal), types.MaxDigits))
	return c.ratio(sum, new(big.Int).Lsh(&bigPowersOfTen[types.MaxDigits-types.FreeScale], 1), types.FreeScale)
}
