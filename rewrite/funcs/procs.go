package funcs

import (
	"slices"
	"sync"

	"github.com/lakegate/lakegate/internal/types"
)

func isUnlisted(f *Func) bool { return f.Operator || f.isSyntax() }

// Procs lists the functions, supported or not. The caller must not change them.
func Procs() []*Func { return slices.DeleteFunc(slices.Clone(builtins().all), isUnlisted) }

// ProcsNamed is Procs for one name.
func ProcsNamed(name string) []*Func {
	return slices.DeleteFunc(slices.Clone(builtins().byName[name]), isUnlisted)
}

// Proc finds one of Procs, or returns nil.
func Proc(oid types.OID) *Func { return procsByOID()[oid] }

var procsByOID = sync.OnceValue(func() map[types.OID]*Func {
	procs := map[types.OID]*Func{}
	for _, f := range Procs() {
		procs[f.OID] = f
	}
	return procs
})
