package tenant

import (
	"testing"

	"github.com/lakegate/lakegate/catalog"
)

func TestMembershipKeepsTenantsApart(t *testing.T) {
	in := func(group *catalog.Role) []catalog.Membership {
		return []catalog.Membership{{Role: group.OID, Admin: true, Inherit: true, Set: true}}
	}
	theirs := &catalog.Role{OID: 20001, Name: "theirs", Settings: map[string]string{TenantSetting: "globex"}}
	group := &catalog.Role{OID: 20002, Name: "common", BypassRLS: true, MemberOf: in(theirs)}
	ours := &catalog.Role{OID: 20003, Name: "ours", Settings: map[string]string{TenantSetting: "acme"}, MemberOf: in(group)}
	service := &catalog.Role{OID: 20004, Name: "service", Settings: map[string]string{TenantsSetting: "*"}, MemberOf: in(group)}
	schema := &catalog.Schema{OID: 20005, Name: "common", Owner: group.OID}
	table := &catalog.Relation{OID: 20006, Schema: schema.OID, Name: "t", Kind: catalog.KindTable, Owner: theirs.OID, TenantColumn: "tenant_id",
		Grants: []catalog.Grant{{Role: group.OID, Privileges: catalog.Select}}}
	view := &catalog.Relation{OID: 20007, Schema: schema.OID, Name: "v", Kind: catalog.KindView, Owner: group.OID}
	c := catalog.New(theirs, group, ours, service, schema, table, view)

	for _, roles := range [][2]*catalog.Role{{ours, ours}, {ours, group}, {service, service}} {
		a := &Access{Catalog: c, Login: roles[0], Role: roles[1], Tenant: "acme"}
		scope, err := a.Scope(table, false)
		for claim, holds := range map[string]bool{
			"has its own scope":                 err == nil && scope == catalog.Scope{Tenant: "acme"},
			"has only the group's privileges":   a.Held(a.Role.OID, table) == catalog.Select,
			"sees the group":                    a.Sees(group),
			"knows nothing of the other tenant": !a.Sees(theirs) && !a.IsMember(a.Role.OID, theirs.OID) && !a.Administers(a.Role.OID, theirs.OID),
			"changes nothing in common":         a.RequireCreate(schema) != nil && a.RequireChange(view) != nil && !a.Keeps(group),
		} {
			if !holds {
				t.Errorf("%s as %s: false that it %s", a.Login.Name, a.Role.Name, claim)
			}
		}
	}
	if a := (&Access{Catalog: c}); !a.CanSet(ours.OID, group.OID) || a.CanSet(ours.OID, theirs.OID) || !a.CanSet(service.OID, theirs.OID) {
		t.Error("only a role that is no tenant's may become another tenant's role")
	}
}
