// Package pattern matches text as Postgres's LIKE, SIMILAR TO and regular expressions do in the C locale.
package pattern

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// Like matches all of text against a pattern whose escape character is the backslash.
func Like(text, pattern string) (bool, error) {
	// On a mismatch only the latest % needs to take one more character.
	retryText, retryPattern, canRetry := "", "", false
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		literal := strings.TrimPrefix(pattern, `\`)
		switch {
		case pattern == `\`:
			return false, pgerr.New(pgerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
		case strings.HasPrefix(pattern, "%"):
			pattern = pattern[1:]
			retryText, retryPattern, canRetry = text, pattern, true
		case strings.HasPrefix(pattern, "_"):
			text, pattern = text[size:], pattern[1:]
		case strings.HasPrefix(literal, text[:size]):
			text, pattern = text[size:], literal[size:]
		case canRetry:
			_, size = utf8.DecodeRuneInString(retryText)
			retryText = retryText[size:]
			text, pattern = retryText, retryPattern
		default:
			return false, nil
		}
	}
	return strings.Trim(pattern, "%") == "", nil
}

// AnyCaseLike spells an ILIKE pattern, which must not end in its escape character, for RE2. That matches without changing each text's case.
func AnyCaseLike(pattern string) string {
	parts, escaped := []string{`\A`}, false
	for _, r := range pattern {
		switch lower := r | ('a' - 'A'); {
		case !escaped && r == '\\':
		case !escaped && r == '%':
			parts = append(parts, ".*")
		case !escaped && r == '_':
			parts = append(parts, ".")
		case 'a' <= lower && lower <= 'z':
			parts = append(parts, "["+string(lower)+string(unicode.ToUpper(lower))+"]")
		default:
			parts = append(parts, regexp.QuoteMeta(string(r)))
		}
		escaped = !escaped && r == '\\'
	}
	// With no anchor, the search can end at the first match.
	if parts[len(parts)-1] == ".*" {
		parts = parts[:len(parts)-1]
	} else {
		parts = append(parts, `\z`)
	}
	return "(?s)" + strings.Join(parts, "")
}

// LikeEscape rewrites a LIKE pattern so that its escape character is the backslash.
func LikeEscape(pattern, escape string) (string, error) {
	if err := checkEscape(escape); err != nil || escape == `\` {
		return pattern, err
	}
	var out strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case escaped:
			out.WriteRune(r)
			escaped = false
		case string(r) == escape:
			out.WriteByte('\\')
			escaped = true
		case r == '\\':
			out.WriteString(`\\`)
		default:
			out.WriteRune(r)
		}
	}
	return out.String(), nil
}

func checkEscape(escape string) error {
	if utf8.RuneCountInString(escape) > 1 {
		return pgerr.New(pgerr.InvalidEscapeSequence, "invalid escape string").
			WithHint("Escape string must be empty or one character.")
	}
	return nil
}

// Similar turns a SIMILAR TO pattern into the regular expression that Postgres makes of it.
func Similar(pattern, escape string) (string, error) {
	if err := checkEscape(escape); err != nil {
		return "", err
	}
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	var out strings.Builder
	var class bracketState
	escaped := false
	for _, r := range pattern {
		switch {
		case escaped && r == '"' && class.depth == 0:
			if len(separators) == 0 {
				return "", pgerr.New(pgerr.InvalidUseOfEscapeCharacter,
					"SQL regular expression may not contain more than two escape-double-quote separators")
			}
			out.WriteString(separators[0])
			separators, escaped = separators[1:], false
		case escaped:
			out.WriteString(`\` + string(r))
			escaped, class.started = false, true
		case string(r) == escape:
			escaped = true
		case class.depth > 0 || r == '[':
			class.advance(r)
			if r == '\\' {
				out.WriteRune(r)
			}
			out.WriteRune(r)
		case similarSymbols[r] != "":
			out.WriteString(similarSymbols[r])
		default:
			out.WriteRune(r)
		}
	}
	return "^(?:" + out.String() + ")$", nil
}

var similarSymbols = map[rune]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}

// bracketState follows a bracket expression, in which a leading ] is a member.
type bracketState struct {
	depth            int
	negated, started bool
}

func (b *bracketState) advance(r rune) {
	switch {
	case b.depth == 0:
		*b = bracketState{depth: 1}
	case r == '^' && !b.started && !b.negated:
		b.negated = true
	case r == ']' && b.started:
		b.depth--
	case r == '[':
		b.depth++
		fallthrough
	default:
		b.started = true
	}
}
