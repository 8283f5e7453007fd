package copyfmt

import (
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/types"
)

// field is a value with its escapes and quotes undone.
type field struct {
	text string
	null bool
}

// maxFields is more than any table has columns. It bounds the memory for a line of nothing but delimiters.
const maxFields = 1 << 16

// split appends a line's fields.
func (o *Options) split(fields []field, line string) ([]field, error) {
	marker, decode := byte('\\'), o.unescape
	if o.csv {
		marker, decode = o.quote, o.unquote
	}
	marked := strings.IndexByte(line, marker) >= 0
	for len(fields) < maxFields {
		end := 0
		if !marked {
			if end = strings.IndexByte(line, o.delimiter); end < 0 {
				end = len(line)
			}
		}
		for marked && end < len(line) && line[end] != o.delimiter && line[end] != marker {
			end++
		}
		text := line[:end]
		null := text == o.null
		if end < len(line) && line[end] == marker {
			var err error
			if text, end, err = decode(line); err != nil {
				return nil, err
			}
			null = line[:end] == o.null
		}
		if fields = append(fields, field{text, null}); end == len(line) {
			break
		}
		line = line[end+1:]
	}
	return fields, nil
}

// unescape reads the text field that starts line, and returns where it ends.
func (o *Options) unescape(line string) (text string, end int, err error) {
	if rest, ok := strings.CutPrefix(line, o.null); ok && o.null == `\N` && (rest == "" || rest[0] == o.delimiter) {
		return "", len(o.null), nil
	}
	var decoded strings.Builder
	for end < len(line) && line[end] != o.delimiter {
		c := line[end]
		if end++; c == '\\' {
			if end == len(line) {
				break
			}
			var length int
			c, length = escaped(line[end:])
			end += length
		}
		decoded.WriteByte(c)
	}
	if line[:end] == o.null {
		return "", end, nil
	}
	return decoded.String(), end, types.CheckText(decoded.String())
}

// escaped reads what follows a backslash.
func escaped(s string) (c byte, length int) {
	if i := strings.IndexByte(escapeLetters, s[0]); i >= 0 {
		return escapedBytes[i], 1
	}
	prefix, base, alphabet := 0, 8, "01234567"
	if s[0] == 'x' {
		prefix, base, alphabet = 1, 16, "0123456789abcdefABCDEF"
	}
	digits := s[prefix:min(3, len(s))]
	digits = digits[:len(digits)-len(strings.TrimLeft(digits, alphabet))]
	if digits == "" {
		return s[0], 1
	}
	n, _ := strconv.ParseUint(digits, base, 16) // three valid digits fit
	return byte(n), prefix + len(digits)
}

// unquote reads the CSV field that starts line, and returns where it ends.
func (o *Options) unquote(line string) (text string, end int, err error) {
	if line[0] == o.quote { // most quoted fields need no copy
		end = strings.IndexByte(line[1:], o.quote) + 2
		if end > 1 && (end == len(line) || line[end] == o.delimiter) && strings.IndexByte(line[1:end-1], o.escape) < 0 {
			return line[1 : end-1], end, nil
		}
	}
	var decoded strings.Builder
	quoted := false
	for end = 0; end < len(line) && (quoted || line[end] != o.delimiter); end++ {
		switch c := line[end]; {
		case quoted && c == o.escape && end+1 < len(line) && (line[end+1] == c || line[end+1] == o.quote):
			end++
			decoded.WriteByte(line[end])
		case c == o.quote:
			quoted = !quoted
		default:
			decoded.WriteByte(c)
		}
	}
	if quoted {
		return "", 0, badFormat("unterminated CSV quoted field")
	}
	return decoded.String(), end, nil
}
