package types

import (
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// RowType returns the composite type of a relation's rows, given the relation's OID. It is 0 if there is no room for one.
func (o OID) RowType() OID {
	if o < firstEnum || o/rowDistance%4 != 0 {
		return 0
	}
	return o + rowDistance
}

// Definer returns the OID of the catalog's object that defines a user's type, or the elements of such an array. It is 0 for a built-in type.
func (o OID) Definer() OID {
	switch {
	case o < firstEnum:
		return 0
	case (o - firstEnumArray).IsEnum():
		return o - firstEnumArray
	}
	return o - o/rowDistance%4*rowDistance
}

// Identity is the OID by which clients and catalogs know the type.
func (t Type) Identity() OID {
	switch {
	case t.Row == 0:
		return t.OID
	case t.OID == Record:
		return t.Row
	}
	return t.Row.Array()
}

// TypeOf undoes Identity, for a type that the session may know of.
func (s *Style) TypeOf(oid OID) (Type, error) {
	if scalar := oid.scalar(); oid.Info() != nil && (scalar < firstEnum || scalar.IsEnum()) {
		return Of(oid), nil
	}
	if s != nil && s.Composites != nil {
		if t := s.Composites(oid); t.Row != 0 {
			return t, nil
		}
	}
	return Type{}, pgerr.New(pgerr.UndefinedObject, "type with OID %d does not exist", oid)
}

// SplitRecord returns the texts of a record's fields, with nil for NULL. If count is not negative, there must be that many.
func SplitRecord(text string, count int) ([]Value, error) {
	malformed := func(detail string) ([]Value, error) {
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, `malformed record literal: "%s"`, text).WithDetail("%s", detail)
	}
	rest, opened := strings.CutPrefix(strings.TrimLeft(text, spaces), "(")
	if !opened {
		return malformed("Missing left parenthesis.")
	}
	var fields []Value
	for closed := false; !closed; rest = rest[1:] {
		if len(fields) == count {
			return malformed("Too many columns.")
		}
		var field Value
		if field, rest = cutField(rest); rest == "" {
			return malformed("Unexpected end of input.")
		}
		fields, closed = append(fields, field), rest[0] == ')'
	}
	switch {
	case len(fields) < count:
		return malformed("Too few columns.")
	case trimSpace(rest) != "":
		return malformed("Junk after right parenthesis.")
	}
	return fields, nil
}

// cutField reads up to the comma or parenthesis that ends a field. rest is empty if there is none.
func cutField(text string) (field Value, rest string) {
	var word []byte
	for i, quoted := 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case !quoted && (c == ',' || c == ')'):
			if i == 0 {
				return nil, text
			}
			return string(word), text[i:]
		case c == '\\', quoted && c == '"' && at(text, i+1) == '"':
			i++
			word = append(word, at(text, i))
		case c == '"':
			quoted = !quoted
		default:
			word = append(word, c)
		}
	}
	return nil, ""
}

func parseRecord(fields []Field, text string, style *Style) ([]Value, error) {
	values, err := SplitRecord(text, len(fields))
	for i := 0; i < len(values) && err == nil; i++ {
		if values[i] != nil {
			values[i], err = ParseColumn(fields[i].Type, values[i].(string), style)
		}
	}
	return values, err
}

func (r *binaryReader) record(fields []Field) ([]Value, error) {
	if count := int(r.int32()); count != len(fields) {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", count, len(fields))
	}
	values := make([]Value, len(fields))
	for i, field := range fields {
		given, size, want := OID(r.uint(4)), int(r.int32()), field.Type.Identity()
		switch {
		case given != want && given < firstEnum && want < firstEnum: // those of users' types differ between servers
			return nil, pgerr.New(pgerr.DatatypeMismatch, "binary data has type %d (%s) instead of expected %d (%s) in record column %d", given, given, want, want, i+1)
		case size == -1:
			continue
		case size < 0 || size > len(r.data):
			return nil, pgerr.New(pgerr.InvalidBinaryRepresentation, "insufficient data left in message")
		}
		value, err := ParseBinary(field.Type, r.take(size), r.style)
		if err == nil && field.Type.Digits > 0 {
			value, err = Fit(field.Type, value, false)
		}
		if values[i] = value; err != nil {
			return nil, err
		}
	}
	return values, nil
}
