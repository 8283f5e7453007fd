package lineage

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/tenant"
)

// tracer answers one call. Its SQL has holes for reads, which it numbers throughout.
//
// Within the package an error travels as a panic of type failure, which try recovers.
type tracer struct {
	Reader
	ctx    context.Context
	access *tenant.Access

	reads []plan.Read
	// tables are the engine's, to be dropped at the end unless an answer has taken them. filled finds one by its query.
	tables   []string
	filled   map[string]table
	embedded map[*plan.Query]string

	catalogs  map[int64]*catalog.Catalog
	versions  map[versionKey]*version
	inputs    map[inputKey]*input
	histories map[catalog.OID]*history
	// steps has, by ID, all that have been read, and stored those of each snapshot.
	steps  map[string]*plan.Derivation
	stored map[int64][]meta.Step

	firstRow firstRow
	findings
}

// findings are what a trace has learned besides cells.
type findings struct {
	restricted, equivalent, partial bool
	// found says that the first cell is there, with this value.
	found bool
	value types.Value
	// admin and granted are the rights on which it relied.
	admin   bool
	granted map[*catalog.Relation]right
}

func (f findings) status() string {
	switch {
	case f.restricted:
		return "restricted"
	case f.partial:
		return "partial"
	case f.equivalent:
		return "equivalent"
	}
	return "exact"
}

func (r Reader) newTracer(ctx context.Context) *tracer {
	access := *r.Env.Access.Today()
	access.Catalog = access.Catalog.With(r.Txn.Catalog().Temporaries()...) // with any that the statement has captured
	return &tracer{
		Reader: r, ctx: ctx, access: &access, filled: map[string]table{}, embedded: map[*plan.Query]string{}, catalogs: map[int64]*catalog.Catalog{}, versions: map[versionKey]*version{},
		inputs: map[inputKey]*input{}, histories: map[catalog.OID]*history{}, steps: map[string]*plan.Derivation{}, stored: map[int64][]meta.Step{},
		findings: findings{admin: access.IsAdmin(), granted: map[*catalog.Relation]right{}},
	}
}

func (t *tracer) close() { t.Lake.DropTables(t.tables...) }

type failure struct{ err error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func try(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

// hole is a FROM item for a read.
func (t *tracer) hole(read plan.Read) string {
	t.reads = append(t.reads, read)
	return plan.Hole(len(t.reads) - 1)
}

// query keeps only the reads that some SQL has.
func (t *tracer) query(sql string) *plan.Query {
	query, parts := &plan.Query{}, strings.Split(sql, "\x00")
	for i := 1; i < len(parts); i += 2 {
		parts[i], query.Reads = plan.Hole(len(query.Reads)), append(query.Reads, t.reads[must(strconv.Atoi(parts[i]))])
	}
	query.SQL = plan.Text(strings.Join(parts, ""))
	return query
}

func (t *tracer) rows(sql string) [][]types.Value {
	query := t.query(sql)
	return must(t.Txn.Run(t.ctx, string(query.SQL), query.Reads))
}

// table is one of the engine's.
type table struct {
	name  string
	count int64
}

func (t *tracer) newTable() string {
	t.tables = append(t.tables, t.Lake.NewTable())
	return t.tables[len(t.tables)-1]
}

// fill makes a table of a query's rows, once.
func (t *tracer) fill(format string, args ...any) table {
	sql := fmt.Sprintf(format, args...)
	if _, done := t.filled[sql]; !done {
		name := t.newTable()
		t.filled[sql] = table{name, t.rows("CREATE TABLE " + name + " AS " + sql)[0][0].(int64)}
	}
	return t.filled[sql]
}

// String lets a table stand in SQL.
func (t table) String() string { return t.name }

// as runs work with a step's own settings, and keeps its errors from quoting what the writer wrote or read.
func (t *tracer) as(env *funcs.Env, work func()) {
	own := t.ctx
	t.ctx = funcs.WithEnv(own, env)
	err := try(work)
	t.ctx = own
	check(discreet(err))
}

func unionAll(queries []string) string { return "(" + strings.Join(queries, " UNION ALL ") + ")" }

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func kept[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func columnList(positions []int) string {
	if len(positions) == 0 {
		return "true AS present"
	}
	return strings.Join(mapped(positions, plan.ColumnName), ", ")
}
