package pattern

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// Regexp is one of Postgres's regular expressions, compiled. It is safe for concurrent use.
type Regexp struct {
	// RE2 matches the same texts, in the syntax that Go and DuckDB share. It is empty if that syntax cannot.
	RE2 string
	// Global is the g flag.
	Global bool

	// atStart searches a whole text. afterChar first skips one character, which gives
	// anchors their context when a search starts further in.
	atStart, afterChar *regexp.Regexp
	// backtracker takes their place if RE2 is empty.
	backtracker *backtracker
	groups      int
	// extentErr and groupErr say why the bounds of a match, or of its groups, could differ from Postgres's.
	extentErr, groupErr error
}

var compiled, _ = lru.New[[2]string, *Regexp](128) // fails only for a size below 1

// Compile reads an expression with the flags that the regexp_* functions take.
func Compile(expression, flags string) (*Regexp, error) {
	key := [2]string{expression, flags}
	if re, ok := compiled.Get(key); ok {
		return re, nil
	}
	re, t := &Regexp{}, &translator{rest: expression}
	for _, flag := range flags {
		known, err := t.set(flag)
		switch {
		case err != nil:
			return nil, err
		case flag == 'g':
			re.Global = true
		case !known:
			return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		}
	}
	if err := t.translate(); err != nil {
		return nil, err
	}
	if err := re.build(t); err != nil {
		return nil, err
	}
	compiled.Add(key, re)
	return re, nil
}

// build follows Postgres's rule that the first preference makes the whole match longest or shortest.
func (re *Regexp) build(t *translator) error {
	tree, err := syntax.Parse(t.out.String(), syntax.Perl)
	if err != nil {
		return invalid("regular expression is too complex")
	}
	longest := len(t.preferences) == 0 || t.preferences[0] || t.topLevelOr
	if !longest && slices.Contains(t.preferences, true) && !endsAnchored(tree) {
		re.extentErr = unsupported("a greedy part after a leading non-greedy quantifier")
	}
	if re.groups = t.groups; len(t.preferences) > 1 && re.groups > 0 && hasAmbiguousBranches(tree, true) {
		re.groupErr = unsupported("capturing beside alternatives that can start alike")
	}
	if overruled := unsupported("a greedy and a non-greedy quantifier, one inside the other,"); slices.Contains(t.overruled, 0) && !t.topLevelOr {
		re.extentErr = overruled
	} else if len(t.overruled) > 0 && re.groups > 0 {
		re.groupErr = overruled
	}
	if !t.backtracks {
		return re.buildRE2(t.out.String(), longest)
	}
	if t.refersBack && mayKeepStaleGroup(tree, false, false) {
		return unsupported("a back reference beside an optional group inside a repetition")
	}
	re.backtracker = &backtracker{source: spell(tree), shortest: !longest, ignoreCase: t.ignoreCase, refersBack: t.refersBack}
	return nil
}

func (re *Regexp) buildRE2(source string, longest bool) (err error) {
	re.RE2 = source
	if re.atStart, err = regexp.Compile("(" + source + ")"); err == nil {
		re.afterChar, err = regexp.Compile("(?s:.)(" + source + ")")
	}
	if err != nil {
		return invalid("regular expression is too complex")
	}
	if longest {
		re.atStart.Longest()
		re.afterChar.Longest()
	}
	return nil
}

func endsAnchored(tree *syntax.Regexp) bool {
	if tree.Op == syntax.OpConcat || tree.Op == syntax.OpCapture {
		return endsAnchored(tree.Sub[len(tree.Sub)-1])
	}
	return tree.Op == syntax.OpEndText
}

