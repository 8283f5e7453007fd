// Package charset converts between UTF-8, in which all text is held, and the encodings of clients.
package charset

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// Charset is an encoding of which ASCII is a part. A nil Charset converts nothing.
type Charset struct {
	name     string
	encoding encoding.Encoding
}

func isASCII[T string | []byte](text T) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Decode converts a client's text to UTF-8.
func (c *Charset) Decode(text string) (string, error) {
	if c == nil || isASCII(text) {
		return text, nil
	}
	decoded, err := io.ReadAll(c.Reader(strings.NewReader(text)))
	return string(decoded), err
}

// Reader is Decode for a stream. An error of r comes back as it is.
func (c *Charset) Reader(r io.Reader) io.Reader {
	if c == nil {
		return r
	}
	return transform.NewReader(r, strictDecoder{c.encoding.NewDecoder(), c})
}

// strictDecoder fails where the library's decoder would put a replacement character.
type strictDecoder struct {
	transform.Transformer
	charset *Charset
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	if at := bytes.Index(dst[:written], []byte("\uFFFD")); at >= 0 {
		return at, read, d.charset.errUndecodable()
	}
	return written, read, err
}

func (c *Charset) errUndecodable() error {
	if _, oneByte := c.encoding.(*charmap.Charmap); oneByte {
		return pgerr.New(pgerr.UntranslatableCharacter, `a byte in encoding "%s" has no equivalent in encoding "UTF8"`, c.name)
	}
	return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s"`, c.name)
}

// Encode converts text[start:] from UTF-8, in place.
func (c *Charset) Encode(text []byte, start int) ([]byte, error) {
	if c == nil || isASCII(text[start:]) {
		return text, nil
	}
	source := slices.Clone(text[start:])
	text, read, err := transform.Append(c.encoding.NewEncoder(), text[:start], source)
	if err != nil {
		_, size := utf8.DecodeRune(source[read:])
		return text, pgerr.New(pgerr.UntranslatableCharacter, `character with byte sequence %s in encoding "UTF8" has no equivalent in encoding "%s"`,
			fmt.Sprintf("% #x", source[read:read+size]), c.name)
	}
	return text, nil
}

// Approximate converts a name or a message from UTF-8, with a question mark for each character that the encoding lacks.
func (c *Charset) Approximate(text string) string {
	if c == nil || isASCII(text) {
		return text
	}
	var converted []byte
	for _, r := range text {
		start := len(converted)
		var err error
		if converted, err = c.Encode(utf8.AppendRune(converted, r), start); err != nil {
			converted = append(converted[:start], '?')
		}
	}
	return string(converted)
}
