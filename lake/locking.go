package lake

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/journal"
	"github.com/lakegate/lakegate/lake/locks"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// maxLocks is how many locks a transaction takes one by one, before it turns to whole ones.
const maxLocks = 100_000

// outcome says whether rows were as a query saw them when they came to be locked.
type outcome int

const (
	current outcome = iota
	// stale says that the transaction has moved on, to a view in which the query must run again.
	stale
	// renumbered is stale, and the ids that the query gave may be others by now.
	renumbered
)

func wholes(lock locks.Lock, tenants []string) []locks.Lock {
	all := make([]locks.Lock, len(tenants))
	for i, tenant := range tenants {
		all[i] = locks.Lock{Space: lock.Space, Whole: true, Tenant: tenant, Strength: lock.Strength}
	}
	return all
}

func (t *Txn) bounded(wanted []locks.Lock) []locks.Lock {
	if t.locks.Count() > maxLocks {
		return locks.Widen(wanted)
	}
	return wanted
}

// acquire takes locks on one table, unless that is temporary, and returns the transactions that wrote under conflicting ones and that v does not see.
func (t *Txn) acquire(ctx context.Context, v view, wanted []locks.Lock, noWait bool) (unseen []*journal.Record, complete bool, err error) {
	if len(wanted) == 0 || catalog.IsTemporary(wanted[0].Space.Table) {
		return nil, true, nil
	}
	if err := t.locks.Acquire(ctx, t.bounded(wanted), locks.Wait{Never: noWait, Timeout: t.settings.LockTimeout}); err != nil {
		return nil, false, err
	}
	unseen, complete = t.lake.journal.Unseen(v.snapshot.ID, v.after, wanted)
	return unseen, complete, nil
}

// wrote notes the locks under which something was changed or referred to, for those who take them next.
func (t *Txn) wrote(held []locks.Lock) {
	for _, lock := range t.bounded(held) {
		if own := lock.Item.Row >= stage.FirstProvisional || catalog.IsTemporary(lock.Space.Table); !own && !slices.Contains(t.writes[max(len(t.writes)-8, 0):], lock) {
			t.writes = append(t.writes, lock)
		}
	}
}

// awaitAll waits until the transactions have left the queue, and returns those that committed.
func awaitAll(ctx context.Context, records []*journal.Record) (committed []*journal.Record, err error) {
	for _, record := range records {
		if ok, err := record.Wait(ctx); err != nil {
			return nil, err
		} else if ok {
			committed = append(committed, record)
		}
	}
	return committed, nil
}

// catchUp moves a READ COMMITTED transaction past the others.
func (t *Txn) catchUp(ctx context.Context, records []*journal.Record) error {
	if _, err := awaitAll(ctx, records); err != nil || len(records) == 0 || t.settings.Isolation != ReadCommitted {
		return err
	}
	return t.advance(ctx)
}

// lockRows locks rows that a query has read in v. It does not wait for a writer that has joined the commit queue:
// the transaction builds on that one's changes, commits no earlier, and fails with it.
func (t *Txn) lockRows(ctx context.Context, v view, table *catalog.Relation, wanted []locks.Lock, noWait bool) (outcome, error) {
	staged := func(lock locks.Lock) bool { return lock.Item.Row >= stage.FirstProvisional }
	if len(v.after) > 0 && slices.ContainsFunc(wanted, func(lock locks.Lock) bool { return lock.Whole || staged(lock) && v.queuedRow(table.OID, lock.Item.Row) }) {
		return renumbered, t.catchUp(ctx, v.after)
	}
	wanted = slices.DeleteFunc(slices.Clone(wanted), staged)
	held := t.locks.Count()
	unseen, complete, err := t.acquire(ctx, v, wanted, noWait)
	if err != nil {
		return current, err
	}
	forgotten := !complete && t.locks.Count() > held
	if t.settings.Isolation != ReadCommitted {
		t.unsure, forgotten = t.unsure || !complete, false // a lock that it had may be a whole one, taken for other rows
	}
	switch {
	case len(unseen) == 0 && !forgotten:
		return current, nil
	case t.settings.Isolation != ReadCommitted:
		if unseen, err = awaitAll(ctx, unseen); err != nil {
			return current, err
		}
		return current, conflictWith(unseen, wanted)
	case wanted[0].Whole || slices.ContainsFunc(unseen, func(r *journal.Record) bool { return r.Staged == nil }):
		if _, err := awaitAll(ctx, unseen); err != nil {
			return stale, err
		}
	default:
		t.after = t.lake.journal.Merge(t.after, unseen)
	}
	return stale, t.advance(ctx)
}

var errConcurrentDelete = pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent delete")

// conflictWith fails if one of the transactions has changed a locked row, rather than just referred to it.
func conflictWith(others []*journal.Record, wanted []locks.Lock) error {
	for _, lock := range wanted {
		lock.Strength = min(lock.Strength, plan.ForNoKeyUpdate)
		i := slices.IndexFunc(others, func(other *journal.Record) bool { return other.Wrote(lock) })
		if i < 0 {
			continue
		}
		for _, segment := range others[i].Staged.Table(lock.Space.Table) {
			if slices.ContainsFunc(segment.Log, func(c stage.Change) bool { return c.Row == nil && c.ID == lock.Item.Row }) {
				return errConcurrentDelete
			}
		}
		return errConcurrentUpdate
	}
	return nil
}

