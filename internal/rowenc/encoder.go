// Package rowenc encodes the engine's vectors straight into protocol messages.
package rowenc

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/lakegate/lakegate/internal/copyfmt"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

// Encoder turns rows into whole messages, one for each row. It is for one goroutine at a time.
type Encoder struct {
	columns []column
	style   *types.Style
	kind    byte             // of message
	text    *copyfmt.Options // set for COPY's text and CSV formats
	// prefix goes into the next message. Clients expect the header of a binary COPY together with its first row.
	prefix, trailer string
	err             error
}

type column struct {
	typ     types.Type
	binary  bool
	protect bool // COPY may have to escape or quote a value

	// These are set for each chunk.
	vector *vector.Vector
	encode encodeFunc
}

// DataRows encodes DataRow messages. binary has an entry for each column.
func DataRows(columns []types.Type, binary []bool, style *types.Style) *Encoder {
	e := &Encoder{style: style, kind: 'D'}
	for i, t := range columns {
		e.columns = append(e.columns, column{typ: t, binary: binary[i]})
	}
	return e
}

// CopyRows encodes CopyData messages.
func CopyRows(columns []types.Type, options *copyfmt.Options, style *types.Style) *Encoder {
	if options.Binary() {
		e := DataRows(columns, slices.Repeat([]bool{true}, len(columns)), style)
		e.kind, e.prefix, e.trailer = 'd', copyfmt.BinaryHeader, copyfmt.BinaryTrailer
		return e
	}
	e := &Encoder{style: style, kind: 'd', text: options}
	for i, t := range columns {
		e.columns = append(e.columns, column{typ: t, protect: !style.IsPlain() || !printsPlainly(t.OID) || !options.Verbatim(i)})
	}
	return e
}

// printsPlainly reports whether the type's text is of the kind that copyfmt's Verbatim asks about.
func printsPlainly(oid types.OID) bool {
	switch oid {
	case types.Bool, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric,
		types.Date, types.Time, types.Timestamp, types.TimestampTZ, types.Interval, types.UUID:
		return true
	}
	return false
}

// Append adds the messages for the rows from, up to but not including to.
func (e *Encoder) Append(dst []byte, chunk *vector.Chunk, from, to int) []byte {
	for i := range e.columns {
		c := &e.columns[i]
		c.vector = &chunk.Columns[i]
		switch {
		case !e.style.IsPlain():
			c.encode = e.styledEncoder(c)
		case c.binary:
			c.encode = binaryEncoder(c.vector, c.typ)
		default:
			c.encode = textEncoder(c.vector, c.typ, e.style)
		}
	}
	for row := from; row < to && e.err == nil; row++ {
		lengthAt := len(dst) + 1
		dst = append(dst, e.kind, 0, 0, 0, 0)
		if e.prefix != "" {
			dst, e.prefix = append(dst, e.prefix...), ""
		}
		if e.text == nil {
			dst = e.appendFields(dst, row)
		} else {
			dst, e.err = e.style.Charset().Encode(e.appendLine(dst, row), len(dst))
		}
		if e.err != nil {
			return dst[:lengthAt-1]
		}
		binary.BigEndian.PutUint32(dst[lengthAt:], uint32(len(dst)-lengthAt))
	}
	return dst
}

// Err is set once Append has stopped at a character that the client's encoding lacks.
func (e *Encoder) Err() error { return e.err }

// styledEncoder obeys any style. A line of COPY is converted whole, once its values are escaped.
func (e *Encoder) styledEncoder(c *column) encodeFunc {
	return func(dst []byte, row int) []byte {
		if e.text != nil {
			return types.AppendText(dst, c.typ, c.vector.Value(row), e.style)
		}
		dst, err := types.AppendForClient(dst, c.typ, c.vector.Value(row), c.binary, e.style)
		e.err = cmp.Or(e.err, err)
		return dst
	}
}

// Trailer is the COPY data that follows the last row, if any does.
func (e *Encoder) Trailer() []byte { return []byte(e.prefix + e.trailer) }

func (e *Encoder) appendFields(dst []byte, row int) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(e.columns)))
	for i := range e.columns {
		dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF) // the length of a NULL
		if c := &e.columns[i]; !c.vector.IsNull(row) {
			start := len(dst)
			dst = c.encode(dst, row)
			binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		}
	}
	return dst
}

func (e *Encoder) appendLine(dst []byte, row int) []byte {
	for i := range e.columns {
		if i > 0 {
			dst = append(dst, e.text.Delimiter())
		}
		switch c, start := &e.columns[i], len(dst); {
		case c.vector.IsNull(row):
			dst = append(dst, e.text.Null()...)
		case c.protect:
			dst = e.text.Protect(c.encode(dst, row), start, i)
		default:
			dst = c.encode(dst, row)
		}
	}
	return append(dst, '\n')
}
