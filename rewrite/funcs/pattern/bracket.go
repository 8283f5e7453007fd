package pattern

import (
	"slices"
	"strings"
)

var classNames = strings.Fields("alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit")

// bracket reads a bracket expression after its [.
func (t *translator) bracket() error {
	if start := t.take("[:<:]]"); start || t.take("[:>:]]") {
		t.wordEdge(start)
		return nil
	}
	var set strings.Builder
	if t.take("^") {
		set.WriteString("^")
		if t.dotStopsAtNewline {
			set.WriteString(`\n`)
		}
	}
	for first := true; first || !t.take("]"); first = false {
		item, err := t.bracketItem()
		if err != nil {
			return err
		}
		if t.startsRange() {
			return invalid("invalid character range")
		}
		set.WriteString(item)
	}
	t.emit("["+set.String()+"]", true)
	return nil
}

func (t *translator) startsRange() bool {
	return len(t.rest) > 1 && t.rest[0] == '-' && t.rest[1] != ']'
}

func (t *translator) bracketItem() (string, error) {
	if t.take("[:") {
		return t.namedClass()
	}
	if len(t.rest) > 1 && t.rest[0] == '\\' && shorthands[t.rest[1]] != "" {
		t.next()
		return shorthands[byte(t.next())], nil
	}
	low, err := t.bracketChar()
	if err != nil || !t.startsRange() {
		return t.span(low, low), err
	}
	t.next()
	high, err := t.bracketChar()
	if err == nil && high < low {
		err = invalid("invalid character range")
	}
	return t.span(low, high), err
}

func (t *translator) namedClass() (string, error) {
	name, rest, closed := strings.Cut(t.rest, ":]")
	t.rest = rest
	switch {
	case !closed:
		return "", invalid("brackets [] not balanced")
	case !slices.Contains(classNames, name):
		return "", invalid("invalid character class")
	case t.ignoreCase && (name == "lower" || name == "upper"):
		return "[:alpha:]", nil
	case name == "cntrl":
		return `[:cntrl:]\x{80}-\x{9f}`, nil
	}
	return "[:" + name + ":]", nil
}

func (t *translator) bracketChar() (rune, error) {
	switch {
	case t.rest == "":
		return 0, invalid("brackets [] not balanced")
	case t.take("[."), t.take("[="):
		return 0, unsupported("a collating element or equivalence class")
	case t.take("[:"):
		return 0, invalid("invalid character range")
	case t.rest == `\`:
		return 0, invalid(`invalid escape \ sequence`)
	case t.take(`\`):
		return t.escapedChar()
	}
	return t.next(), nil
}

// span spells a range for a bracket expression, with the other case of its letters if case is ignored.
func (t *translator) span(low, high rune) string {
	set := quote(low) + "-" + quote(high)
	for _, a := range []rune{'a', 'A'} {
		if from, to := max(low, a), min(high, a+25); t.ignoreCase && from <= to {
			set += quote(from^0x20) + "-" + quote(to^0x20)
		}
	}
	return set
}
