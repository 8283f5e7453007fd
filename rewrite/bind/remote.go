package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/rewrite/bound"
)

const readPostgres = "read_postgres"

// remote binds read_postgres, whose arguments are constants.
func (b *Binder) remote(call *pg.FuncCall, args []*bound.Expr, names []string) *bound.Source {
	read := &plan.RemoteRead{}
	if len(args) == 2 && len(names) == 0 {
		read.Source, _ = args[0].Value.(string)
		read.Path, _ = args[1].Value.(string)
	}
	if read.Source == "" || read.Path == "" {
		fail(call.Location, pgerr.UndefinedFunction, "function %s takes the name of a source, and that of a table", readPostgres)
	}
	var err error
	read.Described, err = b.FileColumns(&read.FileRead)
	check(err, nowhere)
	b.statement.Externals = append(b.statement.Externals, read.External(read.Described))
	return &bound.Source{Read: read, Columns: mapped(read.Described, func(c catalog.Column) *bound.Column { return b.newColumn(c.Name, c.Type) })}
}
