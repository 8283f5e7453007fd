package types

import (
	"slices"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// The OID of a user's type tells without a catalog what kind it is. An enum has its own, as has a domain,
// which no value keeps as its type. Array types and row types lie fixed distances above what they belong to.
const (
	firstEnum      OID = 16384
	firstEnumArray OID = 1 << 29
	rowDistance    OID = 1 << 27
)

// Enum is the definition of an enumerated type. A value is its label.
type Enum struct {
	Name   string
	Labels []string
}

// IsEnum reports whether a type's OID is that of an enum, which need not exist.
func (o OID) IsEnum() bool { return firstEnum <= o && o < rowDistance }

// IsBuiltIn reports whether Postgres has a type of that OID.
func (o OID) IsBuiltIn() bool { return o < firstEnum && o.Info() != nil }

// userInfo describes a user's type or an array of one, under a general name. It is nil for any other OID.
func userInfo(o OID) *Info {
	switch elem := o - firstEnumArray; {
	case o.IsEnum():
		return &Info{
			OID: o, Array: o + firstEnumArray, Name: "enum", SQLName: "enum", Size: 4, ByValue: true,
			Kind: 'e', Category: 'E', Align: 'i', Storage: 'p', Delimiter: ',', Supported: true,
			Input: Proc{3506, "enum_in"}, Output: Proc{3507, "enum_out"}, Receive: Proc{3532, "enum_recv"}, Send: Proc{3533, "enum_send"},
		}
	case elem.IsEnum():
		info := *Text.Array().Info()
		info.OID, info.Elem, info.Name, info.SQLName, info.Collation, info.Collatable = o, elem, "_enum", "enum[]", 0, false
		return &info
	case o/rowDistance%4 == 1:
		info := *Record.Info()
		info.OID, info.Array, info.Kind, info.Category = o, o+rowDistance, 'c', 'C'
		return &info
	case o/rowDistance%4 == 2:
		info := *Record.Array().Info()
		info.OID, info.Elem, info.Kind, info.Category = o, o-rowDistance, 'b', 'A'
		return &info
	}
	return nil
}

// Enum finds an enum that the session may know of.
func (s *Style) Enum(oid OID) (*Enum, error) {
	if s != nil && s.Enums != nil {
		if enum := s.Enums(oid); enum != nil {
			return enum, nil
		}
	}
	return nil, pgerr.New(pgerr.UndefinedObject, "type with OID %d does not exist", oid)
}

func parseLabel(oid OID, text string, style *Style) (string, error) {
	enum, err := style.Enum(oid)
	if err == nil && !slices.Contains(enum.Labels, text) {
		err = pgerr.New(pgerr.InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, enum.Name, text)
	}
	return text, err
}
