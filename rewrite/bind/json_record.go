package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

var jsonRecordReaders = []string{"json_to_record", "jsonb_to_record", "json_to_recordset", "jsonb_to_recordset"}

// jsonRecords binds json_to_recordset and its kin as a relation of objects, from which each field is read where
// it is used. It returns nil for any other entry.
func (b *Binder) jsonRecords(entry *pg.RangeFunction) (bound.Relation, *item) {
	call := entry.Functions[0].GetList().Items[0].GetFuncCall()
	if call == nil || len(entry.Functions) > 1 || len(call.Args) != 1 || len(entry.Coldeflist) == 0 || entry.Ordinality {
		return nil, nil
	}
	name := b.builtinName(call.Funcname, call.Location)
	if !slices.Contains(jsonRecordReaders, name) {
		return nil, nil
	}
	checkCallForm(call, name, funcs.SetReturning)
	prefix, _, _ := strings.Cut(name, "_")
	objects, json := b.expr(call.Args[0]), types.ByName(prefix).OID
	if !funcs.CanCast(objects.Type.OID, json, funcs.Implicit) {
		fail(call.Location, pgerr.UndefinedFunction, "function %s(%s) does not exist", name, b.typeName(objects.Type))
	}
	if inner := bound.Find(objects, b.level.ownsSet); inner != nil {
		fail(inner.Location, pgerr.FeatureNotSupported, "set-returning functions must appear at top level of FROM")
	}
	if objects = b.coerce(objects, json); strings.HasSuffix(name, "set") {
		objects = b.function(prefix+"_array_elements", call.Location, objects)
	}
	columns := []*bound.Column{b.newColumn(name, objects.Type)}
	object, it := b.fieldsOf(columns)[0], &item{name: name}
	for _, listed := range entry.Coldeflist {
		definition := listed.GetColumnDef()
		if slices.ContainsFunc(it.fields, func(f field) bool { return f.name == definition.Colname }) {
			fail(nowhere, pgerr.DuplicateColumn, `column name "%s" specified more than once`, definition.Colname)
		}
		if definition.CollClause != nil || definition.TypeName.Setof {
			refuse(definition.Location, "COLLATE or SETOF in a column definition list")
		}
		t := b.typeNamed(definition.TypeName)
		it.fields = append(it.fields, field{name: definition.Colname, value: func() *bound.Expr {
			e := node(bound.Call, t, object.value(), constant(definition.Colname, types.Text))
			e.Match = funcs.JSONField(json, t.OID)
			return e
		}})
	}
	return &bound.Functions{Calls: []*bound.Expr{objects}, Columns: [][]*bound.Column{columns}}, it
}
