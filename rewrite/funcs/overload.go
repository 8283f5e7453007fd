package funcs

import (
	"slices"

	"github.com/lakegate/lakegate/internal/types"
)

const stringCategory = 'S'

func category(oid types.OID) byte {
	if info := oid.Info(); info != nil {
		return info.Category
	}
	return 0
}

func isString(oid types.OID) bool { return category(oid) == stringCategory }

func isPreferred(oid types.OID) bool {
	info := oid.Info()
	return info != nil && info.Preferred
}

// bestCandidates follows the steps in "Type Conversion" of Postgres's manual. Several results mean ambiguity.
func bestCandidates(args []types.OID, candidates []candidate) []candidate {
	best := filter(candidates, func(c candidate) bool { return accepts(c.params, args) })
	best = mostOften(args, best, func(arg, param types.OID) bool { return arg == param })
	best = mostOften(args, best, func(arg, param types.OID) bool {
		return arg == param || isPreferred(param) && category(param) == category(arg)
	})
	if len(best) > 1 && slices.Contains(args, types.Unknown) {
		best = byUnknownCategory(args, best)
	}
	if len(best) > 1 && slices.Contains(args, types.Unknown) {
		best = byKnownType(args, best)
	}
	return best
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func accepts(params, args []types.OID) bool {
	for i, param := range params {
		if param != anyType && !isPolymorphic(param) && !CanCast(args[i], param, Implicit) {
			return false
		}
	}
	_, consistent := bindPolymorphic(args, params)
	return consistent
}

// mostOften keeps the candidates for which good holds at the most arguments of known type.
func mostOften(args []types.OID, candidates []candidate, good func(arg, param types.OID) bool) []candidate {
	var best []candidate
	bestCount := 0
	for _, c := range candidates {
		count := 0
		for i, arg := range args {
			if arg != types.Unknown && good(arg, c.params[i]) {
				count++
			}
		}
		if count > bestCount {
			best, bestCount = nil, count
		}
		if count == bestCount {
			best = append(best, c)
		}
	}
	return best
}

// byUnknownCategory reads each unknown literal as a string if a candidate takes one, or else
// as the category that all take. It changes nothing if that fails for any literal.
func byUnknownCategory(args []types.OID, candidates []candidate) []candidate {
	best := candidates
	for i, arg := range args {
		if arg != types.Unknown {
			continue
		}
		fitting := filter(candidates, func(c candidate) bool { return isString(c.params[i]) })
		if len(fitting) == 0 {
			first := category(candidates[0].params[i])
			if slices.ContainsFunc(candidates, func(c candidate) bool { return category(c.params[i]) != first }) {
				return candidates
			}
			fitting = candidates
		}
		if preferred := filter(fitting, func(c candidate) bool { return isPreferred(c.params[i]) }); len(preferred) > 0 {
			fitting = preferred
		}
		best = filter(best, func(c candidate) bool {
			return slices.ContainsFunc(fitting, func(other candidate) bool { return other.f == c.f })
		})
	}
	if len(best) == 0 {
		return candidates
	}
	return best
}

// byKnownType takes the unknown literals to be like the other arguments, if those are all alike.
func byKnownType(args []types.OID, candidates []candidate) []candidate {
	known := slices.Compact(filter(args, func(oid types.OID) bool { return oid != types.Unknown }))
	if len(known) != 1 {
		return candidates
	}
	assumed := slices.Repeat(known, len(args))
	if best := filter(candidates, func(c candidate) bool { return accepts(c.params, assumed) }); len(best) == 1 {
		return best
	}
	return candidates
}
