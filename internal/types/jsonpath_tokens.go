package types

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/pgerr"
)

type pathTokenKind uint8

const (
	pathEnd pathTokenKind = iota
	pathMark
	pathWord
	pathString
	pathVariable
	pathInteger
	pathFraction
)

// pathToken has the content of a string, and a number in jsonb's form.
type pathToken struct {
	kind pathTokenKind
	text string
}

const pathMarks = `?%$.[]{}()|&!=<>@#,*:-+/"` + pathBlanks
const pathBlanks = " \t\n\r\f"

var (
	pathOperator = regexp.MustCompile(`^(?:&&|\|\||\*\*|[<>=!]=|<>|.)`)
	pathNumber   = regexp.MustCompile(`^(?:0[xX][[:xdigit:]](?:_?[[:xdigit:]])*|0[oO][0-7](?:_?[0-7])*|0[bB][01](?:_?[01])*|` +
		`((?:(?:0|[1-9](?:_?\d)*)(?:\.(?:\d(?:_?\d)*)?)?|\.\d(?:_?\d)*)(?:[eE][-+]?\d(?:_?\d)*)?))`)
	pathCodePoint = regexp.MustCompile(`^\\(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|u\{([[:xdigit:]]{1,6})\})`)
)

func errPath(problem string) error {
	return pgerr.New(pgerr.SyntaxError, "%s of jsonpath input", problem)
}

func pathTokens(text string) (tokens []pathToken, err error) {
	for length := 0; ; {
		if text = strings.TrimLeft(text, pathBlanks); text == "" {
			return append(tokens, pathToken{}), nil
		}
		if comment, found := strings.CutPrefix(text, "/*"); found {
			if _, text, found = strings.Cut(comment, "*/"); !found {
				return nil, errPath("unterminated comment at end")
			}
			continue
		}
		var token pathToken
		if token, text, err = cutPathToken(text); err != nil {
			return nil, err
		}
		if length += len(token.text); length > maxPathLength { // numbers grow as their exponents are written out
			return nil, errPathLength()
		}
		tokens = append(tokens, token)
	}
}

func isPathWord(c byte) bool { return c != 0 && strings.IndexByte(pathMarks, c) < 0 }

func cutPathToken(text string) (token pathToken, rest string, err error) {
	switch c, next := text[0], at(text, 1); {
	case isDigit(c), c == '.' && isDigit(next):
		return cutPathNumber(text)
	case c == '$' && (next == '"' || isPathWord(next)):
		token.kind, text = pathVariable, text[1:]
	case c == '"':
		token.kind = pathString
	case isPathWord(c):
		token.kind = pathWord
	default:
		mark := pathOperator.FindString(text)
		return pathToken{pathMark, strings.Replace(mark, "<>", "!=", 1)}, text[len(mark):], nil
	}
	token.text, rest, err = cutPathText(text)
	return token, rest, err
}

func cutPathNumber(text string) (token pathToken, rest string, err error) {
	found := pathNumber.FindStringSubmatch(text)
	digits, rest := strings.ReplaceAll(found[0], "_", ""), text[len(found[0]):]
	if isPathWord(at(rest, 0)) {
		return token, "", errPath(`trailing junk after numeric literal at or near "` + found[0] + `"`)
	}
	if token.kind = pathInteger; found[1] == "" {
		n, _ := new(big.Int).SetString(digits, 0)
		digits = n.String()
	} else if strings.ContainsAny(digits, ".eE") {
		token.kind = pathFraction
	}
	token.text, err = JSONNumberOf(digits)
	return token, rest, err
}

// cutPathText reads a quoted string or a bare word, either of which may have escapes.
func cutPathText(text string) (content, rest string, err error) {
	text, quoted := strings.CutPrefix(text, `"`)
	var out []byte
	for {
		switch c := at(text, 0); {
		case c == '\\':
			var r rune
			if r, text, err = cutPathEscape(text); err != nil {
				return "", "", err
			}
			out = utf8.AppendRune(out, r)
		case quoted && text == "":
			return "", "", errPath("unterminated quoted string at end")
		case quoted && c == '"':
			return string(out), text[1:], nil
		case !quoted && !isPathWord(c):
			return string(out), text, nil
		default:
			out, text = append(out, c), text[1:]
		}
	}
}

func cutPathEscape(text string) (r rune, rest string, err error) {
	if c := at(text, 1); c == 0 {
		return 0, "", errPath("unexpected end after backslash at end")
	} else if i := strings.IndexByte("bfnrtv", c); i >= 0 {
		return rune("\b\f\n\r\t\v"[i]), text[2:], nil
	} else if c != 'u' && c != 'x' {
		r, size := utf8.DecodeRuneInString(text[1:])
		return r, text[1+size:], nil
	}
	r, rest = cutCodePoint(text)
	switch {
	case r < 0 || r > utf8.MaxRune:
		return 0, "", errPath("invalid escape sequence in a string")
	case r == 0:
		return 0, "", pgerr.New(pgerr.UntranslatableCharacter, "unsupported Unicode escape sequence")
	case utf16.IsSurrogate(r):
		var low rune
		low, rest = cutCodePoint(rest)
		if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
			return 0, "", errSyntax(JSONPath, text)
		}
	}
	return r, rest, nil
}

// cutCodePoint gives -1 if text does not start with the escape of one.
func cutCodePoint(text string) (rune, string) {
	found := pathCodePoint.FindStringSubmatch(text)
	if found == nil {
		return -1, text
	}
	n, _ := strconv.ParseInt(strings.Join(found[1:], ""), 16, 32)
	return rune(n), text[len(found[0]):]
}
