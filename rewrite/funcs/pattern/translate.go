package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// MaxLength is the longest regular expression, in bytes.
const MaxLength = 32 << 10

const maxBound = 255

func invalid(reason string) error {
	return pgerr.New(pgerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

func unsupported(feature string) error {
	return pgerr.Unsupported("%s in a regular expression", feature)
}

// options are the flags that change how an expression is read.
type options struct {
	ignoreCase, literal, expanded bool
	dotStopsAtNewline             bool
	anchorsMatchLines             bool
}

// set applies one flag, and reports whether Postgres knows it.
func (o *options) set(flag rune) (known bool, err error) {
	switch flag {
	case 'i', 'c':
		o.ignoreCase = flag == 'i'
	case 'x', 't':
		o.expanded = flag == 'x'
	case 'q':
		o.literal = true
	case 'n', 'm', 'p', 'w', 's':
		o.dotStopsAtNewline = flag != 'w' && flag != 's'
		o.anchorsMatchLines = flag != 'p' && flag != 's'
	case 'b', 'e':
		return true, unsupported(fmt.Sprintf("the option %q", string(flag)))
	default:
		return false, nil
	}
	return true, nil
}

// translator rewrites Postgres's syntax as RE2's. It spells out classes and case
// folding, since RE2 folds all of Unicode and the C locale only ASCII.
type translator struct {
	options
	rest string
	out  strings.Builder

	// opened has the number of each group that is open, or 0 or lookaround if it does not capture.
	opened []int
	groups int
	// starts has, for each group that is open, the index of its first preference. operand is that of the last thing read.
	starts  []int
	operand int
	// overruled lists the preferences of groups whose quantifiers have the opposite one.
	overruled []int
	// backtracks says that the expression needs more than RE2 has, and refersBack that it has a back reference.
	backtracks, refersBack bool
	// repeatable says that the last thing read may take a quantifier.
	repeatable bool
	// preferences has, for each quantifier or top-level | in order, whether it wants a long match.
	preferences []bool
	topLevelOr  bool
}

var embeddedOptions = regexp.MustCompile(`^\(\?([a-zA-Z]+)(\)?)`)

func (t *translator) prefix() error {
	if t.literal {
		return nil
	}
	if t.rest, t.literal = strings.CutPrefix(t.rest, "***="); t.literal {
		return nil
	}
	t.take("***:")
	found := embeddedOptions.FindStringSubmatch(t.rest)
	if found == nil {
		return nil
	}
	for _, flag := range found[1] {
		known, err := t.set(flag)
		if err != nil {
			return err
		}
		if !known || found[2] == "" {
			return invalid("invalid embedded option")
		}
	}
	t.take(found[0])
	return nil
}

func (t *translator) translate() error {
	if len(t.rest) > MaxLength {
		return invalid("regular expression is too complex")
	}
	if err := t.prefix(); err != nil {
		return err
	}
	for t.rest != "" {
		if err := t.token(t.next()); err != nil {
			return err
		}
	}
	if len(t.opened) != 0 {
		return invalid("parentheses () not balanced")
	}
	return nil
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) emit(re2 string, repeatable bool) {
	t.out.WriteString(re2)
	t.repeatable, t.operand = repeatable, len(t.preferences)
}

func (t *translator) token(r rune) error {
	switch {
	case t.literal:
		t.char(r)
	case t.expanded && strings.ContainsRune(" \t\n\v\f\r", r):
	case t.expanded && r == '#':
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	case r == '(':
		t.open()
	case r == ')':
		last := len(t.opened) - 1
		if last < 0 {
			return invalid("parentheses () not balanced")
		}
		t.emit(")", t.opened[last] != lookaround)
		t.opened, t.operand, t.starts = t.opened[:last], t.starts[last], t.starts[:last]
	case r == '|':
		t.prefer(true)
		t.topLevelOr = t.topLevelOr || len(t.opened) == 0
		t.emit("|", false)
	case r == '*' || r == '+' || r == '?':
		return t.quantifier(string(r), true)
	case r == '{' && t.rest != "" && '0' <= t.rest[0] && t.rest[0] <= '9':
		return t.bound()
	case (r == '^' || r == '$') && t.anchorsMatchLines:
		t.emit("(?m:"+string(r)+")", false)
	case r == '^' || r == '$':
		t.emit(string(r), false)
	case r == '.' && t.dotStopsAtNewline:
		t.emit(`[^\n]`, true)
	case r == '.':
		t.emit("(?s:.)", true)
	case r == '[':
		return t.bracket()
	case r == '\\':
		return t.escape()
	default:
		t.char(r)
	}
	return nil
}

func (t *translator) char(r rune) {
	if lower := r | 0x20; t.ignoreCase && 'a' <= lower && lower <= 'z' {
		t.emit("["+t.span(r, r)+"]", true)
		return
	}
	t.emit(quote(r), true)
}

func quote(r rune) string {
	if r < utf8.RuneSelf && isWord(byte(r)) {
		return string(r)
	}
	return fmt.Sprintf(`\x{%x}`, r)
}

func isWord(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

const lookaround = -1

func (t *translator) looksAround() bool { return slices.Contains(t.opened, lookaround) }

func (t *translator) prefer(long bool) {
	if !t.looksAround() {
		t.preferences = append(t.preferences, long)
	}
}

// open starts a group. Those inside a lookahead or lookbehind do not capture.
func (t *translator) open() {
	if t.take("?#") {
		_, t.rest, _ = strings.Cut(t.rest, ")")
		return
	}
	t.starts = append(t.starts, len(t.preferences))
	for name, opening := range lookarounds {
		if t.take(opening[1:]) {
			t.emit("(?P<"+name+">", false)
			t.opened, t.backtracks = append(t.opened, lookaround), true
			return
		}
	}
	if t.take("?:") || t.looksAround() {
		t.emit("(?:", false)
		t.opened = append(t.opened, 0)
		return
	}
	t.emit("(", false)
	t.groups++
	t.opened = append(t.opened, t.groups)
}

var groupNumber = regexp.MustCompile(`^[1-9]\d*`)

// backReference reads one if it is next. Several digits that name no group are octal.
func (t *translator) backReference() (found bool, err error) {
	digits := groupNumber.FindString(t.rest)
	number, _ := strconv.Atoi(digits) // too large, if it overflows
	if digits == "" || len(digits) > 1 && number > t.groups {
		return false, nil
	}
	if number > t.groups || slices.Contains(t.opened, number) || t.looksAround() {
		return true, invalid("invalid backreference number")
	}
	t.take(digits)
	t.emit("(?P<"+requireGroup+digits+">)(?P<"+repeatGroup+digits+">)", true)
	t.backtracks, t.refersBack = true, true
	return true, nil
}

func (t *translator) quantifier(re2 string, hasPreference bool) error {
	if !t.repeatable {
		return invalid("quantifier operand invalid")
	}
	lazy := t.take("?")
	if hasPreference {
		if t.operand < len(t.preferences) && t.preferences[t.operand] == lazy {
			t.overruled = append(t.overruled, t.operand)
		}
		t.prefer(!lazy)
	}
	if lazy {
		re2 += "?"
	}
	t.emit(re2, false)
	return nil
}

var boundSyntax = regexp.MustCompile(`^(\d+)(,?)(\d*)`)

func (t *translator) bound() error {
	found := boundSyntax.FindStringSubmatch(t.rest)
	t.take(found[0])
	if t.rest == "" {
		return invalid("braces {} not balanced")
	}
	low, err := strconv.Atoi(found[1])
	high, limit := low, ""
	if err == nil && found[3] != "" {
		high, err = strconv.Atoi(found[3])
		limit = strconv.Itoa(high)
	}
	if err != nil || low > high || high > maxBound || !t.take("}") {
		return invalid("invalid repetition count(s)")
	}
	return t.quantifier(fmt.Sprintf("{%d%s%s}", low, found[2], limit), found[2] != "")
}

var (
	constraints = map[byte]string{'A': `\A`, 'Z': `\z`, 'y': `\b`, 'Y': `\B`}
	shorthands  = map[byte]string{
		'd': "[:digit:]", 's': "[:space:]", 'w': "[:word:]", 'D': "[:^digit:]", 'S': "[:^space:]", 'W': "[:^word:]",
	}
	controls = map[rune]rune{'a': 7, 'b': 8, 'B': '\\', 'e': 27, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}

	// RE2 has only \b, which says the same as \m before a word character, and as \M after one.
	wordFollows  = regexp.MustCompile(`^\(*(?:\w|\\[wd])(?:[^*?{|][^|]*)?$`)
	wordPrecedes = regexp.MustCompile(`(?:^[^|]*(?:[^\\|]\w|\[\[:(?:word|digit):\]\]|\[(?:[a-zA-Z]-[a-zA-Z])+\])|^\w|\\b\w)\+?\)*$`)

	codePoint = regexp.MustCompile(`^(?:x[[:xdigit:]]+|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|0[0-7]{0,2}|[1-3][0-7]{2}|[1-7][0-7])`)
)

func (t *translator) escape() error {
	if t.rest == "" {
		return invalid(`invalid escape \ sequence`)
	}
	switch c := t.rest[0]; {
	case constraints[c] != "":
		t.next()
		t.emit(constraints[c], false)
	case shorthands[c] != "":
		t.next()
		t.emit("["+shorthands[c]+"]", true)
	case c == 'm' || c == 'M':
		t.next()
		t.wordEdge(c == 'm')
	default:
		if found, err := t.backReference(); found {
			return err
		}
		r, err := t.escapedChar()
		t.char(r)
		return err
	}
	return nil
}

func (t *translator) wordEdge(start bool) {
	switch {
	case start && !wordFollows.MatchString(t.rest):
		t.emit("(?P<wordstart>)", false)
		t.backtracks = true
	case !start && !wordPrecedes.MatchString(t.out.String()):
		t.emit("(?P<wordend>)", false)
		t.backtracks = true
	default:
		t.emit(`\b`, false)
	}
}

// escapedChar reads what follows a backslash as one character.
func (t *translator) escapedChar() (rune, error) {
	if digits := codePoint.FindString(t.rest); digits != "" {
		t.take(digits)
		base := 8
		if digits[0] > '9' {
			base, digits = 16, digits[1:]
		}
		n, err := strconv.ParseInt(digits, base, 32)
		if err != nil || !utf8.ValidRune(rune(n)) {
			return 0, invalid(`invalid escape \ sequence`)
		}
		return rune(n), nil
	}
	switch r := t.next(); {
	case controls[r] != 0:
		return controls[r], nil
	case r == 'c' && t.rest != "":
		return t.next() & 0x1f, nil
	case r < utf8.RuneSelf && r != '_' && isWord(byte(r)):
		return 0, invalid(`invalid escape \ sequence`)
	default:
		return r, nil
	}
}
