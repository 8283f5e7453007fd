package lake

import (
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/lake/stage"
)

// SetMessage gives the commit's record a message.
func (t *Txn) SetMessage(message string) { t.author.Message = message }

// noteAuthor precedes each change. The transaction is a tenant's only if all its changes were made as that tenant.
func (t *Txn) noteAuthor() {
	if !t.authored {
		t.author.Tenant, t.authored = t.settings.Tenant, true
	} else if t.author.Tenant != t.settings.Tenant {
		t.author.Tenant = ""
	}
}

// record describes the transaction for the lake's history.
func (t *Txn) record(changes []catalog.Change, nets []*stage.Net) plan.Transaction {
	record := t.author
	touch := func(c *catalog.Catalog, table *catalog.Relation) *plan.Touch {
		i := slices.IndexFunc(record.Tables, func(other plan.Touch) bool { return other.Table == table.OID })
		if i < 0 {
			i, record.Tables = len(record.Tables), append(record.Tables, plan.Touch{Table: table.OID, Name: c.FullName(table)})
		}
		return &record.Tables[i]
	}
	for _, change := range changes {
		before, _ := change.Before.(*catalog.Relation)
		switch after, _ := change.After.(*catalog.Relation); {
		case after != nil && after.Kind == catalog.KindTable:
			if before == nil || before.Name != after.Name || !catalog.SameShape(before, after) {
				touch(t.catalog, after).Defined = true
			}
		case before != nil && before.Kind == catalog.KindTable && t.catalog.Incarnation(before) == nil:
			touch(t.snapshot.Catalog, before).Defined = true
		}
	}
	for _, net := range nets {
		if touched := touch(t.catalog, net.Relation); record.Tenant == "" && net.Relation.TenantColumn != "" {
			touched.Tenants = net.Tenants
		}
		for _, w := range t.writers {
			if w.table != net.Relation.OID || w.assigned == 0 {
				continue
			}
			if touched := touch(t.catalog, net.Relation); w.recomputed {
				touched.Recomputed = append(touched.Recomputed, w.assigned)
			} else {
				touched.Overwritten = append(touched.Overwritten, w.assigned)
			}
		}
	}
	return record
}
