package lake

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
)

// deferral is the checks that a transaction has put off, and what SET CONSTRAINTS has said. A savepoint keeps a copy, so nothing in it is changed in place.
type deferral struct {
	pending []pendingCheck
	// modes says whether a constraint is deferred. The entry for allConstraints stands for those that have none.
	modes map[catalog.OID]bool
}

const allConstraints catalog.OID = 0

// pendingCheck is the values of a constraint that one write has brought into its table, or taken out of it.
type pendingCheck struct {
	subject
	values *rowset
}

// subject is what two checks must have in common to be made as one.
type subject struct {
	table, key           catalog.OID
	scope                catalog.Scope
	departed, unreadable bool
}

func (t *Txn) defers(c *catalog.Constraint) bool {
	return c.Deferrable && t.deferral.says(c.OID, c.Deferred)
}

func (d deferral) says(key catalog.OID, initially bool) bool {
	for _, oid := range []catalog.OID{key, allConstraints} {
		if deferred, set := d.modes[oid]; set {
			return deferred
		}
	}
	return initially
}

func (t *Txn) postpone(w *plan.Write, key *catalog.Constraint, departed bool, values *rowset) {
	if !values.empty() {
		t.deferral.pending = append(t.deferral.pending, pendingCheck{subject{w.Table.OID, key.OID, w.Scope, departed, w.Unreadable}, values})
	}
}

// SetConstraints is SET CONSTRAINTS, of all if there are no keys. It makes the checks that are then no longer deferred.
func (t *Txn) SetConstraints(ctx context.Context, keys []catalog.OID, deferred bool) error {
	modes := map[catalog.OID]bool{allConstraints: deferred}
	if len(keys) > 0 {
		clear(modes)
		maps.Copy(modes, t.deferral.modes)
	}
	for _, key := range keys {
		modes[key] = deferred
	}
	t.deferral.modes = modes
	return t.checkPending(ctx, func(key catalog.OID) bool { return !t.deferral.says(key, true) })
}

// CheckDeferred makes all the checks that were put off. Commit does so too, but this lets the caller choose when, and stop a wait.
func (t *Txn) CheckDeferred(ctx context.Context) error {
	return t.checkPending(ctx, func(catalog.OID) bool { return true })
}

func (t *Txn) checkPending(ctx context.Context, isDue func(key catalog.OID) bool) error {
	var due, later []pendingCheck
	merged := map[subject]*rowset{}
	for _, p := range t.deferral.pending {
		switch {
		case !isDue(p.key):
			later = append(later, p)
		case p.values.bulk():
			due = append(due, p)
		case merged[p.subject] == nil:
			merged[p.subject] = &rowset{columns: p.values.columns, rows: slices.Clone(p.values.rows)}
			due = append(due, pendingCheck{p.subject, merged[p.subject]})
		default:
			merged[p.subject].rows = append(merged[p.subject].rows, p.values.rows...)
		}
	}
	if len(due) > 0 && t.settings.Isolation == ReadCommitted {
		if err := t.advance(ctx); err != nil {
			return err
		}
	}
	e := &execution{Txn: t}
	defer e.close()
	for _, p := range due {
		if err := e.check(ctx, p); err != nil {
			return t.lake.watch(err)
		}
	}
	t.deferral.pending = later
	return nil
}

// check passes if the constraint has been dropped.
func (e *execution) check(ctx context.Context, p pendingCheck) error {
	w := &plan.Write{Table: e.catalog.Relation(p.table), Scope: p.scope, Unreadable: p.unreadable}
	switch key := w.Table.Constraint(p.key); {
	case p.departed:
		for _, referrer := range e.catalog.Referrers(p.table) {
			if referrer.Key.OID == p.key {
				return e.forbidChildren(ctx, w, newLink(e.catalog, referrer.Table, referrer.Key, p.scope), p.values, false)
			}
		}
	case key == nil:
	case key.IsKey():
		return e.requireUnique(ctx, w, key, p.values)
	default:
		return e.requireKeys(ctx, w, newLink(e.catalog, w.Table, key, p.scope), p.values)
	}
	return nil
}

// requireUnique fails if two rows have one of the values of a key, which the transaction has locked.
func (e *execution) requireUnique(ctx context.Context, w *plan.Write, key *catalog.Constraint, values *rowset) error {
	v, err := e.latestView(ctx)
	if err != nil {
		return err
	}
	m := e.match(values, side{table: w.Table, scope: w.Scope, columns: withTenant(w.Table, key.Columns)}, key.NullsNotDistinct)
	partition := "t." + strings.ReplaceAll(columnList(withTenant(w.Table, key.Columns)), " ", " t.")
	found, err := firstOf(e.rows(ctx, v, m.found("")+" QUALIFY t.rowid > min(t.rowid) OVER (PARTITION BY "+partition+") LIMIT 1", m.reads...))
	if found != nil {
		return e.errDuplicate(w, key, found)
	}
	return err
}

// checkSettled refuses to drop a table, or to put another in its place, while checks of its rows are pending.
func (t *Txn) checkSettled(next *catalog.Catalog) error {
	for _, p := range t.deferral.pending {
		if before, after := t.catalog.Relation(p.table), next.Relation(p.table); after == nil || !catalog.SameRules(before, after) {
			return pgerr.New(pgerr.ObjectInUse, `cannot alter or drop table "%s" because it has pending trigger events`, before.Name).
				WithHint("Run SET CONSTRAINTS ALL IMMEDIATE first.")
		}
	}
	return nil
}
