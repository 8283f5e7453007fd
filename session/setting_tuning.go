package session

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// tuningSettings are those that steer Postgres's planner, or share out its memory and workers. No answer depends on them.
func tuningSettings() (settings []definition) {
	for _, name := range slices.Sorted(maps.Keys(postgresSettings())) {
		facts := postgresSettings()[name]
		if initial, tunes := facts["boot_val"].(string); tunes {
			parse := parserOf(facts)
			v, _ := parse(name, initial)
			settings = append(settings, definition{name: name, initial: v.text, parse: parse, about: "No effect: it tunes PostgreSQL's planner or resources."})
		}
	}
	return settings
}

// parserOf checks a value against a row of pg_settings.
func parserOf(facts map[string]any) parser {
	number := func(column string) float64 {
		n, _ := strconv.ParseFloat(facts[column].(string), 64)
		return n
	}
	switch facts["vartype"] {
	case "bool":
		return boolean
	case "enum":
		var choices []string
		for _, choice := range facts["enumvals"].([]any) {
			choices = append(choices, choice.(string))
		}
		if slices.Contains(choices, "on") {
			return booleanOr(slices.DeleteFunc(choices, func(choice string) bool { return choice == "on" || choice == "off" })...)
		}
		return oneOf(choices...)
	case "real":
		return realIn(number("min_val"), number("max_val"))
	}
	if unit, _ := facts["unit"].(string); unit != "" {
		return memoryIn(int64(number("min_val")), int64(number("max_val")), map[string]int64{"kB": 1 << 10, "8kB": 8 << 10}[unit])
	}
	return integerIn(int64(number("min_val")), int64(number("max_val")))
}

func realIn(low, high float64) parser {
	return func(name, text string) (value, error) {
		number, unit, ok := splitNumber(text)
		if !ok || unit != "" {
			return value{}, errInvalidValue(name, text)
		}
		if number < low || number > high {
			return value{}, pgerr.New(pgerr.InvalidParameterValue, `%.6g is outside the valid range for parameter "%s" (%.6g .. %.6g)`, number, name, low, high)
		}
		return value{text: strconv.FormatFloat(number, 'g', 6, 64)}, nil
	}
}

// memoryUnits are each 1024 times the one before.
var memoryUnits = []string{"B", "kB", "MB", "GB", "TB"}

// memoryIn reads a size, which counts in blocks of some bytes.
func memoryIn(low, high, block int64) parser {
	return func(name, text string) (value, error) {
		number, unit, ok := splitNumber(text)
		if power := slices.Index(memoryUnits, unit); power >= 0 {
			number = math.Ldexp(number, 10*power) / float64(block)
		} else if !ok || unit != "" {
			return value{}, errInvalidValue(name, text).WithHint(`Valid units for this parameter are "B", "kB", "MB", "GB", and "TB".`)
		}
		blocks, err := roundInto(low, high, number, name, text, "")
		if blocks <= 0 {
			return value{text: strconv.FormatInt(blocks, 10), parsed: blocks}, err
		}
		size, power := blocks*block, 0
		for ; size%1024 == 0 && power+1 < len(memoryUnits); power++ {
			size /= 1024
		}
		return value{text: strconv.FormatInt(size, 10) + memoryUnits[power], parsed: blocks}, nil
	}
}
