package funcs

import (
	"slices"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/jsonop"
)

// maxGap bounds the NULLs that an assignment past the end of an array adds.
const maxGap = 1 << 20

func init() {
	Register("set_element", Impl{SeesNulls: true, Row: func(_ *Site, args []types.Value) (types.Value, error) {
		return setSlice(args[0], args[1], args[1], []types.Value{args[2]})
	}})
	// Each bound is an array of one, or an empty one if it was left out.
	Register("set_slice", Impl{SeesNulls: true, Row: func(_ *Site, args []types.Value) (types.Value, error) {
		array, _ := args[0].([]types.Value)
		lower, _ := args[1].([]types.Value)
		upper, _ := args[2].([]types.Value)
		if len(array) == 0 && args[3] != nil && (len(lower) == 0 || len(upper) == 0) {
			return nil, pgerr.New(pgerr.ArraySubscriptError, "array slice subscript must provide both boundaries")
		}
		return setSlice(args[0], append(lower, int64(1))[0], append(upper, int64(len(array)))[0], args[3])
	}})
	Register("set_json", Impl{SeesNulls: true, Row: func(_ *Site, args []types.Value) (types.Value, error) {
		path, _ := args[2].([]types.Value)
		if len(path) == 0 || slices.Contains(path, nil) {
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "jsonb subscript in assignment must not be null")
		}
		return jsonop.Assign(orElse(args[0], orElse(args[1], "{}")), path, orElse(args[3], "null"), maxGap)
	}})
}

func orElse[T any](v types.Value, otherwise T) T {
	if v == nil {
		return otherwise
	}
	return v.(T)
}

func setSlice(target, first, last, source types.Value) (types.Value, error) {
	if first == nil || last == nil {
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "array subscript in assignment must not be null")
	}
	array, _ := target.([]types.Value)
	items, given := source.([]types.Value)
	switch lower, upper := first.(int64), last.(int64); {
	case !given:
		return target, nil
	case lower > upper && len(array) > 0:
		return nil, pgerr.New(pgerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
	case int64(len(items)) <= upper-lower:
		return nil, pgerr.New(pgerr.ArraySubscriptError, "source array too small")
	case lower < 1 || len(array) == 0 && (lower > 1 || upper < 1):
		return nil, pgerr.Unsupported("an array whose lower bound is not 1")
	case lower > int64(len(array))+maxGap:
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "an assignment can reach %d elements past the end of an array", maxGap)
	default:
		changed := make([]types.Value, max(int64(len(array)), upper))
		copy(changed, array)
		copy(changed[lower-1:upper], items)
		return changed, nil
	}
}
