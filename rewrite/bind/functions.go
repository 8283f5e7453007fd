package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

var fileReaders = []string{"read_parquet", "read_csv", "read_json", readPostgres}

// functions binds calls in FROM.
func (b *Binder) functions(entry *pg.RangeFunction) (bound.Relation, *item) {
	defer b.in(clause{name: "functions in FROM", sets: true})()
	defer func(had bool) { b.level.hasSets = had }(b.level.hasSets)
	calls, definitions := b.calls(entry)
	if relation, it := b.history(entry, calls); it != nil {
		return relation, it
	}
	name, _ := b.columnName(calls[0])
	if call := calls[0].GetFuncCall(); call != nil && slices.Contains(fileReaders, b.builtinName(call.Funcname, call.Location)) {
		if len(calls) > 1 || entry.Ordinality {
			refuse(call.Location, "%s with ORDINALITY or in ROWS FROM", name)
		}
		file := b.file(name, call)
		return file, &item{name: name, fields: b.looseFields(file.Columns)}
	}

	if call := calls[0].GetFuncCall(); call != nil && len(calls) == 1 && !entry.Ordinality {
		if function := funcs.LineageFunctions[b.builtinName(call.Funcname, call.Location)]; function != nil {
			source := b.lineageCall(function, call)
			return source, &item{name: name, fields: b.fieldsOf(source.Columns)}
		}
	}

	functions := &bound.Functions{}
	for _, call := range calls {
		e, columns := b.tableCall(call, definitions[call])
		if len(calls) == 1 && entry.Alias != nil && e.Type.OID != types.Record && !hasNamedOutput(e) {
			columns[0].Name = entry.Alias.Aliasname
		}
		functions.Calls, functions.Columns = append(functions.Calls, e), append(functions.Columns, columns)
	}
	columns := slices.Concat(functions.Columns...)
	if entry.Ordinality {
		functions.Ordinality = b.newColumn("ordinality", bigintType)
		columns = append(columns, functions.Ordinality)
	}
	return functions, &item{name: name, fields: b.fieldsOf(columns), scalar: len(columns) == 1 && functions.Calls[0].Type.OID != types.Record}
}

// calls lists an entry's calls, with unnest of several arrays as one call for each.
func (b *Binder) calls(entry *pg.RangeFunction) (calls []*pg.Node, definitions map[*pg.Node][]*pg.Node) {
	definitions = map[*pg.Node][]*pg.Node{}
	for _, function := range entry.Functions {
		pair := function.GetList().Items
		if definitions[pair[0]] = pair[1].GetList().GetItems(); len(entry.Coldeflist) > 0 {
			if definitions[pair[0]] = entry.Coldeflist; len(entry.Functions) > 1 || entry.Ordinality {
				fail(entry.Coldeflist[0].GetColumnDef().Location, pgerr.SyntaxError, "a column definition list must follow its function within ROWS FROM() here")
			}
		}
		call := pair[0].GetFuncCall()
		if call == nil || definitions[pair[0]] != nil || len(call.Args) < 2 || hasClauses(call) || b.builtinName(call.Funcname, call.Location) != "unnest" {
			calls = append(calls, pair[0])
			continue
		}
		for _, array := range call.Args {
			calls = append(calls, pg.MakeFuncCallNode(call.Funcname, []*pg.Node{array}, call.Location))
		}
	}
	return calls, definitions
}

func hasClauses(call *pg.FuncCall) bool {
	return call.AggDistinct || call.FuncVariadic || len(call.AggOrder) > 0
}

func (b *Binder) tableCall(call *pg.Node, definitions []*pg.Node) (e *bound.Expr, _ []*bound.Column) {
	if definitions != nil {
		e = b.definedCall(call, definitions)
	} else {
		e = b.known(b.expr(call))
	}
	if inner := findInArgs(e, b.level.ownsSet); inner != nil {
		fail(inner.Location, pgerr.FeatureNotSupported, "set-returning functions must appear at top level of FROM")
	}
	if e.Type.Shape != "" && e.Type.OID == types.Record {
		return e, mapped(e.Type.Fields(), func(f types.Field) *bound.Column { return b.newColumn(f.Name, f.Type) })
	}
	name, _ := b.columnName(call)
	if hasNamedOutput(e) {
		name = e.Match.Func.Outputs[0].Name
	}
	return e, []*bound.Column{b.newColumn(name, e.Type)}
}

func hasNamedOutput(e *bound.Expr) bool { return e.Op == bound.Call && len(e.Match.Func.Outputs) > 0 }

// file binds read_parquet and its kin. The columns depend on the arguments, so those are constants.
func (b *Binder) file(name string, call *pg.FuncCall) *bound.Source {
	check(b.Env.Access.RequireFiles(), nowhere)
	if b.defining != nil {
		refuse(call.Location, "%s in a view", name)
	}
	checkCallForm(call, name, funcs.SetReturning)
	args, names := b.arguments(call)
	for _, arg := range args {
		if arg.Op != bound.Const {
			refuse(arg.Location, "an argument of %s that is not a constant", name)
		}
	}
	if name == readPostgres {
		return b.remote(call, args, names)
	}
	var path string
	if len(args) == len(names)+1 {
		path, _ = args[0].Value.(string)
	}
	if path == "" {
		fail(call.Location, pgerr.UndefinedFunction, "function %s takes a path, and then options by name", name)
	}
	read := &plan.FileRead{Format: strings.TrimPrefix(name, "read_"), Path: path, Options: map[string]types.Value{}}
	for i, option := range names {
		read.Options[option] = args[i+1].Value
	}
	columns, err := b.FileColumns(read)
	check(err, nowhere)
	b.statement.Externals = append(b.statement.Externals, read.External(columns))
	return &bound.Source{Read: read, Columns: mapped(columns, func(c catalog.Column) *bound.Column { return b.newColumn(c.Name, c.Type) })}
}
