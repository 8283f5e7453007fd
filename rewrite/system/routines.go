package system

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// routineName splits the name under which package funcs knows a function.
func routineName(f *funcs.Func) (*catalog.Schema, string) {
	if name, found := strings.CutPrefix(f.Name, standardSchema.Name+"."); found {
		return standardSchema, name
	}
	return schema, f.Name
}

// parameter has its mode as pg_proc spells it.
type parameter struct {
	name, mode string
	of         types.OID
	fallback   string
}

func parameters(f *funcs.Func) []parameter {
	var all []parameter
	for i, of := range f.Params {
		p := parameter{name: f.ParamNames[i], mode: cmp.Or(when(f.Variadic && i == len(f.Params)-1, "v"), "i"), of: of}
		if fromEnd := len(f.Params) - i; fromEnd <= len(f.Defaults) {
			p.fallback = f.Defaults[len(f.Defaults)-fromEnd]
		}
		all = append(all, p)
	}
	for _, output := range f.Outputs {
		all = append(all, parameter{name: output.Name, mode: "o", of: output.Type})
	}
	return all
}

var routineKinds = map[funcs.Kind]string{funcs.Aggregate: "a", funcs.OrderedSet: "a", funcs.Window: "w"}

// fillRoutines also lists the functions that are refused, since types and casts refer to them.
func fillRoutines(t *table) {
	for _, f := range funcs.Procs() {
		in, name := routineName(f)
		routine := row{
			"oid": f.OID, "proname": name, "pronamespace": in.OID, "proowner": catalog.AdminRole, "prolang": internalLanguage,
			"procost": float32(1), "prokind": cmp.Or(routineKinds[f.Kind], "f"), "proisstrict": f.Strict, "proretset": f.Kind == funcs.SetReturning,
			"provolatile": cmp.Or(when(f.Volatile, "v"), when(f.Stable, "s"), "i"), "proparallel": "s", "pronargs": len(f.Params),
			"pronargdefaults": len(f.Defaults), "prorettype": f.Result, "proargtypes": arrayOf(f.Params), "prosrc": name,
			"proargdefaults": nullIfEmpty(strings.Join(f.Defaults, ", ")),
		}
		all := parameters(f)
		if f.Variadic {
			routine["provariadic"] = cmp.Or(f.Params[len(f.Params)-1].Elem(), f.Params[len(f.Params)-1])
		}
		if f.Variadic || len(f.Outputs) > 0 {
			routine["proallargtypes"] = arrayOf(mapped(all, func(p parameter) types.OID { return p.of }))
			routine["proargmodes"] = arrayOf(mapped(all, func(p parameter) string { return p.mode }))
		}
		if slices.ContainsFunc(all, func(p parameter) bool { return p.name != "" }) {
			routine["proargnames"] = arrayOf(mapped(all, func(p parameter) string { return p.name }))
		}
		t.add(routine)
	}
}

func fillAggregates(t *table) {
	for _, f := range funcs.Procs() {
		if routineKinds[f.Kind] == "a" {
			t.add(row{"aggfnoid": f.OID, "aggkind": cmp.Or(when(f.Kind == funcs.OrderedSet, "o"), "n"), "aggfinalmodify": "r", "aggmfinalmodify": "r"})
		}
	}
}

func fillOperators(t *table) {
	for _, f := range funcs.Supported() {
		if f.Operator {
			operands := row{"oprkind": "l", "oprright": f.Params[len(f.Params)-1]}
			if len(f.Params) == 2 {
				operands["oprkind"], operands["oprleft"] = "b", f.Params[0]
			}
			t.add(operands, row{"oid": f.OID, "oprname": f.Name, "oprnamespace": schema.OID, "oprowner": catalog.AdminRole, "oprresult": f.Result})
		}
	}
}

// ofRoutine makes a function of a function's OID, which is NULL for any other.
func ofRoutine(describe func(*funcs.Func) types.Value) function {
	return func(_ *viewer, _ *funcs.Site, args []types.Value) (types.Value, error) {
		if f := funcs.Proc(oidOf(args[0])); f != nil {
			return describe(f), nil
		}
		return nil, nil
	}
}

func argumentsText(withDefaults bool) function {
	return ofRoutine(func(f *funcs.Func) types.Value {
		return strings.Join(mapped(parameters(f), func(p parameter) string {
			return when(p.mode == "o", "OUT ") + when(p.mode == "v", "VARIADIC ") + when(p.name != "", ident.Quote(p.name)+" ") +
				p.of.String() + when(withDefaults && p.fallback != "", " DEFAULT "+p.fallback)
		}), ", ")
	})
}

func resultText(f *funcs.Func) types.Value {
	return when(f.Kind == funcs.SetReturning, "SETOF ") + f.Result.String()
}

func routineIsVisible(f *funcs.Func) types.Value {
	in, _ := routineName(f)
	return in == schema
}
