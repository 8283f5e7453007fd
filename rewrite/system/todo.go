// Package system derives pg_catalog from the catalog model, filtered to what a session may see.
package system

import (
	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/tenant"
)

// FindRelation is Access.FindRelation with pg_catalog ahead of the search path.
func FindRelation(access *tenant.Access, schema, name string) (*catalog.Relation, error) {
	panic("todo")
}

// Relation finds a system relation, or returns nil.
func Relation(oid catalog.OID) *catalog.Relation { panic("todo") }

// Rows returns a system relation's rows.
func Rows(env *funcs.Env, relation *catalog.Relation) ([][]types.Value, error) { panic("todo") }

// Names gives the reg* types their text.
func Names(access *tenant.Access) types.ObjectNames { panic("todo") }

// GoFunctions lists the catalog functions, such as format_type, for the engine to register.
func GoFunctions() []vector.Function { panic("todo") }

// RelationName is a relation's quoted name, with its schema if the search path would not find it.
func RelationName(access *tenant.Access, relation *catalog.Relation) string { panic("todo") }
