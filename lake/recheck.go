package lake

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/commit"
	"github.com/lakegate/lakegate/lake/journal"
	"github.com/lakegate/lakegate/lake/locks"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// Locks order the transactions of one process. This file guards against everyone else: other gateways and plain
// DuckDB. Where one of those has written since the transaction looked, the committer has it check its work again on
// the snapshot that it is about to follow. So it does for a foreign key that is newer than the work.
// Rows are compared by value, as an outside writer's stamps can be wrong.

// claim is committed rows that the transaction has locked, and relies on to be as it saw them.
type claim struct {
	view  view
	table *catalog.Relation
	scope catalog.Scope
	ids   *rowset
}

func (t *Txn) claim(v view, table *catalog.Relation, scope catalog.Scope, ids *rowset) {
	if !ids.empty() && !table.Temporary() && (t.lake.db.Shared() || t.unsure) {
		t.claims = append(t.claims, claim{view{snapshot: v.snapshot, after: v.after}, table, scope, ids})
	}
}

// disturbed reports whether a table's rows of a tenant may have been changed after a snapshot, unknown to the locks.
func (t *Txn) disturbed(head *meta.Snapshot, table catalog.OID, since int64, tenant string) bool {
	version := head.Version(table)
	if version == nil || !t.lake.db.Shared() && !t.unsure {
		return false
	}
	commits, complete := version.CommitsAfter(since, tenant)
	return !complete || slices.ContainsFunc(commits, func(c meta.Commit) bool { return !c.Local || t.unsure || t.lake.journal.Doubted(c.Token) })
}

// recheck runs in the committer, while the transaction's own goroutine waits for it.
func (t *Txn) recheck(ctx context.Context, head *meta.Snapshot, next *catalog.Catalog) error {
	v := view{snapshot: head, catalog: next, staged: t.stage.State}
	for _, record := range t.after {
		if _, state := record.Outcome(); state == journal.Queued {
			v.after = append(v.after, record)
		}
	}
	return t.recheckIn(ctx, v)
}

// blame turns a statement's violation into 40001 if the earlier statements have collided with
// another gateway's commit, as they then show rows that can never be, such as two with one key.
func (t *Txn) blame(ctx context.Context, err error) error {
	if pgerr.Is(err, pgerr.UniqueViolation) && len(t.deferral.pending) == 0 && pgerr.Is(t.recheckIn(ctx, t.view()), pgerr.SerializationFailure) {
		return errConcurrentUpdate
	}
	return err
}

func (t *Txn) recheckIn(ctx context.Context, v view) error {
	if !t.lake.db.Shared() && !t.unsure && t.firstWrite.Catalog == v.snapshot.Catalog {
		return nil
	}
	e, head, next := &execution{Txn: t}, v.snapshot, v.catalog
	defer e.close()
	if err := e.recheckClaims(ctx, head, next); err != nil {
		return err
	}
	for _, oid := range v.staged.Tables() {
		if err := e.recheckConstraints(ctx, v, next.Relation(oid)); err != nil {
			return err
		}
	}
	return nil
}

// recheckClaims spares the rows that no commit has listed as replaced. Comparing takes two scans for each claim, while all other commits wait.
func (e *execution) recheckClaims(ctx context.Context, head *meta.Snapshot, next *catalog.Catalog) error {
	// The first claim on a tenant's rows of a table is the oldest, so its list serves the others.
	lists := map[commit.Read]condition{}
	for _, c := range e.claims {
		part := commit.Read{Table: c.table.OID, Tenant: tenantOf(c.scope)}
		if next.Relation(part.Table) == nil || !e.disturbed(head, part.Table, c.view.snapshot.ID, part.Tenant) {
			continue
		}
		if !c.ids.bulk() {
			if _, known := lists[part]; !known {
				lists[part] = e.replacedSince(ctx, head.Version(part.Table), c.view.snapshot.ID, part.Tenant)
			}
			c.ids = c.ids.where(lists[part])
		}
		if c.ids.empty() {
			continue
		}
		if err := e.recheckClaim(ctx, head, c); err != nil {
			return err
		}
	}
	return nil
}

