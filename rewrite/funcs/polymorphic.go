package funcs

import (
	"cmp"
	"slices"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// The pseudo-types that signatures use.
const (
	anyType                 types.OID = 2276
	anyArray                types.OID = 2277
	anyElement              types.OID = 2283
	anyNonArray             types.OID = 2776
	anyEnum                 types.OID = 3500
	anyRange                types.OID = 3831
	anyMultirange           types.OID = 4537
	anyCompatibleMultirange types.OID = 4538
	anyCompatible           types.OID = 5077
	anyCompatibleArray      types.OID = 5078
	anyCompatibleNonArray   types.OID = 5079
	anyCompatibleRange      types.OID = 5080
)

func isPolymorphic(oid types.OID) bool {
	switch oid {
	case anyArray, anyElement, anyNonArray, anyEnum, anyRange, anyMultirange,
		anyCompatible, anyCompatibleArray, anyCompatibleNonArray, anyCompatibleRange, anyCompatibleMultirange:
		return true
	}
	return false
}

// binding is what the polymorphic types of one call stand for; 0 is undetermined.
type binding struct {
	element, array, compatible types.OID
}

// bindPolymorphic also reports whether the arguments agree. No value is a range here.
func bindPolymorphic(args, params []types.OID) (b binding, consistent bool) {
	agree := func(slot *types.OID, oid types.OID) bool {
		*slot = cmp.Or(*slot, oid)
		return oid != 0 && *slot == oid
	}
	var compatibles []types.OID
	for i, arg := range args {
		if arg == types.Unknown {
			continue
		}
		fits := true
		switch params[i] {
		case anyElement, anyNonArray, anyEnum:
			fits = agree(&b.element, arg)
		case anyArray:
			fits = agree(&b.array, arg) && agree(&b.element, arg.Elem())
		case anyCompatible, anyCompatibleNonArray:
			compatibles = append(compatibles, arg)
		case anyCompatibleArray:
			compatibles, fits = append(compatibles, arg.Elem()), arg.Elem() != 0
		default:
			fits = !isPolymorphic(params[i])
		}
		if !fits {
			return b, false
		}
	}
	b.compatible, _, _ = CommonOID("", compatibles)
	switch {
	case slices.ContainsFunc(compatibles, func(oid types.OID) bool { return !CanCast(oid, b.compatible, Implicit) }),
		slices.Contains(params, anyEnum) && !b.element.IsEnum(),
		slices.Contains(params, anyNonArray) && b.element.Elem() != 0,
		slices.Contains(params, anyCompatibleNonArray) && b.compatible.Elem() != 0:
		return b, false
	}
	return b, true
}

// resolve returns the real type of a parameter or result. arg is what was passed for it.
func (b binding) resolve(declared, arg types.OID) (types.OID, error) {
	switch {
	case declared == anyType && arg == types.Unknown:
		return types.Text, nil
	case declared == anyType:
		return arg, nil
	case !isPolymorphic(declared):
		return declared, nil
	case declared == anyCompatible, declared == anyCompatibleNonArray:
		return b.compatible, nil
	case declared == anyCompatibleArray:
		return arrayOf(b.compatible)
	case b.element == 0:
		return 0, pgerr.New(pgerr.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
	case declared == anyElement, declared == anyNonArray, declared == anyEnum:
		return b.element, nil
	case declared == anyArray && b.array != 0:
		return b.array, nil
	case declared == anyArray:
		return arrayOf(b.element)
	}
	return 0, pgerr.New(pgerr.DatatypeMismatch, "could not determine polymorphic type %s because input has type unknown", declared)
}

func arrayOf(elem types.OID) (types.OID, error) {
	if elem.Array() == 0 {
		return 0, pgerr.New(pgerr.UndefinedObject, "could not find array type for data type %s", elem)
	}
	return elem.Array(), nil
}