// presence is the lock that each writer of a table holds, and that conflicts only with excluding writers.
func presence(table *catalog.Relation, tenant string) locks.Lock {
	return locks.Lock{Space: locks.Space{Table: table.OID, Key: table.OID}, Item: locks.Item{Value: tenant}, Tenant: tenant, Strength: plan.ForKeyShare}
}

func (t *Txn) enter(ctx context.Context, table *catalog.Relation, tenant string) error {
	return t.lockTable(ctx, presence(table, tenant))
}

// Exclude waits for the transactions that write a table's rows in a scope, and keeps others out until this one ends.
func (t *Txn) Exclude(ctx context.Context, table *catalog.Relation, scope catalog.Scope) error {
	return t.lake.watch(t.exclude(ctx, table, tenantOf(scope)))
}

// exclude waits for those who write a tenant's rows of a table, or with "" anyone's, and keeps others out.
func (t *Txn) exclude(ctx context.Context, table *catalog.Relation, tenant string) error {
	return t.lockTable(ctx, locks.Lock{Space: presence(table, tenant).Space, Whole: true, Tenant: tenant, Strength: plan.ForUpdate})
}

func (t *Txn) lockTable(ctx context.Context, lock locks.Lock) error {
	held := []locks.Lock{lock}
	unseen, _, err := t.acquire(ctx, t.view(), held, false)
	if err != nil {
		return err
	}
	if t.wrote(held); lock.Whole {
		unseen = append(unseen, t.after...)
	}
	return t.catchUp(ctx, unseen)
}

// lockStep runs a query that locks its rows, and again for as long as it finds one changed.
func (e *execution) lockStep(ctx context.Context, step *plan.Lock, staged stage.State) (*rowset, error) {
	e.skipping = map[*plan.TableRead]plan.Strength{}
	for _, target := range step.Targets {
		e.skipping[target.Read] = target.Strength
	}
	var first *rowset
	for held := e.locks.Count(); ; {
		v := e.viewOf(staged)
		rows, err := e.collect(ctx, v, step.Query, func(query *plan.Query) (*rowset, error) {
			table, count, err := e.spool(ctx, v, query)
			rows := &rowset{columns: query.Columns, from: table}
			if err != nil {
				return nil, err
			}
			few, err := e.recall(ctx, rows, count)
			return cmp.Or(few, rows), err
		})
		if err != nil {
			return nil, err
		}
		// Rows that have come to qualify are left out, unless they may be filling a LIMIT.
		if first != nil && !first.bulk() && len(rows.rows) > len(first.rows) {
			for _, target := range step.Targets {
				rows = rows.where(among(target.RowID, first.project(target.RowID), ""))
			}
		}
		switch outcome, err := e.lockTargets(ctx, v, step, rows); {
		case outcome == current || err != nil:
			return rows, err
		case skipsLocked(step.Query):
			e.locks.ReleaseTo(held)
		case outcome == renumbered:
			first = nil
		case first == nil:
			first = rows
		}
	}
}

func (e *execution) lockTargets(ctx context.Context, v view, step *plan.Lock, rows *rowset) (outcome, error) {
	claimed := len(e.claims)
	for _, target := range step.Targets {
		read := target.Read
		if meta.HidesRowID(read.Table) {
			return current, pgerr.Unsupported("locking the rows of a table that has a column named rowid")
		}
		ids := rows.where(anyNull(target.RowID).not()).project(target.RowID)
		outcome, err := e.lockRows(ctx, v, read.Table, lockIDs(read, ids, 0, target.Strength), target.NoWait || read.SkipLocked && !ids.bulk())
		switch {
		case errors.Is(err, locks.ErrBusy) && read.SkipLocked:
			outcome, err = stale, nil
		case errors.Is(err, locks.ErrBusy):
			err = pgerr.New(pgerr.LockNotAvailable, `could not obtain lock on row in relation "%s"`, read.Table.Name)
		case errors.Is(err, errConcurrentDelete):
			err = errConcurrentUpdate
		}
		if outcome != current || err != nil {
			e.claims = e.claims[:claimed]
			return outcome, err
		}
		if target.Strength != plan.ForKeyShare {
			e.claim(v, read.Table, read.Scope, ids)
		}
	}
	return current, nil
}

// lockIDs lists the locks on the rows whose ids are at a position.
func lockIDs(read *plan.TableRead, rows *rowset, position int, strength plan.Strength) (wanted []locks.Lock) {
	lock := locks.Lock{Space: locks.Space{Table: read.Table.OID}, Tenant: tenantOf(read.Scope), Strength: strength}
	if rows.bulk() {
		return locks.Widen([]locks.Lock{lock})
	}
	for _, row := range rows.rows {
		lock.Item.Row = row[position].(int64)
		wanted = append(wanted, lock)
	}
	return wanted
}

// lockedRows returns a segment that hides the rows of a read that others have locked. all says that they have locked every row.
func (e *execution) lockedRows(read *plan.TableRead) (hidden *stage.Segment, all bool) {
	strength, known := e.skipping[read]
	if !known {
		strength = plan.ForUpdate
	}
	ids, all := e.locks.Blocked(locks.Lock{Space: locks.Space{Table: read.Table.OID}, Whole: true, Tenant: tenantOf(read.Scope), Strength: strength})
	hidden = &stage.Segment{Relation: read.Table, Log: make([]stage.Change, len(ids)), Replaces: true}
	for i, id := range ids {
		hidden.Log[i].ID = id
	}
	return hidden, all
}

func nullOf(t types.Type) string { return ducksql.Literal(nil, t) }
