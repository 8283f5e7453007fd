package message

import (
	"encoding/json"
	"strings"
)

const maxDepth = 100

// scanner checks JSON and finds its values without copying any. After a fault it stands at the end.
type scanner struct {
	text    string
	at      int
	fault   string
	faultAt int
}

func (s *scanner) fail(fault string) {
	if s.fault == "" {
		s.fault, s.faultAt = fault, s.at
	}
	s.at = len(s.text)
}

// peek skips white space, and returns 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	found := s.peek() == c
	if found {
		s.at++
	}
	return found
}

// more moves to the next entry of an object or array, if there is one. Before the first it stands at the bracket.
func (s *scanner) more(first bool, closing byte) bool {
	if first {
		s.at++
	}
	switch {
	case s.take(closing):
		return false
	case !first && !s.take(','):
		s.fail("a comma or a closing bracket is missing")
	}
	return s.fault == ""
}

// key reads up to a member's value.
func (s *scanner) key() string {
	if s.peek() != '"' {
		s.fail("a key is missing")
		return ""
	}
	start := s.at
	escaped := s.string()
	quoted := s.text[start:s.at]
	switch {
	case !s.take(':'):
		s.fail("a colon is missing")
		return ""
	case escaped:
		return unquote(quoted)
	}
	return quoted[1 : len(quoted)-1]
}

// value reads one, and adds it to a shape unless that is nil.
func (s *scanner) value(shape *Shape, depth int) (kind Kind) {
	switch c := s.peek(); {
	case c == '"':
		s.string()
		kind = String
	case depth > maxDepth:
		s.fail("it is nested too deeply")
	case c == '{':
		for first := true; s.more(first, '}'); first = false {
			s.value(shape.Member(s.key()), depth+1)
		}
		kind = Object
	case c == '[':
		for first := true; s.more(first, ']'); first = false {
			s.value(shape.Item(), depth+1)
		}
		kind = Array
	case s.word("true"), s.word("false"):
		kind = Bool
	case !s.word("null"):
		kind = s.number()
	}
	if shape != nil {
		shape.Kind |= kind
	}
	return kind
}

func (s *scanner) word(word string) bool {
	found := strings.HasPrefix(s.text[s.at:], word)
	if found {
		s.at += len(word)
	}
	return found
}

// special marks the bytes that end a plain run in a string.
var special = func() (table [256]bool) {
	for c := range ' ' {
		table[c] = true
	}
	table['"'], table['\\'] = true, true
	return table
}()

func (s *scanner) string() (escaped bool) {
	text, at := s.text, s.at+1
	for {
		for at < len(text) && !special[text[at]] {
			at++
		}
		switch rest := text[at:]; {
		case rest != "" && rest[0] == '"':
			s.at = at + 1
			return escaped
		case len(rest) > 1 && rest[0] == '\\' && strings.IndexByte(`"\/bfnrt`, rest[1]) >= 0:
			at, escaped = at+2, true
		case strings.HasPrefix(rest, `\u0000`):
			s.at = at
			s.fail(`text cannot hold \u0000`)
			return false
		case len(rest) > 5 && rest[:2] == `\u` && strings.Trim(rest[2:6], "0123456789abcdefABCDEF") == "":
			at, escaped = at+6, true
		default:
			s.at = at
			s.fail("a string is malformed")
			return false
		}
	}
}

func (s *scanner) digits() string {
	start := s.at
	for s.at < len(s.text) && s.text[s.at]-'0' <= 9 {
		s.at++
	}
	if s.at == start {
		s.fail("a value is malformed")
		return ""
	}
	return s.text[start:s.at]
}

func (s *scanner) number() Kind {
	s.word("-")
	whole, fraction, exponent := s.digits(), "", ""
	if len(whole) > 1 && whole[0] == '0' {
		s.fail("a value is malformed")
	}
	if s.word(".") {
		fraction = s.digits()
	}
	if s.word("e") || s.word("E") {
		_ = s.word("+") || s.word("-")
		exponent = s.digits()
	}
	switch isWhole := fraction == "" && exponent == ""; {
	case isWhole && len(whole) <= 15:
		return Integer
	case isWhole && (len(whole) < 19 || len(whole) == 19 && whole <= "9223372036854775807"):
		return Long
	case isWhole, len(exponent) > 2 && exponent > "290", len(exponent) > 3,
		len(whole)+len(fraction) > 17 && len(strings.Trim(whole+fraction, "0")) > 17:
		return Huge
	}
	return Fraction
}

// unquote reads a string that has passed the scanner.
func unquote(quoted string) (text string) {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	_ = json.Unmarshal([]byte(quoted), &text)
	return text
}
