package system

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/tenant"
)

// viewer is the catalog, pg_catalog included, as one session may see it. Everything that this package
// tells of an object comes through it. Look-ups return nil for what is missing or hidden.
type viewer struct {
	access *tenant.Access

	findOwners      sync.Once
	owners          map[catalog.OID]bool
	findConstraints sync.Once
	constrained     map[catalog.OID]*catalog.Relation
	findComments    sync.Once
	described       map[described]string
}

func (v *viewer) schemas() []*catalog.Schema {
	return append([]*catalog.Schema{schema}, listed(v, v.access.Catalog.Schemas())...)
}

func (v *viewer) relations() []*catalog.Relation {
	var all []*catalog.Relation
	for _, d := range definitions().all {
		if d.served() {
			all = append(all, d.Relation)
		}
	}
	return append(all, listed(v, slices.DeleteFunc(v.access.Catalog.Relations(), isEnum))...)
}

func (v *viewer) roles() []*catalog.Role { return listed(v, v.access.Catalog.Roles()) }

func listed[T catalog.Object](v *viewer, objects []T) []T {
	return slices.DeleteFunc(objects, func(object T) bool { return !v.access.Lists(object) })
}

func (v *viewer) schema(oid catalog.OID) *catalog.Schema {
	if oid == schema.OID {
		return schema
	}
	if found := v.access.Catalog.Schema(oid); v.access.Lists(found) {
		return found
	}
	return nil
}

func (v *viewer) relation(oid catalog.OID) *catalog.Relation {
	if found := v.access.Catalog.Relation(oid); v.access.Lists(found) && !isEnum(found) {
		return found
	}
	if d := definitions().byOID[oid]; d != nil {
		return d.Relation
	}
	return nil
}

// role also finds a role that is not listed, if it is no tenant's and owns something that is.
func (v *viewer) role(oid catalog.OID) *catalog.Role {
	role := v.access.Catalog.Role(oid)
	if role == nil || v.access.Lists(role) || tenant.Of(role) == "" && v.isOwner(oid) {
		return role
	}
	return nil
}

func (v *viewer) isOwner(role catalog.OID) bool {
	if role == schema.Owner {
		return true
	}
	v.findOwners.Do(func() {
		v.owners = map[catalog.OID]bool{}
		for _, object := range listed(v, v.access.Catalog.Objects()) {
			if owned, ok := object.(catalog.Owned); ok {
				v.owners[owned.OwnedBy()] = true
			}
		}
	})
	return v.owners[role]
}

// userName is pg_get_userbyid.
func (v *viewer) userName(oid catalog.OID) string {
	if role := v.role(oid); role != nil {
		return role.Name
	}
	return fmt.Sprintf("unknown (OID=%d)", oid)
}

// acl returns an aclitem[] without the entries of hidden roles, or NULL if the
// object is at its default privileges as far as the session can tell.
func (v *viewer) acl(object catalog.Owned, stored []catalog.Grant) types.Value {
	all, owner := object.ACL(), object.OwnedBy()
	shown := slices.DeleteFunc(slices.Clone(all), func(g catalog.Grant) bool {
		return g.Role != catalog.Everyone && g.Role != owner && !v.access.Lists(v.access.Catalog.Role(g.Role))
	})
	ownerAlone := len(shown) == 1 && shown[0].Privileges == object.AllPrivileges()
	if len(stored) == 0 || ownerAlone && !v.access.SeesAll() {
		return nil
	}
	items := []types.Value{}
	for _, grant := range shown {
		if grant.Privileges != 0 {
			items = append(items, v.aclName(grant.Role)+"="+grant.Privileges.Letters()+"/"+v.aclName(owner))
		}
	}
	return items
}

var plainInACL = regexp.MustCompile(`^\w+$`)

func (v *viewer) aclName(oid catalog.OID) string {
	switch role := v.role(oid); {
	case oid == catalog.Everyone:
		return ""
	case role == nil:
		return fmt.Sprint(uint32(oid))
	case plainInACL.MatchString(role.Name):
		return role.Name
	default:
		return `"` + strings.ReplaceAll(role.Name, `"`, `""`) + `"`
	}
}