// replacedSince holds for the rowids in memory that commits after a snapshot may have updated or deleted.
func (t *Txn) replacedSince(ctx context.Context, version *meta.Version, since int64, tenant string) condition {
	commits, complete := version.CommitsAfter(since, tenant)
	if !complete || slices.ContainsFunc(commits, func(c meta.Commit) bool { return c.Rewrites }) {
		return always
	}
	ids, err := t.lake.db.Replaced(ctx, version.Table, commits)
	if err != nil {
		return always
	}
	return among(0, &rowset{rows: ids}, "")
}

func (e *execution) recheckClaim(ctx context.Context, head *meta.Snapshot, c claim) error {
	now, _, err := view{snapshot: head, catalog: head.Catalog}.slice(&plan.TableRead{Table: head.Catalog.Relation(c.table.OID), Scope: c.scope})
	if err != nil {
		return err
	}
	done, err := e.lake.db.Turn(ctx)
	if err != nil {
		return err
	}
	defer done()
	groups := c.bySnapshot()
	for _, snapshot := range slices.Sorted(maps.Keys(groups)) {
		then, ids := now, e.fromItem(groups[snapshot])
		then.Snapshot = snapshot
		rows := func(slice meta.Slice) string {
			return fmt.Sprintf("SELECT %s.rowid, %[1]s.* %s AND %[1]s.rowid IN (FROM %[3]s)", meta.Alias, slice.Scan(), ids)
		}
		changed, err := e.lake.db.Rows(ctx, "SELECT 1 FROM ("+rows(then)+" EXCEPT "+rows(now)+") LIMIT 1")
		if err != nil || len(changed) > 0 { // the snapshot may have expired, or had other columns
			failure := *errConcurrentUpdate
			failure.Cause = err
			return &failure
		}
	}
	return nil
}

// bySnapshot groups the rows by the snapshot that has them as they were seen. One that was seen in a queued transaction
// is in that one's snapshot, and while there is none yet, that one's own check stands for it.
func (c claim) bySnapshot() map[int64]*rowset {
	if c.ids.bulk() {
		return map[int64]*rowset{c.view.snapshot.ID: c.ids}
	}
	groups := map[int64]*rowset{}
	for _, row := range c.ids.rows {
		lock := locks.Lock{Space: locks.Space{Table: c.table.OID}, Item: locks.Item{Row: row[0].(int64)}, Strength: plan.ForShare}
		snapshot, state := c.view.snapshot.ID, journal.Committed
		for _, record := range c.view.after {
			if record.Wrote(lock) {
				snapshot, state = record.Outcome()
			}
		}
		if state == journal.Committed && lock.Item.Row < stage.FirstProvisional {
			if groups[snapshot] == nil {
				groups[snapshot] = &rowset{columns: c.ids.columns}
			}
			groups[snapshot].rows = append(groups[snapshot].rows, row)
		}
	}
	return groups
}

