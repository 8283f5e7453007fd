package bind

import (
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// recordReaders gives the function that each of these stands for, with the row type that its column definitions describe.
var recordReaders = map[string]string{
	"json_to_record": "json_populate_record", "json_to_recordset": "json_populate_recordset",
	"jsonb_to_record": "jsonb_populate_record", "jsonb_to_recordset": "jsonb_populate_recordset",
}

// definedCall binds a call in FROM that has a column definition list.
func (b *Binder) definedCall(function *pg.Node, definitions []*pg.Node) *bound.Expr {
	call, at := function.GetFuncCall(), definitions[0].GetColumnDef().Location
	var name string
	if call != nil {
		name = b.builtinName(call.Funcname, call.Location)
	}
	row := b.definedRow(definitions)
	switch {
	case recordReaders[name] != "" && len(call.Args) == 1:
		checkCallForm(call, name, funcs.SetReturning)
		return b.populate(recordReaders[name], call, null(row), b.expr(call.Args[0]))
	case slices.Contains(slices.Collect(maps.Values(recordReaders)), name) && len(call.Args) == 2:
		if cast := call.Args[0].GetTypeCast(); cast.GetArg().GetAConst().GetIsnull() && b.findType(cast.TypeName) == types.Record {
			return b.populate(name, call, null(row), b.expr(call.Args[1]))
		}
		if base := b.expr(call.Args[0]); base.Type.OID == types.Record && base.Type.Row == 0 {
			check(funcs.CheckAlike(base.Type, row), nowhere)
			return b.populate(name, call, b.castRow(base, row, funcs.Assignment), b.expr(call.Args[1]))
		}
	}
	b.expr(function)
	fail(at, pgerr.SyntaxError, `a column definition list is only allowed for functions returning "record"`)
	return nil
}

func (b *Binder) populate(name string, call *pg.FuncCall, base, doc *bound.Expr) *bound.Expr {
	e := b.function(name, call.Location, base, doc)
	e.Level = b.level.depth
	return e
}

func (b *Binder) definedRow(definitions []*pg.Node) types.Type {
	if len(definitions) > maxTargets {
		fail(nowhere, pgerr.TooManyColumns, "column definition lists can have at most %d entries", maxTargets)
	}
	var fields []types.Field
	for _, listed := range definitions {
		definition := listed.GetColumnDef()
		if slices.ContainsFunc(fields, func(f types.Field) bool { return f.Name == definition.Colname }) {
			fail(nowhere, pgerr.DuplicateColumn, `column name "%s" specified more than once`, definition.Colname)
		}
		if definition.CollClause != nil || definition.TypeName.Setof {
			refuse(definition.Location, "COLLATE or SETOF in a column definition list")
		}
		fields = append(fields, types.Field{Name: definition.Colname, Type: b.typeNamed(definition.TypeName)})
	}
	return types.RecordOf(fields)
}

// checkPopulated refuses a row type whose domains json_populate_record would have to check.
func (b *Binder) checkPopulated(e *bound.Expr) {
	if strings.Contains(e.Match.Func.Name, "_populate_") && b.breaches(null(e.Type), catalog.Column{Type: e.Type}, 0, e.Type) != nil {
		refuse(e.Location, "%s for a row that has a domain with constraints", e.Match.Func.Name)
	}
}
