package spec

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	placeholder = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}`)
	variable    = regexp.MustCompile(`^\{\{\s*(\w+)\s*(\|\s*default\(\s*(?:'([^']*)'|"([^"]*)"|([\w.+-]+))\s*\)\s*)?\}\}$`)
)

// render fills in {{ NAME }} and {{ NAME|default(x) }}. Every line keeps its number.
func render(text string, lookUp func(string) (string, bool)) (string, error) {
	var rendered strings.Builder
	number := 0
	for line := range strings.Lines(text) {
		if number++; strings.HasPrefix(strings.TrimSpace(line), "#") {
			rendered.WriteString(line)
			continue
		}
		var problem string
		rendered.WriteString(placeholder.ReplaceAllStringFunc(line, func(found string) string {
			parts := variable.FindStringSubmatch(found)
			if parts == nil {
				problem = found + " is not supported; write {{ NAME }} or {{ NAME|default('value') }}"
				return ""
			}
			value, isSet := lookUp(parts[1])
			switch {
			case strings.ContainsAny(value, "\r\n"):
				problem = fmt.Sprintf("the variable %s holds a line break", parts[1])
			case !isSet && parts[2] == "":
				problem = fmt.Sprintf("the variable %s is not set, and has no default", parts[1])
			case !isSet:
				return parts[3] + parts[4] + parts[5]
			}
			return value
		}))
		if problem != "" {
			return "", Mistakef(number, "%s", problem)
		}
	}
	return rendered.String(), nil
}
