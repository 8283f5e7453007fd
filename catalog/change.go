package catalog

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// Change is a creation (Before is nil), a drop (After is nil) or an alteration.
type Change struct{ Before, After Object }

// ID is the OID of the changed object.
func (c Change) ID() OID {
	if c.After != nil {
		return c.After.ID()
	}
	return c.Before.ID()
}

// Diff lists the net changes that lead from base to c, in OID order.
// If one derives from the other, it costs in proportion to the changes.
func (c *Catalog) Diff(base *Catalog) []Change {
	var changes []Change
	c.objects.compare(base.objects, func(before, after Object) {
		if !same(before, after) {
			changes = append(changes, Change{before, after})
		}
	})
	return changes
}

// same compares stored forms, since an object that was read back is another value in memory.
func same(a, b Object) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	first, firstErr := json.Marshal(a)
	second, secondErr := json.Marshal(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// errConflict names no object, as the other change may be another tenant's.
var errConflict = pgerr.New(pgerr.SerializationFailure, "could not serialize access due to a concurrent change of definitions").
	WithHint("The transaction might succeed if retried.")

// Apply replays changes that were made against an older catalog. It fails with 40001 if an object was
// changed meanwhile, or if the result would have a duplicate name or OID or a dangling reference.
func (c *Catalog) Apply(changes []Change) (*Catalog, error) {
	next, dropped := c, map[OID]bool{}
	for _, change := range changes {
		switch {
		case !same(c.Object(change.ID()), change.Before):
			return nil, errConflict
		case change.After == nil:
			next, dropped[change.ID()] = next.Without(change.ID()), true
		default:
			next = next.With(change.After)
		}
	}
	// Built-in objects, such as the relations of pg_catalog, need not be in a catalog.
	missing := func(oid OID) bool { return oid >= FirstUserOID && next.Object(oid) == nil }
	for _, change := range changes {
		if after := change.After; after != nil && (next.Namesake(after) != nil || slices.ContainsFunc(Needs(after), missing)) {
			return nil, errConflict
		}
	}
	if len(dropped) > 0 {
		for _, object := range next.Objects() {
			if slices.ContainsFunc(Needs(object), func(oid OID) bool { return dropped[oid] }) {
				return nil, errConflict
			}
		}
	}
	return next, nil
}

// Needs lists what an object refers to: its schema, owner and grantees, and the relations that a view reads.
func Needs(object Object) []OID {
	var oids []OID
	var grants []Grant
	switch o := object.(type) {
	case *Schema:
		oids, grants = []OID{o.Owner}, o.Grants
	case *Relation:
		oids, grants = []OID{o.Schema, o.Owner}, o.Grants
		if o.View != nil {
			oids = slices.AppendSeq(oids, maps.Values(o.View.Reads))
		}
	}
	for _, grant := range grants {
		oids = append(oids, grant.Role)
	}
	return oids
}
