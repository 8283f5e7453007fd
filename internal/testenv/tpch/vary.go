package tpch

import (
	"regexp"
	"strings"
	"time"
)

// domains lists, for the queries' parameters, values that may take each other's place.
// A nation has the position of its region.
var domains = [][]string{
	{"'EUROPE'", "'ASIA'", "'AMERICA'", "'AFRICA'", "'MIDDLE EAST'"},
	{"'FRANCE'", "'JAPAN'", "'BRAZIL'", "'KENYA'", "'SAUDI ARABIA'"},
	{"'GERMANY'", "'CHINA'", "'CANADA'", "'MOROCCO'", "'IRAN'"},
	{"'BUILDING'", "'AUTOMOBILE'", "'FURNITURE'", "'MACHINERY'", "'HOUSEHOLD'"},
	{"Brand#12", "Brand#23", "Brand#34", "Brand#45", "Brand#51"},
	{"green%", "forest%", "ivory%", "khaki%", "salmon%"},
	{"%special%", "%pending%", "%unusual%", "%express%", "%ironic%"},
	{"> 300", "> 303", "> 306", "> 309", "> 312"},
	{"'13'", "'11'", "'12'", "'14'", "'15'"},
}

var date = regexp.MustCompile(`\d{4}-\d\d-\d\d`)

// Varied returns the queries with their nth set of parameters. Set 0 is the one that Answers are for.
func (b *Benchmark) Varied(n int) []string {
	var pairs []string
	for _, values := range domains {
		for i, value := range values {
			pairs = append(pairs, value, values[(i+n)%len(values)])
		}
	}
	replacer, queries := strings.NewReplacer(pairs...), make([]string, len(b.Queries))
	for i, query := range b.Queries {
		queries[i] = date.ReplaceAllStringFunc(replacer.Replace(query), func(text string) string {
			day, _ := time.Parse(time.DateOnly, text)
			return day.AddDate(0, 0, -7*n).Format(time.DateOnly)
		})
	}
	return queries
}
