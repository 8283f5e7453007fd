package types

import (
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
