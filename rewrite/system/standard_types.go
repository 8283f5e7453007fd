package system

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// dataType gives a type's name in the standard's terms, and its own in the columns that have the prefix.
func (t *table) dataType(oid types.OID, prefix string) row {
	in, name, standard := schema.OID, oid.Info().Name, oid.String()
	if r := t.access.Catalog.Type(oid); t.access.Lists(r) {
		in, name, standard = r.Schema, when(oid != r.TypeOID(), "_")+r.Name, "USER-DEFINED"
	}
	described := t.named(prefix, in, name)
	described["data_type"] = cmp.Or(when(oid.Elem() != 0, "ARRAY"), standard)
	return described
}

var binaryPrecisions = map[types.OID]int{types.Int2: 16, types.Int4: 32, types.Int8: 64, types.Float4: 24, types.Float8: 53}

// typeFacets has the columns of information_schema.columns that follow from a type and its modifier.
func typeFacets(t types.Type) row {
	const bytesPerCharacter, maxBytes, microseconds = 4, 1 << 30, 6
	facets := row{}
	switch t.OID {
	case types.Text, types.Varchar, types.BPChar:
		if facets["character_octet_length"] = maxBytes; t.Length() >= 0 {
			facets["character_maximum_length"], facets["character_octet_length"] = t.Length(), t.Length()*bytesPerCharacter
		}
	case types.Bit, types.VarBit:
		if t.Mod >= 0 {
			facets["character_maximum_length"] = int(t.Mod)
		}
	case types.Int2, types.Int4, types.Int8:
		facets["numeric_scale"] = 0
		fallthrough
	case types.Float4, types.Float8:
		facets["numeric_precision"], facets["numeric_precision_radix"] = binaryPrecisions[t.OID], 2
	case types.Numeric:
		if facets["numeric_precision_radix"] = 10; t.Mod >= 0 {
			facets["numeric_precision"], facets["numeric_scale"] = t.Precision(), t.Scale
		}
	case types.Date:
		facets["datetime_precision"] = 0
	case types.Time, types.TimeTZ, types.Timestamp, types.TimestampTZ, types.Interval:
		facets["datetime_precision"] = min(int(uint16(t.Mod)), microseconds) // the low bits are all set where none is declared
		if fields, found := strings.CutPrefix(t.String(), "interval "); found {
			facets["interval_type"] = strings.ToUpper(fields)
		}
	}
	return facets
}

// facet makes a function of a type's OID and modifier, such as _pg_numeric_scale.
func facet(column string) function {
	return func(_ *viewer, _ *funcs.Site, args []types.Value) (types.Value, error) {
		return valueOf(typeFacets(types.WithMod(oidOf(args[0]), int32(args[1].(int64))))[column]), nil
	}
}

func fillCharacterSets(t *table) {
	t.add(row{"character_set_name": "UTF8", "character_repertoire": "UCS", "form_of_use": "UTF8"}, t.named("default_collate", schema.OID, "C"))
}

var collationNames = []string{"default", "C", "POSIX"}

func fillStandardCollations(t *table) {
	for _, name := range collationNames {
		t.add(t.named("collation", schema.OID, name), row{"pad_attribute": "NO PAD"})
	}
}

func fillCollationSets(t *table) {
	for _, name := range collationNames {
		t.add(t.named("collation", schema.OID, name), row{"character_set_name": "UTF8"})
	}
}

func (t *table) specificName(f *funcs.Func) row {
	in, name := routineName(f)
	return t.named("specific", in.OID, name+"_"+digits(int64(f.OID)))
}

func fillStandardRoutines(t *table) {
	for _, f := range funcs.Procs() {
		in, name := routineName(f)
		t.add(t.specificName(f), t.named("routine", in.OID, name), t.dataType(f.Result, "type_udt"), row{
			"routine_type": nullIfEmpty(when(routineKinds[f.Kind] == "", "FUNCTION")), "dtd_identifier": "0", "routine_body": "EXTERNAL",
			"external_language": "INTERNAL", "parameter_style": "GENERAL", "is_deterministic": yesOrNo(!f.Stable && !f.Volatile),
			"sql_data_access": "MODIFIES", "is_null_call": yesOrNo(f.Strict), "schema_level_routine": "YES",
			"max_dynamic_result_sets": 0, "security_type": "INVOKER", "as_locator": "NO", "is_udt_dependent": "NO",
		})
	}
}

func fillParameters(t *table) {
	for _, f := range funcs.Procs() {
		for i, p := range parameters(f) {
			t.add(t.specificName(f), t.dataType(p.of, "udt"), row{
				"ordinal_position": i + 1, "parameter_mode": cmp.Or(when(p.mode == "o", "OUT"), "IN"), "is_result": "NO", "as_locator": "NO",
				"parameter_name": nullIfEmpty(p.name), "dtd_identifier": strconv.Itoa(i + 1), "parameter_default": nullIfEmpty(p.fallback),
			})
		}
	}
}
