package commit

import (
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// Lineage is what a transaction adds to the tables of meta.Lineage. One that adds anything commits alone,
// so that all the rows of its snapshot are its own.
type Lineage struct {
	Steps []meta.Step
	// Fresh are those of the steps that the transaction made. Each attempt tells them its snapshot.
	Fresh []meta.Step
	// Rows may be nil.
	Rows *stage.FileSet
}

// addLineage adds the writes that store steps.
func (a *attempt) addLineage() error {
	for _, step := range a.lineage.Fresh {
		step.Committed = a.head.ID + 1
	}
	if len(a.lineage.Steps) == 0 {
		return nil
	}
	steps := &write{relation: &catalog.Relation{}, table: a.head.Lineage.Steps}
	for _, step := range a.lineage.Steps {
		row, err := step.Row(a.head)
		if err != nil {
			return err
		}
		tenant := row[0].(string)
		steps.log, steps.tenants = append(steps.log, stage.Change{Fresh: true, Row: row, To: tenant}), append(steps.tenants, tenant)
	}
	a.writes = append(a.writes, steps)
	if set := a.lineage.Rows; set != nil {
		a.writes = append(a.writes, &write{relation: &catalog.Relation{}, table: a.head.Lineage.Rows, sets: []*stage.FileSet{set}, tenants: set.Tenants()})
	}
	return nil
}

// lineageTables returns the statements that make those of the tables that are needed for the first time.
func (a *attempt) lineageTables() (statements []string) {
	for _, table := range []*meta.Table{a.head.Lineage.Steps, a.head.Lineage.Rows} {
		if table.ID == meta.Planned && slices.ContainsFunc(a.writes, func(w *write) bool { return w.table == table }) {
			statements = slices.Concat(statements, []string{"CREATE SCHEMA IF NOT EXISTS " + meta.SchemaSQL(meta.HiddenSchema)}, table.CreateSQL())
		}
	}
	return statements
}
