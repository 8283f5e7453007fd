package types

import "github.com/lakegate/lakegate/internal/pgerr"

// codec serves a type that the engine lacks. A value is held as its output text, of which it has only
// one. So the engine can compare, group and join by it, and other readers of the lake can read it.
type codec struct {
	normal       func(text string, style *Style) (string, error)
	readBinary   func(r *binaryReader) (string, error)
	appendBinary func(dst []byte, text string) []byte
}

var codecs = map[OID]*codec{
	Inet:     networkCodec(Inet),
	CIDR:     networkCodec(CIDR),
	TimeTZ:   codecOf(ParseZonedClock, ZonedClock.String, (*binaryReader).zonedClock, appendZonedClockBinary),
	JSONPath: pathCodec,
	Bit:      bitsCodec,
	VarBit:   bitsCodec,
}

// HeldAsText reports a type other than a string whose values are their output text, and whose binary form is not.
func (o OID) HeldAsText() bool { return codecs[o] != nil }

// codecOf makes a codec of the functions on a type's parsed values.
func codecOf[T any](parse func(string, *Style) (T, error), spell func(T) string,
	read func(*binaryReader) (T, error), write func([]byte, T) []byte,
) *codec {
	spelled := func(v T, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return spell(v), nil
	}
	return &codec{
		normal:     func(text string, style *Style) (string, error) { return spelled(parse(text, style)) },
		readBinary: func(r *binaryReader) (string, error) { return spelled(read(r)) },
		appendBinary: func(dst []byte, text string) []byte {
			v, err := parse(text, nil)
			if err != nil { // Another writer stored this. No client will take it for a value.
				return dst
			}
			return write(dst, v)
		},
	}
}

var pathCodec = &codec{
	normal: func(text string, _ *Style) (string, error) { return normalPath(text) },
	readBinary: func(r *binaryReader) (string, error) {
		if version := r.uint(1); version != JSONBVersion {
			return "", pgerr.New(pgerr.InvalidBinaryRepresentation, "unsupported jsonpath version number %d", version)
		}
		text, err := r.style.Charset().Decode(string(r.take(len(r.data))))
		if err == nil {
			err = CheckText(text)
		}
		if err != nil {
			return "", err
		}
		return normalPath(text)
	},
	appendBinary: func(dst []byte, text string) []byte { return append(append(dst, JSONBVersion), text...) },
}
