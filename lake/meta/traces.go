package meta

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
)

// Traces are what the gateway's state has of a tenant, besides its rows.
type Traces struct {
	Tenant string
	// word finds the tenant in a text, unless as a part of a longer word or number.
	word *regexp.Regexp
	// Roles are the names of those that are, or were when they were dropped, the tenant.
	Roles map[string]bool
	// objects are the schemas that those roles owned and that have been dropped, and all that was in them.
	objects map[catalog.OID]bool
	// schemas has, by name, a snapshot in which each of those schemas was alive.
	schemas map[string][]int64
	// records are the rows of the state to remove, as oid and version.
	records [][2]int64
}

// Mentions tells whether a role is a certain tenant, and whether it names it at all.
type Mentions func(*catalog.Role) (is, names bool)

// Traces reads every record of the state.
func (db *DB) Traces(ctx context.Context, head *Snapshot, tenant string, mentions Mentions) (*Traces, error) {
	t := &Traces{Tenant: tenant, Roles: map[string]bool{}, objects: map[catalog.OID]bool{}, schemas: map[string][]int64{}}
	t.word = regexp.MustCompile(`(^|[^\pL\pN])` + regexp.QuoteMeta(tenant) + `($|[^\pL\pN])`)
	all, err := db.allRecords(ctx, head)
	if err != nil {
		return nil, err
	}
	last := records{}
	for _, r := range all {
		last[r.object.ID()] = r
	}
	isTenant := func(oid catalog.OID) (is bool) {
		if role, ok := last[oid].object.(*catalog.Role); ok {
			is, _ = mentions(role)
		}
		return is
	}
	for oid, r := range last {
		if schema, ok := r.object.(*catalog.Schema); ok && isTenant(schema.Owner) && head.Catalog.Schema(oid) == nil {
			t.objects[oid], t.schemas[schema.Name] = true, append(t.schemas[schema.Name], r.version)
		}
	}
	for _, r := range all {
		oid, remove := r.object.ID(), false
		switch object := r.object.(type) {
		case *catalog.Role:
			_, names := mentions(object)
			alive := head.Catalog.Role(oid) != nil
			if remove = names && r.version < last[oid].version || !alive && (names || isTenant(oid)); isTenant(oid) {
				t.Roles[object.Name] = true
			}
		case *catalog.Relation:
			if t.objects[object.Schema] && head.Catalog.Relation(oid) == nil {
				t.objects[oid] = true
			}
		}
		if remove {
			t.records = append(t.records, [2]int64{int64(oid), r.version})
		}
	}
	return t, nil
}

// allRecords returns every version of every object that the state has, oldest first.
func (db *DB) allRecords(ctx context.Context, head *Snapshot) (all []record, err error) {
	if head.State.ID == Planned {
		return nil, nil
	}
	rows, err := db.rowsInTurn(ctx, fmt.Sprintf("SELECT version, kind, body FROM %s AT (VERSION => %d) WHERE kind <> '%s' AND body IS NOT NULL ORDER BY version",
		head.State.SQL(), head.ID, counterKind))
	for _, row := range rows {
		object, err := decodeObject(text(row[1]), row[2].([]byte))
		if err != nil {
			return nil, err
		}
		all = append(all, record{version: number(row[0]), object: object})
	}
	return all, err
}

// Obsolete is as Snapshot.Obsolete for the state, and takes the traces out of all snapshots. The rows that
// say that an object was dropped stay: they hold nothing but its OID, which must not be used again.
func (t *Traces) Obsolete() string {
	conditions := []string{"false"}
	for oid := range t.objects {
		conditions = append(conditions, fmt.Sprintf("c2 = %d", oid))
	}
	for _, r := range t.records {
		conditions = append(conditions, fmt.Sprintf("c2 = %d AND c0 = %d", r[0], r[1]))
	}
	return "CASE WHEN c4 IS NOT NULL AND list_contains([" + strings.Join(conditions, ", ") + "], true) THEN 0 END"
}

// ObsoleteSteps is Obsolete for the steps of lineage that have the tenant as a string constant or a parameter.
func (t *Traces) ObsoleteSteps() string {
	step := ducksql.Restored("c5")
	return fmt.Sprintf("CASE WHEN contains(%s ->> 'sql', %s) OR list_contains(%[1]s ->> '$.params[*].text', %[3]s) THEN 0 END",
		step, ducksql.String(ducksql.String(t.Tenant)), ducksql.String(t.Tenant))
}

// Dirs lists the folders that bear the names of the tenant's schemas.
func (t *Traces) Dirs(db *DB) (dirs []string) {
	for name := range t.schemas {
		if plainName.MatchString(name) && name != publicSchema {
			dirs = append(dirs, db.DataPath+name+"/")
		}
	}
	return dirs
}

