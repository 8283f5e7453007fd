package text

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/lakegate/lakegate/internal/pgerr"
)

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

// Normalize brings text to one of Unicode's normal forms.
func Normalize(text, form string) (string, error) {
	const joiner = "\u034f"
	f, known := normalForms[strings.ToUpper(form)]
	if !known {
		return "", pgerr.New(pgerr.InvalidParameterValue, "invalid normalization form: %s", form)
	}
	normal := f.String(text)
	if strings.Count(normal, joiner) != strings.Count(text, joiner) { // the library breaks up long runs
		return "", pgerr.Unsupported("normalizing more than 30 combining marks in a row")
	}
	return normal, nil
}

var unicodeEscape = regexp.MustCompile(`^\\(?:u?([[:xdigit:]]{4})|\+([[:xdigit:]]{6})|U([[:xdigit:]]{8}))`)

// Unistr replaces Unicode escapes.
func Unistr(text string) (string, error) {
	var out []byte
	for {
		plain, _, found := strings.Cut(text, `\`)
		if out, text = append(out, plain...), text[len(plain):]; !found {
			return string(out), nil
		}
		if rest, doubled := strings.CutPrefix(text, `\\`); doubled {
			out, text = append(out, '\\'), rest
			continue
		}
		r, rest, err := cutUnicodeEscape(text)
		if err == nil && utf16.IsSurrogate(r) {
			var low rune
			if low, rest, err = cutUnicodeEscape(rest); err == nil {
				r = utf16.DecodeRune(r, low)
			}
			if r == utf8.RuneError {
				err = pgerr.New(pgerr.SyntaxError, "invalid Unicode surrogate pair")
			}
		}
		if err != nil {
			return "", err
		}
		out, text = utf8.AppendRune(out, r), rest
	}
}

func cutUnicodeEscape(text string) (r rune, rest string, err error) {
	found := unicodeEscape.FindStringSubmatch(text)
	if found == nil {
		return 0, "", pgerr.New(pgerr.SyntaxError, "invalid Unicode escape").WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
	}
	n, _ := strconv.ParseUint(strings.Join(found[1:], ""), 16, 32)
	if n == 0 || n > utf8.MaxRune {
		return 0, "", pgerr.New(pgerr.InvalidParameterValue, "invalid Unicode code point: %04X", n)
	}
	return rune(n), text[len(found[0]):], nil
}
