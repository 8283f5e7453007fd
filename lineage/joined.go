package lineage

import (
	"cmp"
	"fmt"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/rewrite"
)

// A cell that the reader can see may have been joined to a row that they cannot. Were it listed
// for that, the weights of a shared table's cells would count other tenants' rows.

// requireUnsifted refuses a step in which other tenants' rows may have decided which cells of a shared table took part.
// It looks only at the statement, so the refusal tells nothing of those rows.
func (t *tracer) requireUnsifted(d *plan.Derivation, replay *rewrite.Replay) {
	hidden, readsShared := map[catalog.OID]bool{}, false
	for _, in := range d.Inputs {
		table := d.Relation(in.Table)
		if right := t.right(table); table.TenantColumn != "" {
			hidden[table.OID] = hidden[table.OID] || !right.readable || !right.scope.covers(scopeIn(table, in.Scope))
		} else {
			readsShared = readsShared || right.readable && !table.Temporary()
		}
	}
	if readsShared && replay.Sifts(func(table *catalog.Relation) bool { return hidden[table.OID] }) {
		unsupported("a step in which other tenants' rows choose among a shared table's")
	}
}

// linkRows is a FROM item for the rows that an operator merged, less those that are made of a hidden row.
func (t *tracer) linkRows(d *plan.Derivation, link *rewrite.Link) string {
	return t.whollyVisible(d, t.embed(d, link.Rows), link.Parts)
}

// whollyVisible is a FROM item for the rows of which the reader can see each part. Of a part that merges rows, it is enough to see one.
func (t *tracer) whollyVisible(d *plan.Derivation, from string, parts []rewrite.Term) string {
	for _, part := range parts {
		hidden := t.hiddenIDs(d, part)
		switch ids := plan.ColumnName(part.At); {
		case hidden == "":
		case part.List:
			from = fmt.Sprintf("(FROM %s WHERE list_has_any(%s, (SELECT list(id) FROM %s)) IS NOT TRUE)", from, ids, hidden)
		default:
			from = fmt.Sprintf("(FROM %s WHERE (%s IN (SELECT id FROM %s)) IS NOT TRUE)", from, ids, hidden)
		}
	}
	return from
}

// hiddenIDs names a table with the id of those of a part's rows or keys that the reader cannot see. It is empty if there can be none.
func (t *tracer) hiddenIDs(d *plan.Derivation, part rewrite.Term) string {
	if part.Link != nil {
		all, seen := t.embed(d, part.Link.Rows), t.linkRows(d, part.Link)
		if seen == all {
			return ""
		}
		return t.fill("SELECT c0 AS id FROM %s EXCEPT SELECT c0 FROM %s", all, seen).name
	}
	seen := t.visibleRows(d, part)
	if part.Table.Temporary() && len(d.Inputs) > 1 && !t.mayOpen(d) { // only its own steps know whose rows it has
		seen = ""
	} else if seen == anyRow {
		return ""
	}
	in := t.input(d, part.Table.OID)
	hidden := "SELECT id FROM (" + cmp.Or(t.inScope(in, in.scope), noIDs) + ") EXCEPT SELECT id FROM (" + cmp.Or(seen, noIDs) + ")"
	return t.fill("%s", hidden).name
}

const noIDs = "SELECT CAST(NULL AS BIGINT) AS id WHERE false"