// hasAmbiguousBranches looks for a choice where RE2 would take the first branch that
// works and Postgres a longer one. The last part of an expression has no such freedom.
func hasAmbiguousBranches(tree *syntax.Regexp, last bool) bool {
	for i, sub := range tree.Sub {
		if tree.Op == syntax.OpAlternate && !last {
			for _, later := range tree.Sub[i+1:] {
				if mayExtend(sub, later) {
					return true
				}
			}
		}
		subLast := tree.Op == syntax.OpCapture || tree.Op == syntax.OpAlternate ||
			tree.Op == syntax.OpConcat && i == len(tree.Sub)-1
		if hasAmbiguousBranches(sub, last && subLast) {
			return true
		}
	}
	return false
}

// mayExtend reports whether a match of later could be longer than one of earlier at the same place.
func mayExtend(earlier, later *syntax.Regexp) bool {
	if later.Op == syntax.OpEmptyMatch || later.Op == syntax.OpEndText || later.Op == syntax.OpBeginText {
		return false
	}
	a, b := firstChars(earlier), firstChars(later)
	for i := 0; i < len(a); i += 2 {
		for j := 0; j < len(b); j += 2 {
			if a[i] <= b[j+1] && b[j] <= a[i+1] {
				return true
			}
		}
	}
	return false
}

// firstChars returns pairs of bounds that cover how a match can start.
func firstChars(tree *syntax.Regexp) []rune {
	switch {
	case tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase != 0:
		upper := tree.Rune[0] &^ 0x20
		return []rune{upper, upper, upper | 0x20, upper | 0x20}
	case tree.Op == syntax.OpLiteral:
		return []rune{tree.Rune[0], tree.Rune[0]}
	case tree.Op == syntax.OpCharClass:
		return tree.Rune
	case tree.Op == syntax.OpConcat, tree.Op == syntax.OpCapture, tree.Op == syntax.OpPlus,
		tree.Op == syntax.OpRepeat && tree.Min > 0:
		return firstChars(tree.Sub[0])
	}
	return []rune{0, utf8.MaxRune}
}

// Matches reports whether the expression matches anywhere in text.
func (re *Regexp) Matches(text string) (bool, error) {
	if re.backtracker == nil {
		return re.atStart.MatchString(text), nil
	}
	match, err := re.backtracker.search(text).run(re.backtracker.source, 0)
	return match != nil, err
}

// Groups counts the capturing groups.
func (re *Regexp) Groups() int { return re.groups }

// Match is one match: the byte offsets of its bounds, then those of each group, or -1.
type Match []int

// Group returns what a group took of text, if it took part. Group 0 is the whole match.
func (m Match) Group(text string, n int) (string, bool) {
	if 2*n >= len(m) || m[2*n] < 0 {
		return "", false
	}
	return text[m[2*n]:m[2*n+1]], true
}

// Each yields the matches from a byte offset on, until yield returns false. Unlike Go's, they
// include an empty match right after another. needGroups says that groups will be read.
func (re *Regexp) Each(text string, offset int, needGroups bool, yield func(Match) bool) error {
	if re.extentErr != nil || needGroups && re.groupErr != nil {
		return cmp.Or(re.extentErr, re.groupErr)
	}
	find := func(offset int) (Match, error) { return re.find(text, offset), nil }
	if re.backtracker != nil {
		find = re.backtracker.search(text).find
	}
	for offset <= len(text) {
		match, err := find(offset)
		if match == nil || !yield(match) {
			return err
		}
		if offset = match[1]; match[0] == offset {
			_, size := utf8.DecodeRuneInString(text[offset:])
			offset += max(size, 1)
		}
	}
	return nil
}

func (re *Regexp) find(text string, offset int) Match {
	search := re.atStart
	if offset > 0 {
		_, size := utf8.DecodeLastRuneInString(text[:offset])
		search, offset = re.afterChar, offset-size
	}
	bounds := search.FindStringSubmatchIndex(text[offset:])
	if bounds == nil {
		return nil
	}
	for i, bound := range bounds {
		if bound >= 0 {
			bounds[i] += offset
		}
	}
	return bounds[2:]
}
