package system

import (
	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
)

// unknownRowCount is reltuples of a table that was never analysed. A true count would take in other tenants' rows.
const unknownRowCount = float32(-1)

func fillNamespaces(t *table) {
	for _, s := range t.schemas() {
		t.add(row{"oid": s.OID, "nspname": s.Name, "nspowner": s.Owner, "nspacl": t.acl(s, s.Grants)})
	}
}

func isView(r *catalog.Relation) bool {
	return r.Kind == catalog.KindView || r.Kind == catalog.KindSystem && definitions().byOID[r.OID].isView
}

func fillClasses(t *table) {
	for _, r := range t.relations() {
		class := row{
			"oid": r.OID, "relname": r.Name, "relnamespace": r.Schema, "relowner": r.Owner, "relacl": t.acl(r, r.Grants),
			"relnatts": len(r.Columns), "reltuples": unknownRowCount, "relpersistence": "p", "relispopulated": true,
			"relisshared": r.Kind == catalog.KindSystem && definitions().byOID[r.OID].isShared, "reloptions": options(r),
		}
		if isView(r) {
			class["relkind"], class["relreplident"], class["relhasrules"] = "v", "n", true
		} else {
			class["relkind"], class["relreplident"], class["relam"], class["relfilenode"] = "r", "d", heapMethod, r.OID
		}
		t.add(class)
	}
}

func options(r *catalog.Relation) types.Value {
	switch {
	case r.TenantColumn != "":
		return []types.Value{"tenant_column=" + r.TenantColumn}
	case r.Shared:
		return []types.Value{"shared=true"}
	}
	return nil
}

func fillAttributes(t *table) {
	for _, r := range t.relations() {
		for _, column := range r.Columns {
			info := column.Type.OID.Info()
			attribute := row{
				"attrelid": r.OID, "attnum": column.Number, "attname": column.Name, "atttypid": info.OID, "atttypmod": column.Type.Mod,
				"attnotnull": column.NotNull, "atthasdef": column.Default != "", "attislocal": true, "attcacheoff": -1,
				"attlen": info.Size, "attbyval": info.ByValue, "attalign": info.Align, "attstorage": info.Storage,
				"attcollation": info.Collation,
			}
			if info.Category == 'A' {
				attribute["attndims"] = 1
			}
			t.add(attribute)
		}
	}
}

// Defaults have no OIDs in the model, so they are numbered as they come.
func fillDefaults(t *table) {
	for _, r := range t.relations() {
		for _, column := range r.Columns {
			if column.Default != "" {
				t.add(row{"oid": len(t.rows) + 1, "adrelid": r.OID, "adnum": column.Number, "adbin": column.Default})
			}
		}
	}
}

func fillTables(t *table) {
	for _, r := range t.relations() {
		if !isView(r) {
			t.add(row{"schemaname": t.schema(r.Schema).Name, "tablename": r.Name, "tableowner": t.userName(r.Owner)})
		}
	}
}

func fillViews(t *table) {
	for _, r := range t.relations() {
		if isView(r) {
			t.add(row{"schemaname": t.schema(r.Schema).Name, "viewname": r.Name, "viewowner": t.userName(r.Owner), "definition": t.viewText(r)})
		}
	}
}