// OwnSchemas finds the ids of the tenant's schemas that have not yet expired.
func (db *DB) OwnSchemas(ctx context.Context, t *Traces) (own []int64, err error) {
	rows, err := db.query(ctx, "SELECT schema_name, begin_snapshot, end_snapshot, schema_id FROM $meta.ducklake_schema WHERE end_snapshot IS NOT NULL", nil)
	for _, row := range rows {
		if name := newNaming(row[0], row[1], row[2]); slices.ContainsFunc(t.schemas[name.name], name.covers) {
			own = append(own, number(row[3]))
		}
	}
	return own, err
}

// ForgetSchema takes a dropped schema out of every snapshot, with its tables. Their files must be forgotten too.
func (s *Script) ForgetSchema(schema int64) {
	tables := fmt.Sprintf("(SELECT table_id FROM %s.ducklake_table WHERE schema_id = %d)", s.db.tables, schema)
	s.add("DELETE FROM %s.ducklake_name_mapping WHERE mapping_id IN (SELECT mapping_id FROM %[1]s.ducklake_column_mapping WHERE table_id IN %s)", tables)
	s.add("DELETE FROM %s.ducklake_tag WHERE object_id IN %s", tables)
	for _, name := range strings.Fields(`table_stats table_column_stats partition_info partition_column column column_tag
		sort_info sort_expression schema_versions column_mapping`) {
		s.add("DELETE FROM %s.ducklake_%s WHERE table_id IN %s", name, tables)
	}
	for _, name := range []string{"table", "view", "schema"} {
		s.add("DELETE FROM %s.ducklake_%s WHERE schema_id = %d", name, schema)
	}
}

// ScrubCommits returns the statements that take the traces out of the records of all commits. Each is whole by itself.
func (db *DB) ScrubCommits(ctx context.Context, t *Traces) (statements []string, err error) {
	const page = 2000
	for after, full := int64(-1), true; full; {
		rows, err := db.query(ctx, "SELECT snapshot_id, changes_made, commit_extra_info FROM $meta.ducklake_snapshot_changes WHERE snapshot_id > $after ORDER BY 1 LIMIT $page",
			args{"after": after, "page": page})
		if err != nil {
			return nil, err
		}
		var scrubbed []string
		for _, row := range rows {
			var info Info
			if after = number(row[0]); json.Unmarshal([]byte(text(row[2])), &info) != nil || info.Token == "" {
				continue
			}
			before, _ := info.encode()
			t.scrub(&info)
			extra, err := info.encode()
			if err != nil {
				return nil, err
			}
			if changes := t.scrubChanges(text(row[1])); extra != before || changes != text(row[1]) {
				scrubbed = append(scrubbed, fmt.Sprintf("(%d, %s, %s)", after, ducksql.String(changes), extra))
			}
		}
		if full = len(rows) == page; len(scrubbed) > 0 {
			statements = append(statements, fmt.Sprintf("UPDATE %s.ducklake_snapshot_changes SET changes_made = changes, commit_extra_info = extra "+
				"FROM (VALUES %s) AS scrubbed(id, changes, extra) WHERE snapshot_id = id", db.tables, strings.Join(scrubbed, ", ")))
		}
	}
	return statements, nil
}

// scrub drops the tenant's transactions. Of one that was no tenant's, it drops the message if that may speak of the tenant.
func (t *Traces) scrub(info *Info) {
	isTenant := func(id string) bool { return id == t.Tenant }
	info.Transactions = slices.DeleteFunc(info.Transactions, func(txn plan.Transaction) bool {
		return isTenant(txn.Tenant) || txn.Tenant == "" && t.Roles[txn.Role]
	})
	for i := range info.Transactions {
		txn := &info.Transactions[i]
		concerned := txn.Tenant == "" && t.word.MatchString(txn.Message)
		for j, touch := range txn.Tables {
			concerned = concerned || t.objects[touch.Table] || slices.Contains(touch.Tenants, t.Tenant)
			txn.Tables[j].Tenants = slices.DeleteFunc(touch.Tenants, isTenant)
		}
		if txn.Tables = slices.DeleteFunc(txn.Tables, func(touch plan.Touch) bool { return t.objects[touch.Table] }); concerned {
			txn.Message = ""
		}
	}
	for table := range maps.Keys(info.Tenants) {
		info.Tenants[table] = slices.DeleteFunc(info.Tenants[table], isTenant)
	}
}

// scrubChanges drops the entries of a change list that name the tenant's schemas, or what was in them.
func (t *Traces) scrubChanges(list string) string {
	var kept []string
	for start, quoted, i := 0, false, 0; i <= len(list); i++ {
		if i < len(list) && (list[i] != ',' || quoted) {
			quoted = quoted != (list[i] == '"')
			continue
		}
		entry := list[start:i]
		_, name, _ := strings.Cut(entry, ":")
		start = i + 1
		if !slices.ContainsFunc(slices.Collect(maps.Keys(t.schemas)), func(schema string) bool { return strings.HasPrefix(name+".", ducksql.Ident(schema)+".") }) {
			kept = append(kept, entry)
		}
	}
	return strings.Join(kept, ",")
}
