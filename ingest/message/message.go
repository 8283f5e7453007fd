// Package message reads Kafka records as JSON objects, and infers the types of their fields.
package message

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Message is a record, with the fields that are wanted of it.
type Message struct {
	*kgo.Record
	// JSON is the value, converted if it was Avro or Protobuf.
	JSON   string
	Fields []Field
	// Fault says why the message cannot be stored. Fields then has those that came before the fault.
	Fault error
}

// Field is a member of a message that is not null.
type Field struct {
	start, end uint32
	// ID is its place in the decoder's names.
	ID   uint16
	Kind Kind
}

// Raw is a field's JSON.
func (m *Message) Raw(f Field) string { return m.JSON[f.start:f.end] }

// Text is Raw, but for a string, which comes without quotes.
func (m *Message) Text(f Field) string {
	if f.Kind == String {
		return unquote(m.Raw(f))
	}
	return m.Raw(f)
}

// Size estimates the memory that the message keeps in use.
func (m *Message) Size() int {
	size := int(unsafe.Sizeof(*m)+unsafe.Sizeof(*m.Record)) + len(m.Key) + len(m.Value) + len(m.Fields)*int(unsafe.Sizeof(Field{}))
	if unsafe.StringData(m.JSON) != unsafe.SliceData(m.Value) {
		size += len(m.JSON)
	}
	for _, header := range m.Headers {
		size += int(unsafe.Sizeof(header)) + len(header.Key) + len(header.Value)
	}
	return size
}

// maxNames bounds the names, and the spellings of names, that a decoder remembers.
const maxNames = 1500

// Decoder reads records. It is safe for concurrent use.
type Decoder struct {
	// All wants every field, whatever its name. Opaque lets a value be something other than an object, if it is text or null.
	All, Opaque bool
	// Registry may be nil.
	Registry *Registry

	mu    sync.Mutex
	names []string
	// ids holds -1 for a spelling that is not wanted.
	ids map[string]int
}

// Want returns the id of a field's name, in any case, which it adds if need be.
func (d *Decoder) Want(name string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	id := d.find(name)
	if d.ids = nil; id < 0 {
		id, d.names = len(d.names), append(d.names, name)
	}
	return id
}

// Names lists the wanted fields by their ids.
func (d *Decoder) Names() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clip(d.names)
}

func (d *Decoder) find(name string) int {
	return slices.IndexFunc(d.names, func(known string) bool { return strings.EqualFold(known, name) })
}

// idOf returns -1 for a key that is not wanted, or for which there is no room.
func (d *Decoder) idOf(key string) int {
	id, known := d.ids[key]
	if known {
		return id
	}
	key = strings.Clone(key)
	if id = d.find(key); id < 0 && d.All && key != "" && len(d.names) < maxNames {
		id, d.names = len(d.names), append(d.names, key)
	}
	if d.ids == nil || len(d.ids) >= 2*maxNames {
		d.ids = map[string]int{}
	}
	d.ids[key] = id
	return id
}

// Decode fails only if the schema registry cannot be asked.
func (d *Decoder) Decode(ctx context.Context, records []*kgo.Record) ([]Message, error) {
	messages := make([]Message, len(records))
	for i, record := range records {
		m, value := &messages[i], record.Value
		if d.Registry != nil && len(value) > 0 && value[0] == 0 {
			var err error
			if value, err = d.Registry.toJSON(ctx, value); errors.As(err, new(*unreachable)) {
				return nil, err
			}
			m.Fault = err
		}
		m.Record, m.JSON = record, unsafe.String(unsafe.SliceData(value), len(value)) // nothing changes a record
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	fields := make([]Field, 0, len(messages)*min(len(d.names), 8))
	for i := range messages {
		if m := &messages[i]; m.Fault == nil {
			first := len(fields)
			fields, m.Fault = d.scan(m.JSON, fields)
			m.Fields = fields[first:len(fields):len(fields)]
		}
	}
	return messages, nil
}

// scan appends the wanted fields of a value.
func (d *Decoder) scan(text string, fields []Field) ([]Field, error) {
	s, own := scanner{text: text}, len(fields)
	switch isObject := s.peek() == '{'; {
	case !utf8.ValidString(text):
		return fields, errors.New("the value is not valid UTF-8")
	case !isObject && d.Opaque:
		return fields, nil
	case !isObject:
		return fields, errors.New("the value is not a JSON object")
	}
	for first := true; s.more(first, '}'); first = false {
		key := s.key()
		s.peek()
		start := s.at
		kind := s.value(nil, 1)
		if kind == 0 || s.fault != "" {
			continue
		}
		switch id := d.idOf(key); {
		case id < 0 && d.All:
			return fields, fmt.Errorf("a field has no name, or the messages have had more than %d different ones", maxNames)
		case id < 0:
		case slices.ContainsFunc(fields[own:], func(f Field) bool { return int(f.ID) == id }):
			return fields, fmt.Errorf("the field %q is given twice", key)
		default:
			fields = append(fields, Field{uint32(start), uint32(s.at), uint16(id), kind})
		}
	}
	if s.peek(); s.at < len(text) {
		s.fail("something follows the object")
	}
	if s.fault != "" {
		return fields, fmt.Errorf("the value is not valid JSON at byte %d: %s", s.faultAt+1, s.fault)
	}
	return fields, nil
}
