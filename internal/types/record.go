package types

import (
	"bytes"
	"encoding/binary"
	"encoding/json"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Record is the type of a row as a value. Only one with a composite type can be read from text or stored.
const Record OID = 2249

// Field is a part of a record.
type Field struct {
	Name string
	Type Type
}

// RecordOf returns the type of records with those fields.
func RecordOf(fields []Field) Type {
	shape, _ := json.Marshal(fields) // these types always encode
	return Type{OID: Record, Mod: -1, Shape: string(shape)}
}

var shapes, _ = lru.New[string, []Field](256)

// Fields lists the fields of a record, or of an array's records. The caller must not change them.
func (t Type) Fields() []Field {
	if t.Shape == "" {
		return nil
	}
	fields, known := shapes.Peek(t.Shape)
	if !known {
		_ = json.Unmarshal([]byte(t.Shape), &fields) // RecordOf wrote it
		shapes.Add(t.Shape, fields)
	}
	return fields
}

// MaxRowDepth bounds rows within rows, whose text and whose Shape double their quotes at each level.
const MaxRowDepth = 8

// RowDepth is 1 for a record of plain values, and 0 for what is no record.
func (t Type) RowDepth() (depth int) {
	for _, f := range t.Fields() {
		depth = max(depth, 1+f.Type.RowDepth())
	}
	return depth
}

func appendRecord(dst []byte, fields []Field, values []Value, style *Style) []byte {
	dst = append(dst, '(')
	for i, field := range fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		if values[i] == nil {
			continue
		}
		word := AppendText(nil, field.Type, values[i], style)
		if len(word) > 0 && !bytes.ContainsAny(word, `(),"\`+spaces) {
			dst = append(dst, word...)
			continue
		}
		word = bytes.ReplaceAll(bytes.ReplaceAll(word, []byte(`\`), []byte(`\\`)), []byte(`"`), []byte(`""`))
		dst = append(append(append(dst, '"'), word...), '"')
	}
	return append(dst, ')')
}

func appendRecordBinary(dst []byte, fields []Field, values []Value) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(fields)))
	for i, field := range fields {
		dst = appendSized(binary.BigEndian.AppendUint32(dst, uint32(field.Type.Identity())), field.Type, values[i])
	}
	return dst
}

// appendSized writes a binary value after its length, which is -1 for NULL.
func appendSized(dst []byte, t Type, v Value) []byte {
	dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF)
	if start := len(dst); v != nil {
		dst = AppendBinary(dst, t, v)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}
