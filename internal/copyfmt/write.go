package copyfmt

import "strings"

// The text format's one-letter escapes, and what each stands for.
const (
	escapeLetters = "bfnrtv"
	escapedBytes  = "\b\f\n\r\t\v"
)

const endMarker = `\.`

func (o *Options) markSpecial() {
	special := []byte(escapedBytes + `\`)
	if o.csv {
		special = []byte{'\n', '\r', o.quote}
	}
	for _, c := range append(special, o.delimiter) {
		o.special[c] = true
	}
}

// Delimiter is the byte between fields.
func (o *Options) Delimiter() byte { return o.delimiter }

// Null is the text of a NULL.
func (o *Options) Null() string { return o.null }

// AppendHeader adds the header line, if one was asked for.
func (o *Options) AppendHeader(dst []byte) []byte {
	if !o.header {
		return dst
	}
	for i, name := range o.columns {
		if i > 0 {
			dst = append(dst, o.delimiter)
		}
		dst = o.protect(append(dst, name...), len(dst), false)
	}
	return append(dst, '\n')
}

// Verbatim reports whether Protect would never change a column whose values
// are not empty and hold only letters, digits, spaces and "+-.:".
func (o *Options) Verbatim(column int) bool {
	return !o.forceQuote[column] && (!o.csv || o.null == "" && o.quote == '"') && strings.IndexByte("\t,;|", o.delimiter) >= 0
}

// Protect escapes or quotes the column's value, which is dst[start:], in place.
func (o *Options) Protect(dst []byte, start, column int) []byte {
	return o.protect(dst, start, o.forceQuote[column])
}

func (o *Options) protect(dst []byte, start int, force bool) []byte {
	value := dst[start:]
	needed := force || o.csv && (string(value) == o.null || len(o.columns) == 1 && string(value) == endMarker)
	for i := 0; i < len(value) && !needed; i++ {
		needed = o.special[value[i]]
	}
	if !needed {
		return dst
	}
	// Build the new form after the old one, then move it down.
	end := len(dst)
	if o.csv {
		dst = o.appendQuoted(dst, value)
	} else {
		dst = o.appendEscaped(dst, value)
	}
	return append(dst[:start], dst[end:]...)
}

func (o *Options) appendQuoted(dst, value []byte) []byte {
	dst = append(dst, o.quote)
	for _, c := range value {
		if c == o.quote || c == o.escape {
			dst = append(dst, o.escape)
		}
		dst = append(dst, c)
	}
	return append(dst, o.quote)
}

func (o *Options) appendEscaped(dst, value []byte) []byte {
	for _, c := range value {
		if o.special[c] {
			dst = append(dst, '\\')
			if i := strings.IndexByte(escapedBytes, c); i >= 0 {
				c = escapeLetters[i]
			}
		}
		dst = append(dst, c)
	}
	return dst
}
