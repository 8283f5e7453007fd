// Package types holds Postgres's types, their values in Go, and their text and binary forms.
package types

// OID identifies a type, or any other object in the catalogs.
type OID uint32

// The types that have values. Each but Unknown and Void has an array type.
const (
	Bool         OID = 16
	Bytea        OID = 17
	Char         OID = 18 // "char", one byte
	Name         OID = 19
	Int8         OID = 20
	Int2         OID = 21
	Int2Vector   OID = 22
	Int4         OID = 23
	RegProc      OID = 24
	Text         OID = 25
	ObjectID     OID = 26 // oid
	TID          OID = 27
	OIDVector    OID = 30
	JSON         OID = 114
	NodeTree     OID = 194 // held as the text that pg_get_expr returns
	CIDR         OID = 650
	Float4       OID = 700
	Float8       OID = 701
	Unknown      OID = 705
	Inet         OID = 869
	ACLItem      OID = 1033
	BPChar       OID = 1042
	Varchar      OID = 1043
	Date         OID = 1082
	Time         OID = 1083
	Timestamp    OID = 1114
	TimestampTZ  OID = 1184
	Interval     OID = 1186
	TimeTZ       OID = 1266
	Bit          OID = 1560
	VarBit       OID = 1562
	Numeric      OID = 1700
	RegProcedure OID = 2202
	RegClass     OID = 2205
	RegType      OID = 2206
	Void         OID = 2278
	UUID         OID = 2950
	JSONB        OID = 3802
	JSONPath     OID = 4072
	RegNamespace OID = 4089
	RegRole      OID = 4096
)

// Limits of numeric.
const (
	MaxDigits = 38
	FreeScale = 18 // decimal places of a numeric with no declared scale
)

// Type is a Postgres type with what the binder knows of its values. It is
// comparable. On an array type, all but OID describe the elements.
type Type struct {
	OID OID
	// Mod is Postgres's type modifier, or -1.
	Mod int32
	// Digits and Scale give the engine's DECIMAL for a numeric. They are known
	// also where Postgres has no modifier, as for a product or a constant.
	Digits, Scale int
	// Trim marks a numeric that prints without trailing zeros.
	Trim bool
	// Shape encodes the fields of a record.
	Shape string `json:",omitempty"`
	// Row is the composite type that a record has, or 0 if it is anonymous.
	Row OID `json:",omitempty"`
}

// Of returns the type with no modifier.
func Of(oid OID) Type {
	if oid == Numeric || oid.Elem() == Numeric {
		return Type{OID: oid, Mod: -1, Digits: MaxDigits, Scale: FreeScale, Trim: true}
	}
	return Type{OID: oid, Mod: -1}
}

// NumericOf returns a numeric with no modifier whose values all have the given scale.
func NumericOf(digits, scale int) Type {
	return Type{OID: Numeric, Mod: -1, Digits: min(max(digits, scale, 1), MaxDigits), Scale: scale}
}

// Elem returns the type of an array's elements.
func (t Type) Elem() Type {
	t.OID = t.OID.Elem()
	return t
}

// Array returns the type of an array of t.
func (t Type) Array() Type {
	t.OID = t.OID.Array()
	return t
}
