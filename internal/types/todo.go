package types

import (
	"math/big"
	"time"
)

// Style holds the session settings that text input and output depend on.
type Style struct {
	Zone *time.Location // its String is the TimeZone setting
	// ExtraFloatDigits is the extra_float_digits setting.
	ExtraFloatDigits int
	// Now is the transaction's start, for input such as 'now' and 'today'.
	Now Instant
	// Objects gives the reg* types their names.
	Objects ObjectNames
}

// ObjectNames translates between the values of a reg* type and their text.
type ObjectNames interface {
	ObjectName(regType OID, object OID) string
	ObjectID(regType OID, name string) (OID, error)
}

// Info is a type's row in pg_type, generated from PostgreSQL 17.
type Info struct {
	OID, Elem, Array OID
	Name             string // as in pg_type.typname
	Size             int16
	Category         byte
	Preferred        bool
	Collatable       bool
	// Supported is false for a type of Postgres that has no values here.
	Supported bool
}

// All lists Postgres's built-in types, pseudo-types included.
func All() []*Info { panic("todo") }

// ByName finds a type by its pg_type.typname, or returns nil.
func ByName(name string) *Info { panic("todo") }

// Info returns nil for an OID that is no built-in type.
func (o OID) Info() *Info { panic("todo") }

// Elem returns the element type of an array, int2vector or oidvector, and else 0.
func (o OID) Elem() OID { panic("todo") }

// Array returns the type of an array of o, or 0.
func (o OID) Array() OID { panic("todo") }

// String is the name that Postgres's messages use, such as "character varying" or "integer[]".
func (o OID) String() string { panic("todo") }

// String is the name with its modifier, as format_type gives it.
func (t Type) String() string { panic("todo") }

// Declare applies modifiers as the parser gives them, such as 12 and 2 of numeric(12,2).
func Declare(oid OID, modifiers []int32) (Type, error) { panic("todo") }

// WithMod rebuilds a declared type from its OID and modifier.
func WithMod(oid OID, mod int32) Type { panic("todo") }

// LoadZone reads a TimeZone setting: a zone's name in any case, or an offset.
func LoadZone(name string) (*time.Location, error) { panic("todo") }

// Parse is the type's input function, followed by Fit as on assignment. A
// numeric with no modifier keeps the scale that it was written with.
func Parse(t Type, text string, style *Style) (Value, error) { panic("todo") }

// ParseBinary is Parse for the binary format.
func ParseBinary(t Type, data []byte) (Value, error) { panic("todo") }

// Fit applies t's modifier to a value of the same base type: it rounds, cuts
// (strings, if the cast is explicit) or fails. A numeric comes back at t.Scale;
// with no modifier, one that would lose digits is an error.
func Fit(t Type, v Value, explicit bool) (Value, error) { panic("todo") }

// AppendText is the type's output function. v is not nil.
func AppendText(dst []byte, t Type, v Value, style *Style) []byte { panic("todo") }

// AppendBinary is AppendText for the binary format.
func AppendBinary(dst []byte, t Type, v Value) []byte { panic("todo") }

// DecimalOf returns n as a Decimal of scale 0.
func DecimalOf(n int64) Decimal { return Decimal{Lo: uint64(n), Hi: n >> 63} }

// DecimalFromBig returns unscaled / 10^scale, or 22003 past 38 digits.
func DecimalFromBig(unscaled *big.Int, scale int) (Decimal, error) { panic("todo") }

// Big sets dst to the unscaled value.
func (d Decimal) Big(dst *big.Int) *big.Int { panic("todo") }

// Digits counts the digits of the unscaled value.
func (d Decimal) Digits() int { panic("todo") }

// Rescale rounds half away from zero, or fails with 22003 past 38 digits.
func (d Decimal) Rescale(scale int) (Decimal, error) { panic("todo") }

// String prints all of the scale's places.
func (d Decimal) String() string { panic("todo") }

// SliceReader reads rows that are already in memory.
func SliceReader(rows [][]Value) RowReader { panic("todo") }
