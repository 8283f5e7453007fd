package pattern

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// maxSearchTime bounds the backtracking over one text, which can take exponential time.
const maxSearchTime = 2 * time.Second

// The translator writes what RE2 lacks as groups with these names, so that RE2's parser still gives a tree.
var (
	lookarounds = map[string]string{"ahead": "(?=", "notahead": "(?!", "behind": "(?<=", "notbehind": "(?<!"}
	wordEdges   = map[string]string{"wordstart": wordStart, "wordend": wordEnd}
)

const (
	// A group named by one of these and a number repeats that group's text, or requires that it has some.
	repeatGroup, requireGroup = "repeat", "require"

	wordChar  = "[0-9A-Za-z_]"
	wordStart = "(?<!" + wordChar + ")(?=" + wordChar + ")"
	wordEnd   = "(?<=" + wordChar + ")(?!" + wordChar + ")"
	wordBound = "(?:" + wordStart + "|" + wordEnd + ")"
)

// backtracker runs the expressions that RE2 cannot.
type backtracker struct {
	source string
	// shortest says which of the matches that start first Postgres takes.
	shortest bool
	// ignoreCase has the text put in lower case, so that a back reference ignores the case of ASCII alone.
	ignoreCase bool
	refersBack bool
}

var operators = map[syntax.Op]string{
	syntax.OpNoMatch: "(?!)", syntax.OpAnyChar: "(?s:.)", syntax.OpAnyCharNotNL: `[^\n]`,
	syntax.OpBeginText: `\A`, syntax.OpEndText: `\z`, syntax.OpBeginLine: `(?<![^\n])`, syntax.OpEndLine: `(?![^\n])`,
	syntax.OpWordBoundary: wordBound, syntax.OpNoWordBoundary: "(?!" + wordBound + ")",
	syntax.OpStar: "*", syntax.OpPlus: "+", syntax.OpQuest: "?",
}

// spell writes a tree in regexp2's syntax, with none of its classes, which take in Unicode.
func spell(tree *syntax.Regexp) string {
	subs := make([]string, len(tree.Sub))
	for i, sub := range tree.Sub {
		subs[i] = spell(sub)
	}
	switch operator := operators[tree.Op]; tree.Op {
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			if tree.Flags&syntax.FoldCase != 0 {
				subs = append(subs, "["+quote(r)+quote(otherCase(r))+"]")
			} else {
				subs = append(subs, quote(r))
			}
		}
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(tree.Rune, 2) {
			subs = append(subs, quote(bounds[0])+"-"+quote(bounds[1]))
		}
		if len(subs) == 0 {
			return operators[syntax.OpNoMatch]
		}
		return "[" + strings.Join(subs, "") + "]"
	case syntax.OpCapture:
		return spellGroup(tree.Name, subs[0])
	case syntax.OpAlternate:
		return "(?:" + strings.Join(subs, "|") + ")"
	case syntax.OpRepeat, syntax.OpStar, syntax.OpPlus, syntax.OpQuest:
		if tree.Op == syntax.OpRepeat {
			operator = strings.Replace(fmt.Sprintf("{%d,%d}", tree.Min, tree.Max), "-1", "", 1)
		}
		if tree.Flags&syntax.NonGreedy != 0 {
			operator += "?"
		}
		return "(?:" + subs[0] + ")" + operator
	case syntax.OpConcat:
	default:
		return operator
	}
	return strings.Join(subs, "")
}

func spellGroup(name, content string) string {
	if number, found := strings.CutPrefix(name, repeatGroup); found {
		return `\k<` + number + ">"
	} else if number, found = strings.CutPrefix(name, requireGroup); found {
		return "(?(" + number + ")|(?!))"
	} else if name == "" {
		return "(" + content + ")"
	} else if opening := lookarounds[name]; opening != "" {
		return opening + content + ")"
	}
	return wordEdges[name]
}

// mayKeepStaleGroup reports a group that one round of a repetition can set and the next pass over.
// Postgres then forgets its text, while regexp2 keeps it.
func mayKeepStaleGroup(tree *syntax.Regexp, repeated, optional bool) bool {
	switch tree.Op {
	case syntax.OpCapture:
		if tree.Name == "" && optional {
			return true
		}
	case syntax.OpAlternate, syntax.OpQuest:
		optional = repeated
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		optional, repeated = optional || repeated && tree.Op != syntax.OpPlus && tree.Min == 0, true
	}
	return slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return mayKeepStaleGroup(sub, repeated, optional) })
}

var programs, _ = lru.New[string, *regexp2.Regexp](512) // fails only for a size below 1

// search is a backtracker at work on one text.
type search struct {
	*backtracker
	runes []rune
	// offsets has the byte offset of each character, and of the end.
	offsets  []int
	deadline time.Time
}

func (b *backtracker) search(text string) *search {
	s := &search{backtracker: b, deadline: time.Now().Add(maxSearchTime)}
	for offset, r := range text {
		if b.ignoreCase && 'A' <= r && r <= 'Z' {
			r = otherCase(r)
		}
		s.runes, s.offsets = append(s.runes, r), append(s.offsets, offset)
	}
	s.offsets = append(s.offsets, len(text))
	return s
}

func (s *search) run(source string, from int) (*regexp2.Match, error) {
	program, found := programs.Get(source)
	if !found {
		var err error
		if program, err = regexp2.Compile(source, regexp2.None); err != nil {
			return nil, invalid("regular expression is too complex")
		}
		program.MatchTimeout = maxSearchTime
		programs.Add(source, program)
	}
	match, err := program.FindRunesMatchStartingAt(s.runes, from)
	if err != nil || time.Now().After(s.deadline) {
		return nil, pgerr.New(pgerr.StatementTooComplex, "a regular expression took more than %s on one value", maxSearchTime).
			WithHint("An expression with no back reference, lookahead or lookbehind has no such limit.")
	}
	// Whether Postgres tries the text's end depends on where a back reference has failed before.
	if s.refersBack && match != nil && from < match.Index && match.Index == len(s.runes) {
		return nil, unsupported("a back reference beside an empty match at the end of the text")
	}
	return match, nil
}

// find gives Postgres's match from a byte offset on. regexp2 gives the first that works, so
// it is asked again for a longer or a shorter one at the same place, until there is none.
func (s *search) find(offset int) (Match, error) {
	from, _ := slices.BinarySearch(s.offsets, offset)
	best, err := s.run(s.source, from)
	for better := best; better != nil && err == nil; {
		best = better
		length := fmt.Sprintf(`(?<=\G(?s:.){%d,}?)`, best.Length+1)
		if s.shortest {
			length = fmt.Sprintf(`(?<!\G(?s:.){%d,}?)`, best.Length)
		}
		better, err = s.run(`\G(?:`+s.source+")"+length, best.Index)
	}
	if best == nil || err != nil {
		return nil, err
	}
	var match Match
	for _, group := range best.Groups() {
		if len(group.Captures) == 0 {
			match = append(match, -1, -1)
		} else {
			match = append(match, s.offsets[group.Index], s.offsets[group.Index+group.Length])
		}
	}
	return match, nil
}

// otherCase is for a letter that RE2's parser has found in a class beside its other case.
func otherCase(r rune) rune {
	if r < utf8.RuneSelf {
		return r ^ 0x20
	}
	return unicode.SimpleFold(r)
}
