package meta

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

// Transactions lists those of the snapshots up to present. An outside writer's is told from DuckLake's own account.
func (db *DB) Transactions(ctx context.Context, present *Snapshot) ([]plan.Transaction, error) {
	rows, err := db.query(ctx, "transactions.sql", args{"present": present.ID, "micros": micros})
	if err != nil {
		return nil, err
	}
	var all []plan.Transaction
	var outside *outsideChanges
	for _, row := range rows {
		var info struct {
			Token        string             `json:"lakegate_commit"`
			Transactions []plan.Transaction `json:"transactions"`
		}
		if json.Unmarshal([]byte(text(row[2])), &info) != nil || info.Token == "" {
			if outside == nil {
				if outside, err = db.outsideChanges(ctx, present); err != nil {
					return nil, err
				}
			}
			info.Transactions = []plan.Transaction{{Role: text(row[4]), Message: text(row[5]), Tables: outside.touches(number(row[0]), text(row[3]))}}
		}
		for _, txn := range info.Transactions {
			txn.Snapshot, txn.Time = number(row[0]), types.Instant(number(row[1]))
			all = append(all, txn)
		}
	}
	return all, nil
}

// outsideChanges names the tables in DuckLake's change lists, by their ids.
type outsideChanges struct {
	oids  map[int64]catalog.OID
	names map[int64][]naming
	// renamed has the tables that each snapshot made, renamed or dropped.
	renamed map[int64][]int64
}

func (db *DB) outsideChanges(ctx context.Context, present *Snapshot) (*outsideChanges, error) {
	o := &outsideChanges{oids: map[int64]catalog.OID{}, names: map[int64][]naming{}, renamed: map[int64][]int64{}}
	for oid, version := range present.versions {
		o.oids[version.Table.ID] = oid
	}
	rows, err := db.query(ctx, "names.sql", nil)
	for _, row := range rows {
		if id, schema := number(row[0]), text(row[1]); schema != HiddenSchema {
			name := newNaming(ident.Quote(servedSchema(schema))+"."+ident.Quote(text(row[2])), row[3], row[4])
			o.names[id] = append(o.names[id], name)
			o.renamed[name.begin], o.renamed[name.end] = append(o.renamed[name.begin], id), append(o.renamed[name.end], id)
		}
	}
	return o, err
}

func (o *outsideChanges) touches(snapshot int64, changes string) (touches []plan.Touch) {
	defined := map[int64]bool{}
	for kind, id := range changeEntries(changes) {
		if addsRows[kind] || removesRows[kind] || kind == "altered_table" {
			defined[id] = defined[id] || kind == "altered_table"
		}
	}
	for _, id := range o.renamed[snapshot] {
		defined[id] = true
	}
	for _, id := range slices.Sorted(maps.Keys(defined)) {
		if name := cmp.Or(nameAt(o.names[id], snapshot), nameAt(o.names[id], snapshot-1)); name != "" {
			touches = append(touches, plan.Touch{Table: o.oids[id], Name: name, Defined: defined[id]})
		}
	}
	return touches
}
