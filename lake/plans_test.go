package lake

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/stage"
)

// set gives new values by column, in terms of the old row t.
type set map[int]string

// changing plans an update, or with no values a delete, of the rows t that meet a condition.
func changing(relation *catalog.Relation, scope catalog.Scope, values set, where string, reads ...plan.Read) *plan.Write {
	width := len(relation.Columns)
	write := &plan.Write{Table: relation, Scope: scope, Action: plan.Update, RowID: width, Old: map[int]int{}, Assigned: slices.Collect(maps.Keys(values))}
	if values == nil {
		write.Action = plan.Delete
	}
	items := make([]string, 2*width+1)
	for i, column := range relation.Columns {
		items[i], items[width+1+i], write.Old[i] = stage.Named(i), stage.Named(i), width+1+i
		if value, assigned := values[i]; assigned {
			items[i] = ducksql.Cast(value, column.Type)
		}
	}
	items[width] = "t.rowid"
	write.Query = reading(relation, scope, "SELECT "+aliased(items)+" FROM @ AS t WHERE "+where)
	write.Query.Columns = slices.Concat(stage.ColumnTypes(relation), []types.Type{types.Of(types.Int8)}, stage.ColumnTypes(relation))
	write.Query.Reads = append(write.Query.Reads, reads...)
	return write
}

// react plans CASCADE and SET NULL for a foreign key of one column.
func react(child *catalog.Relation, key *catalog.Constraint, scope catalog.Scope, changed bool, keys plan.Read) (*plan.Write, error) {
	column := key.Columns[0]
	pairs := fmt.Sprintf("FROM %s AS k WHERE k.c0 = t.c%d", plan.Hole(1), column)
	var values set
	if changed {
		values = set{column: "(SELECT k.c1 " + pairs + ")"}
	} else if key.References.OnDelete == catalog.SetNull {
		values = set{column: "NULL"}
	}
	return changing(child, scope, values, "EXISTS ("+pairs+")", keys), nil
}

func execute(txn *Txn, steps ...plan.Step) (int64, error) {
	count, _, err := txn.Execute(ctx, &plan.Statement{Steps: steps, React: react})
	return count, err
}

// change runs an update or a delete as a session would.
func change(txn *Txn, name string, scope catalog.Scope, values set, where string) error {
	if txn.settings.Isolation == ReadCommitted {
		if err := txn.Advance(ctx); err != nil {
			return err
		}
	}
	_, err := execute(txn, changing(table(txn, name), scope, values, where))
	return err
}

func (f *fixture) change(name string, scope catalog.Scope, values set, where string) {
	f.t.Helper()
	f.commit(func(txn *Txn) error { return change(txn, name, scope, values, where) })
}

// lock runs SELECT c1 FOR UPDATE or one of its kin.
func lock(txn *Txn, name string, scope catalog.Scope, clauses string, target plan.LockTarget, skip bool) ([][]types.Value, error) {
	query := reading(table(txn, name), scope, "SELECT c1 AS c0, rowid AS c1 FROM @ "+clauses)
	query.Columns = []types.Type{types.Of(types.Int8), types.Of(types.Int8)}
	target.Read, target.RowID = query.Reads[0].(*plan.TableRead), 1
	target.Read.SkipLocked = skip
	_, result, err := txn.Execute(ctx, &plan.Statement{
		Steps: []plan.Step{&plan.Lock{Query: query, Targets: []plan.LockTarget{target}}}, Counted: -1,
		Result: &plan.Query{SQL: plan.Text("SELECT c0 FROM " + plan.Hole(0)), Reads: []plan.Read{&plan.OutputRead{}}},
	})
	if err != nil {
		return nil, err
	}
	return drain(result)
}

// keyed creates a table (tenant_id, id PRIMARY KEY, n), in which n may refer to a parent's id.
func (f *fixture) keyed(name string, parent *catalog.Reference) {
	f.t.Helper()
	f.commit(func(txn *Txn) error {
		relation := define(txn, name, "tenant_id text", "id int8!", "n int8")
		relation.Constraints = []catalog.Constraint{{OID: txn.NewOID(false), Name: name + "_pkey", Kind: catalog.PrimaryKey, Columns: []int{1}}}
		if parent != nil {
			relation.Constraints = append(relation.Constraints,
				catalog.Constraint{OID: txn.NewOID(false), Name: name + "_n_fkey", Kind: catalog.ForeignKey, Columns: []int{2}, References: parent})
		}
		return put(txn, relation, &catalog.Relation{
			OID: relation.Constraints[0].OID, Schema: relation.Schema, Name: name + "_pkey", Kind: catalog.KindIndex, Owner: relation.Owner,
			Index: &catalog.Index{Table: relation.OID, Uses: []int16{2}},
		})
	})
}

func (f *fixture) reference(parent string, onDelete, onUpdate catalog.Reaction) *catalog.Reference {
	relation := f.table(parent)
	return &catalog.Reference{Table: relation.OID, Key: relation.Constraints[0].OID, Columns: []int{1}, OnDelete: onDelete, OnUpdate: onUpdate}
}

const pairs = "SELECT c1, c2 FROM @ ORDER BY c1"

func series(from, to int, n string) string {
	return fmt.Sprintf("SELECT NULL, range, %s FROM range(%d, %d)", strings.ReplaceAll(n, "id", "range"), from, to)
}

// blocked starts work, and returns once that waits for a lock. The function waits for its end.
func (f *fixture) blocked(work func() error) func() error {
	f.t.Helper()
	before, done := f.locks.Waiting(), make(chan error, 1)
	go func() { done <- work() }()
	for f.locks.Waiting() == before {
		select {
		case err := <-done:
			f.t.Fatalf("it did not wait, and gave %v", err)
		case <-time.After(time.Millisecond):
		}
	}
	return func() error { return <-done }
}

func (f *fixture) beginAt(level Isolation) *Txn {
	txn := f.begin()
	txn.Configure(Settings{Isolation: level})
	return txn
}
