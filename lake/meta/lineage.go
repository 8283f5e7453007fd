package meta

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/column"
)

// Lineage is two append-only tables, each made by the first commit that needs it, and read only at the latest snapshot.
// Both start with a tenant, or NoTenant, by which they are partitioned.
//
// Steps, _lakegate.lineage_steps, has a row for each plan.Derivation:
//
//	version  the snapshot that added the row
//	target   the table that the step wrote, or 0 if the row is there only as one of another step's earlier ones
//	shape    is equal for steps that have the same edges
//	reads    the tables that the step, or an earlier one, read
//	body     the step as JSON
//
// Rows, _lakegate.lineage_rows, has the steps' witnesses and saved inputs:
//
//	version     the snapshot that the step read; once that has expired the row is of no use
//	step, part  the step's ID, and an input's position or plan.WitnessPart
//	row_id      the input row's rowid, as the step read it
//	data        the values, packed, or NULL for a row that had been deleted
type Lineage struct{ Steps, Rows *Table }

// NoTenant marks what belongs to none. It is no tenant's id.
const NoTenant = "*"

func (db *DB) lineageTables(inv *inventory, snapshot int64) Lineage {
	hidden := func(name string, names []string, oids ...types.OID) *Table {
		table := &Table{ID: Planned, Schema: HiddenSchema, Name: name, Dir: db.DataPath + HiddenSchema + "/" + name + "/", Partition: []string{ducksql.Ident(names[0])}}
		for i, oid := range oids {
			table.Columns = append(table.Columns, Column{ID: int64(i + 1), Name: names[i], Type: types.Of(oid), Stored: column.For(types.Of(oid))})
		}
		for _, stored := range inv.tables {
			if stored.schema.name == HiddenSchema && nameAt(stored.names, snapshot) == name {
				table.ID, table.Dir = stored.id, stored.dir
			}
		}
		return table
	}
	return Lineage{
		Steps: hidden("lineage_steps", []string{"tenant", "version", "target", "shape", "reads", "body"}, types.Text, types.Int8, types.Int8, types.Text, types.Text, types.Text),
		Rows:  hidden("lineage_rows", []string{"tenant", "version", "step", "part", "row_id", "data"}, types.Text, types.Int8, types.Text, types.Int4, types.Int8, types.Text),
	}
}

// Step is a plan.Derivation as a commit stores it.
type Step struct {
	*plan.Derivation
	// Own says that the commit has the step's rows. Otherwise the step is only an earlier one of another.
	Own bool
	// Reads lists the tables that it read, itself or through earlier steps.
	Reads []int64
	// Stored is the snapshot that added it.
	Stored int64
}

// Row returns the step's row in the snapshot after s.
func (step Step) Row(s *Snapshot) ([]types.Value, error) {
	tenant, target := cmp.Or(step.Owner, NoTenant), int64(0)
	if step.Own {
		target = int64(step.Target.OID)
	}
	body, err := json.Marshal(step.Derivation)
	reads := " "
	for _, oid := range step.Reads {
		reads += fmt.Sprint(oid, " ")
	}
	return []types.Value{tenant, s.ID + 1, target, step.Shape, reads, ducksql.Defuse(string(body))}, err
}

// StepFilter chooses steps. Its zero value takes them all.
type StepFilter struct {
	// Versions, if not nil, lists the snapshots that added them. They were added after After.
	Versions []int64
	After    int64
	// Reads, unless it is 0, is a table that they read.
	Reads int64
	// Latest keeps, of the steps that have one target, writer's tenant and shape, only the last, with the earlier ones that it may need.
	Latest bool
}

// Steps reads steps, in the order in which they were made.
func (db *DB) Steps(ctx context.Context, s *Snapshot, filter StepFilter) ([]Step, error) {
	if s.Lineage.Steps.ID == Planned || filter.Versions != nil && len(filter.Versions) == 0 {
		return nil, nil
	}
	from, where := s.Lineage.Steps.SQL(), fmt.Sprintf("version > %d AND version <= %d", filter.After, s.ID)
	if filter.Versions != nil {
		list, _ := json.Marshal(filter.Versions) // numbers cannot fail
		where += fmt.Sprintf(" AND version BETWEEN %d AND %d AND list_contains(%s, version)", slices.Min(filter.Versions), slices.Max(filter.Versions), list)
	}
	if filter.Reads != 0 {
		where += fmt.Sprintf(" AND version IN (SELECT version FROM %s WHERE contains(reads, ' %d '))", from, filter.Reads)
	}
	if filter.Latest {
		where += fmt.Sprintf(" AND version IN (SELECT max(version) FROM %s WHERE target <> 0 AND version <= %d GROUP BY target, tenant, shape)", from, s.ID)
	}
	rows, err := db.rowsInTurn(ctx, "SELECT version, target, body FROM "+from+" WHERE "+where)
	steps := make([]Step, len(rows))
	for i, row := range rows {
		steps[i] = Step{Stored: number(row[0]), Own: number(row[1]) != 0}
		if err := json.Unmarshal([]byte(ducksql.Restore(text(row[2]))), &steps[i].Derivation); err != nil {
			return nil, fmt.Errorf("a step of snapshot %d is damaged: %w", steps[i].Stored, err)
		}
	}
	slices.SortFunc(steps, func(a, b Step) int { return slices.Compare(a.order(), b.order()) })
	return steps, err
}

func (step Step) order() []int64 { return []int64{step.Stored, step.Sequence} }

// StepVersions lists the snapshots that have a step's rows in a table.
func (db *DB) StepVersions(ctx context.Context, s *Snapshot, table int64) (versions []int64, err error) {
	if s.Lineage.Steps.ID == Planned {
		return nil, nil
	}
	rows, err := db.rowsInTurn(ctx, fmt.Sprintf("SELECT DISTINCT version FROM %s WHERE target = %d AND version <= %d ORDER BY 1", s.Lineage.Steps.SQL(), table, s.ID))
	for _, row := range rows {
		versions = append(versions, number(row[0]))
	}
	return versions, err
}

// Writing is what a snapshot did to a table's rows.
type Writing struct {
	// Outside marks another writer's commit. Moves says that no row changed, and Replaces that some may have been updated.
	Outside, Moves, Replaces bool
}

// Writings has the snapshots, of those that have not expired, that wrote to a table.
func (db *DB) Writings(ctx context.Context, table *Table) (map[int64]Writing, error) {
	rows, err := db.query(ctx, "writings.sql", args{"table": table.ID})
	writings := map[int64]Writing{}
	for _, row := range rows {
		var adds, removes bool
		for kind, id := range changeEntries(text(row[1])) {
			adds, removes = adds || id == table.ID && addsRows[kind], removes || id == table.ID && removesRows[kind]
		}
		writings[number(row[0])] = Writing{Outside: number(row[2]) == 0, Moves: number(row[3]) != 0 || !adds, Replaces: removes}
	}
	return writings, err
}

// TransactionsOf lists the gateway's transactions in one snapshot, unless that has expired.
func (db *DB) TransactionsOf(ctx context.Context, snapshot int64) ([]plan.Transaction, error) {
	rows, err := db.query(ctx, "SELECT commit_extra_info FROM $meta.ducklake_snapshot_changes WHERE snapshot_id = $id", args{"id": snapshot})
	var info Info
	if len(rows) == 0 || json.Unmarshal([]byte(text(rows[0][0])), &info) != nil {
		return nil, err
	}
	return info.Transactions, nil
}
