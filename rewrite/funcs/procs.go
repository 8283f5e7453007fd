package funcs

import (
	"sync"

	"github.com/lakegate/lakegate/internal/types"
)

// ProcsNamed lists the OIDs of the functions of a name, supported or not.
func ProcsNamed(name string) []types.OID {
	var oids []types.OID
	for _, f := range builtins().byName[name] {
		if !f.Operator {
			oids = append(oids, f.OID)
		}
	}
	return oids
}

// ProcName names a function, supported or not.
func ProcName(oid types.OID) (string, bool) {
	name, ok := procNames()[oid]
	return name, ok
}

var procNames = sync.OnceValue(func() map[types.OID]string {
	names := map[types.OID]string{}
	for _, f := range builtins().all {
		if !f.Operator {
			names[f.OID] = f.Name
		}
	}
	return names
})
