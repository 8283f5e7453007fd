package commit

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// attempt is one DuckLake transaction, which commits only as the snapshot after head.
type attempt struct {
	db       *meta.DB
	head     *meta.Snapshot
	catalog  *catalog.Catalog
	changes  []catalog.Change
	counters []meta.CounterChange
	writes   []*write
	move     *Move // instead of changes and writes
	info     meta.Info
	files
}

// write is the net change of one table.
type write struct {
	oid   catalog.OID
	table *meta.Table
	sets  []*stage.FileSet
	rows  [][]types.Value
}

func newAttempt(db *meta.DB, head *meta.Snapshot) *attempt {
	return &attempt{
		db: db, head: head, catalog: head.Catalog, files: files{db: db},
		info: meta.Info{Token: rand.Text(), Tenants: map[int64][]string{}},
	}
}

// admit adds a transaction, unless what was committed since it last looked rules it out.
func (a *attempt) admit(txn *Txn) error {
	next, err := a.define(txn)
	if err == nil {
		err = txn.Stage.Validate(txn.Catalog, next)
	}
	if err != nil {
		return err
	}
	a.catalog, a.changes = next, append(a.changes, txn.Changes...)
	if a.counters = append(a.counters, txn.Counters...); len(txn.Counters) == 0 {
		a.info.Transactions = append(a.info.Transactions, txn.Author)
	}
	for _, staged := range txn.Stage.Tables() {
		i := slices.IndexFunc(a.writes, func(w *write) bool { return w.oid == staged.OID })
		if i < 0 {
			i, a.writes = len(a.writes), append(a.writes, &write{oid: staged.OID, table: a.head.Table(next, next.Relation(staged.OID))})
		}
		w := a.writes[i]
		w.sets, w.rows = append(w.sets, staged.Files...), append(w.rows, staged.Rows...)
	}
	return nil
}

// run returns nil if the snapshot was made, and errRace if another writer made it.
func (a *attempt) run(ctx context.Context) error {
	if a.recordsState() {
		rows, err := a.head.StateRows(a.changes, a.counters)
		if err != nil {
			return err
		}
		a.writes = append(a.writes, &write{table: a.head.State, rows: rows})
	}
	for _, w := range a.writes {
		a.noteTenants(w)
		if err := a.writeRows(ctx, w); err != nil {
			return err
		}
	}
	sent, err := a.transact(ctx)
	if sent && err != nil {
		return a.resolve(ctx, err)
	}
	return err
}

// noteTenants lets every gateway keep its copies of the other tenants.
func (a *attempt) noteTenants(w *write) {
	if w.table.Tenant < 0 || len(a.changes) > 0 {
		return
	}
	var tenants []string
	for _, set := range w.sets {
		if set.Table.Tenant != w.table.Tenant {
			return
		}
		tenants = append(tenants, set.Tenants()...)
	}
	for _, row := range w.rows {
		tenants = append(tenants, stage.TenantOf(w.table, row))
	}
	slices.Sort(tenants)
	a.info.Tenants[w.table.ID] = slices.Compact(tenants)
}

// transact runs the DuckLake transaction. sent says that it got as far as COMMIT.
func (a *attempt) transact(ctx context.Context) (sent bool, err error) {
	done, err := a.db.Turn(ctx)
	if err != nil {
		return false, err
	}
	defer done()
	conn, err := a.db.Engine.Conn()
	if err != nil {
		return false, err
	}
	if err = a.fill(ctx, conn); err == nil {
		sent = true
		_, err = conn.Exec(context.WithoutCancel(ctx), "COMMIT")
	}
	if err != nil {
		conn.Close() // which rolls back
	} else {
		conn.Release()
	}
	return sent, err
}

func (a *attempt) fill(ctx context.Context, conn *engine.Conn) error {
	if err := execAll(ctx, conn, "BEGIN"); err != nil {
		return err
	}
	if a.db.Shared() {
		current, err := conn.Rows(ctx, "SELECT CAST(id AS BIGINT) FROM "+meta.Lake+".current_snapshot()")
		if err != nil {
			return err
		}
		if current[0][0] != a.head.ID {
			return errRace
		}
	}
	info, err := a.info.SQL()
	if err != nil {
		return err
	}
	if err := execAll(ctx, conn, append(a.definitions(), info)...); err != nil {
		return err
	}
	if a.move != nil {
		return a.letWrite(ctx, conn, a.move.Table, a.move.SQL)
	}
	for _, w := range a.writes {
		if err := a.addRows(ctx, conn, w); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) addRows(ctx context.Context, conn *engine.Conn, w *write) error {
	for _, set := range w.sets {
		var err error
		if set.Registrable && set.Table.Tenant == w.table.Tenant && a.db.CanRegister(w.table) {
			a.registered = append(a.registered, set)
			err = execAll(ctx, conn, fmt.Sprintf("CALL ducklake_add_data_files('%s', %s, %s, schema => %s, hive_partitioning => %t)",
				meta.Lake, ducksql.String(w.table.Name), ducksql.Strings(set.Paths("")), ducksql.String(w.table.Schema), w.table.Tenant >= 0))
		} else {
			err = a.insert(ctx, conn, w.table, "SELECT * "+stage.From(set.Paths("")))
		}
		if err != nil {
			return err
		}
	}
	if len(w.rows) == 0 {
		return nil
	}
	from, release := stage.Feed(a.db.Engine, w.table, w.rows)
	defer release()
	return a.insert(ctx, conn, w.table, stage.Stored(w.table, from))
}

// resolve learns what became of a COMMIT that failed. DuckLake reports
// a lost race, a refusal and a lost answer alike, so only the catalog can tell.
func (a *attempt) resolve(ctx context.Context, failure error) error {
	a.doubted = true
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	for {
		token, exists, err := a.db.Token(ctx, a.head.ID+1)
		switch {
		case err == nil && !exists:
			return &pgerr.Error{Code: pgerr.IOError, Message: "could not commit to the lake", Hint: "The server log has the cause.", Cause: failure}
		case err == nil && token == a.info.Token:
			return nil
		case err == nil:
			return errRace
		case ctx.Err() != nil, engine.IsFatal(err):
			return &pgerr.Error{
				Code: pgerr.TransactionResolutionUnknown, Message: "the lake's catalog did not say whether the transaction was committed",
				Hint: "Look for its effects before running it again.", Cause: failure,
			}
		}
		time.Sleep(maxBackoff)
	}
}

func execAll(ctx context.Context, conn *engine.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
