package pattern

import "strings"

// Replace substitutes the nth match from a byte offset on, or all matches if nth is 0. In the
// replacement, \1 to \9 and \& stand for groups. It stops early once the result is longer than limit.
func (re *Regexp) Replace(text, replacement string, offset, nth, limit int) (string, error) {
	matches, err := re.All(text, offset, strings.Contains(replacement, `\`))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	done, seen := 0, 0
	for match := range matches {
		if seen++; seen < nth {
			continue
		}
		out.WriteString(text[done:match[0]])
		match.expand(&out, text, replacement, limit)
		if done = match[1]; nth > 0 || out.Len() > limit {
			break
		}
	}
	return out.String() + text[done:], nil
}

func (m Match) expand(out *strings.Builder, text, replacement string, limit int) {
	for i := 0; i < len(replacement) && out.Len() <= limit; i++ {
		if replacement[i] != '\\' || i+1 == len(replacement) {
			out.WriteByte(replacement[i])
			continue
		}
		i++
		if n := strings.IndexByte("&123456789", replacement[i]); n >= 0 {
			group, _ := m.Group(text, n)
			out.WriteString(group)
		} else if replacement[i] == '\\' {
			out.WriteByte('\\')
		} else {
			out.WriteString(replacement[i-1 : i+1])
		}
	}
}

// Split cuts text at each match, but for empty ones at either end or right after another.
func (re *Regexp) Split(text string) ([]string, error) {
	matches, err := re.All(text, 0, false)
	if err != nil {
		return nil, err
	}
	var parts []string
	done := 0
	for match := range matches {
		if match[0] < len(text) && match[1] > done {
			parts, done = append(parts, text[done:match[0]]), match[1]
		}
	}
	return append(parts, text[done:]), nil
}

// Nth returns the nth match from a byte offset on, counting from 1, or nil.
func (re *Regexp) Nth(text string, offset, nth int, needGroups bool) (Match, error) {
	matches, err := re.All(text, offset, needGroups)
	if err != nil {
		return nil, err
	}
	for match := range matches {
		if nth--; nth == 0 {
			return match, nil
		}
	}
	return nil, nil
}
