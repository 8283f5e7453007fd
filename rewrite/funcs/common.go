package funcs

import (
	"slices"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// CommonOID chooses the type for the branches of a construct such as "CASE" or "UNION", by Postgres's rules.
// On a mismatch, culprit is the index of the branch to blame.
func CommonOID(construct string, branches []types.OID) (common types.OID, culprit int, err error) {
	common = types.Unknown
	for i, next := range branches {
		switch {
		case next == types.Unknown || next == common:
		case common == types.Unknown:
			common = next
		case category(next) != category(common):
			return 0, i, pgerr.New(pgerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common, next)
		case !isPreferred(common) && CanCast(common, next, Implicit) && !CanCast(next, common, Implicit):
			common = next
		}
	}
	if common == types.Unknown {
		return types.Text, 0, nil
	}
	for i, branch := range branches {
		if !CanCast(branch, common, Implicit) {
			return 0, i, pgerr.New(pgerr.CannotCoerce, "%s could not convert type %s to %s", construct, branch, common)
		}
	}
	return common, 0, nil
}

// CommonType holds every value of the branches, which all have one OID.
func CommonType(branches []Arg) types.Type {
	common := branches[0].Type
	if !slices.ContainsFunc(branches, func(b Arg) bool { return b.Type != common }) {
		return common
	}
	valued := filter(branches, func(b Arg) bool { return !b.isNull() })
	if len(valued) == 0 {
		return types.Of(common.OID)
	}
	switch scalarOf(common.OID) {
	case types.Numeric:
		common = commonNumeric(valued)
	case types.Record:
		return commonRecord(valued)
	case types.BPChar:
		// The width is what pads the values, so a NULL does not take it away.
		branches = valued
	}
	common.Mod = branches[0].Type.Mod
	if slices.ContainsFunc(branches, func(b Arg) bool { return b.Type.Mod != common.Mod }) {
		common.Mod = -1
	}
	return common
}

// commonNumeric prints all places if the branches that vary agree on them. Otherwise it trims.
func commonNumeric(branches []Arg) types.Type {
	whole, scale := 0, 0
	for _, b := range branches {
		whole, scale = max(whole, b.Type.Digits-b.Type.Scale), max(scale, b.Type.Scale)
	}
	deciding := filter(branches, func(b Arg) bool { return !b.Const })
	if len(deciding) == 0 {
		deciding = branches
	}
	common := types.NumericOf(whole+scale, scale)
	common.OID = branches[0].Type.OID
	common.Trim = slices.ContainsFunc(deciding, func(b Arg) bool { return b.Type.Trim || b.Type.Scale != scale })
	return common
}
