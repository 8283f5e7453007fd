package types

import (
	_ "embed"
	"encoding/json"
	"slices"
)

//go:generate go run ./gen "$DATABASE_URL"

//go:embed pg_type.json
var pgTypeJSON []byte

// Info is a type's row in pg_type, generated from PostgreSQL 17.
type Info struct {
	// Elem is typelem, which is also set for a few types that are not arrays, such as name.
	OID, Elem, Array OID
	Name             string // as in pg_type.typname
	SQLName          string // as format_type gives it
	Size             int16
	ByValue          bool
	Kind             byte // typtype
	Category         byte
	Preferred        bool

	Align, Storage, Delimiter byte

	Collation  OID
	Collatable bool

	Input, Output, Receive, Send, ModIn, ModOut, Analyze, Subscript Proc

	// Supported is false for a type of Postgres that has no values here.
	Supported bool
}

// Proc names one of a type's support functions. It is zero if the type has none.
type Proc struct {
	OID  OID
	Name string
}

var allTypes, typesByOID, typesByName = loadRegistry()

func loadRegistry() (all, byOID []*Info, byName map[string]*Info) {
	if err := json.Unmarshal(pgTypeJSON, &all); err != nil {
		panic(err)
	}
	byOID = make([]*Info, all[len(all)-1].OID+1)
	byName = make(map[string]*Info, len(all))
	for _, info := range all {
		byOID[info.OID], byName[info.Name] = info, info
	}
	for _, oid := range []OID{
		Bool, Bytea, Char, Name, Int8, Int2, Int2Vector, Int4, RegProc, Text, ObjectID, TID, OIDVector, JSON, NodeTree,
		Float4, Float8, Unknown, ACLItem, BPChar, Varchar, Date, Time, Timestamp, TimestampTZ, Interval, Numeric,
		RegClass, RegType, Void, UUID, JSONB, RegNamespace, RegRole, RegProcedure, Inet, CIDR, TimeTZ, JSONPath, Bit, VarBit,
	} {
		info := byOID[oid]
		info.Supported = true
		if info.Array != 0 && info.Category != 'A' {
			byOID[info.Array].Supported = true
		}
	}
	return all, byOID, byName
}

// All lists Postgres's built-in types by OID, pseudo-types included.
func All() []*Info { return slices.Clone(allTypes) }

// ByName finds a type by its pg_type.typname, or returns nil.
func ByName(name string) *Info { return typesByName[name] }

// Info returns nil for an OID that is neither a built-in type nor in the range of users' types.
func (o OID) Info() *Info {
	if o >= OID(len(typesByOID)) {
		return userInfo(o)
	}
	return typesByOID[o]
}

// Elem returns the element type of an array, int2vector or oidvector, and else 0.
func (o OID) Elem() OID {
	if info := o.Info(); info != nil && info.Size < 0 {
		return info.Elem
	}
	return 0
}

// Array returns the type of an array of o, or 0.
func (o OID) Array() OID {
	if info := o.Info(); info != nil {
		return info.Array
	}
	return 0
}

// String is the name that Postgres's messages use, such as "character varying" or "integer[]".
func (o OID) String() string {
	if info := o.Info(); info != nil {
		return info.SQLName
	}
	if o == 0 {
		return "-"
	}
	return "???"
}

// scalar returns the element type of an array, and any other type as it is.
func (o OID) scalar() OID {
	if elem := o.Elem(); elem != 0 && elem.Array() == o {
		return elem
	}
	return o
}