func (e *execution) recheckConstraints(ctx context.Context, v view, table *catalog.Relation) error {
	segments := v.staged.Table(table.OID)
	for _, tenant := range segments.Tenants() {
		scope := catalog.Scope{All: tenant == "", Tenant: tenant}
		disturbed := func(s side) bool { return e.disturbed(v.snapshot, s.table.OID, e.firstWrite.ID, tenantOf(s.scope)) }
		for i := range table.Constraints {
			var broken []types.Value
			var err error
			switch c := &table.Constraints[i]; {
			case c.Computed && disturbed(side{table: table, scope: scope}):
				broken, err = e.repeatedEntry(ctx, v, table, scope, c)
			case c.IsPlainKey() && disturbed(side{table: table, scope: scope}):
				in := side{table: table, scope: scope, columns: withTenant(table, c.Columns)}
				var keys *rowset
				if keys, err = e.stagedKeys(in, segments); err == nil {
					broken, err = e.duplicate(ctx, v, in, c, keys.where(keyed(c, upTo(len(in.columns)))), false)
				}
			case c.Kind == catalog.ForeignKey && disturbed(newLink(v.catalog, table, c, scope).parent):
				broken, err = e.stagedOrphan(ctx, v, newLink(v.catalog, table, c, scope), segments)
			}
			if broken != nil || err != nil {
				return conflictUnless(err)
			}
		}
		if !segments.Replaces() {
			continue
		}
		for _, referrer := range v.catalog.Referrers(table.OID) {
			if l := newLink(v.catalog, referrer.Table, referrer.Key, scope); disturbed(l.child) || e.overlooked(v.snapshot, referrer) {
				if broken, err := e.newOrphan(ctx, v, l); broken != nil || err != nil {
					return conflictUnless(err)
				}
			}
		}
	}
	return nil
}

// overlooked reports whether another transaction has added a foreign key since the first write.
func (t *Txn) overlooked(head *meta.Snapshot, referrer catalog.Referrer) bool {
	knows := func(snapshot *meta.Snapshot) bool {
		table := snapshot.Catalog.Relation(referrer.Table.OID)
		return table != nil && table.Constraint(referrer.Key.OID) != nil
	}
	return knows(head) && !knows(t.firstWrite)
}

func conflictUnless(err error) error {
	if err != nil {
		return err
	}
	return errConcurrentUpdate
}

// stagedKeys gives a side's columns, and then the id, of the scope's rows that segments have stored.
func (e *execution) stagedKeys(in side, segments stage.State) (*rowset, error) {
	from, err := e.stage.Rows(in.table, segments)
	if !in.scope.All {
		slice := meta.Slice{Table: e.snapshot.Table(e.catalog, in.table), Tenant: in.scope.Tenant}
		from = fmt.Sprintf("(FROM %s WHERE c%d = %s)", from, in.table.TenantIndex(), slice.TenantLiteral())
	}
	width := len(in.table.Columns)
	rows := &rowset{columns: append(stage.ColumnTypes(in.table), types.Of(types.Int8)), from: fmt.Sprintf("(SELECT *, rowid AS c%d FROM %s)", width, from)}
	return rows.project(append(slices.Clip(in.columns), width)...), err
}

func (e *execution) stagedOrphan(ctx context.Context, v view, l link, segments stage.State) ([]types.Value, error) {
	keys, err := e.stagedKeys(l.child, segments)
	if err != nil {
		return nil, err
	}
	m := e.match(keys.where(anyNull(upTo(len(l.child.columns))...).not()), l.parent, false)
	return firstOf(e.rows(ctx, v, m.missing()+" LIMIT 1", m.reads...))
}

// newOrphan finds a child that has a parent without the transaction's changes, and none with them.
func (e *execution) newOrphan(ctx context.Context, v view, l link) ([]types.Value, error) {
	read := &plan.TableRead{Table: l.child.table, Scope: l.child.scope, Columns: slices.Compact(slices.Sorted(slices.Values(l.child.columns)))}
	table, _, err := e.spool(ctx, v, &plan.Query{SQL: plan.Text("SELECT DISTINCT * FROM " + plan.Hole(0)), Reads: []plan.Read{read}})
	if err != nil {
		return nil, err
	}
	children := &rowset{columns: stage.ColumnTypes(l.child.table), from: table}
	orphans, err := e.missing(ctx, v, children.project(l.child.columns...), l.parent)
	if err != nil || orphans.empty() {
		return nil, err
	}
	m := e.match(orphans, l.parent, false)
	v.staged = nil
	return firstOf(e.rows(ctx, v, m.found("")+" LIMIT 1", m.reads...))
}
