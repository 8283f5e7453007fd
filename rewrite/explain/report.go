package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/types"
)

// Report is the answer of an EXPLAIN.
type Report struct {
	Plan *Node
	// These are the options of the same names.
	Verbose, Costs, Timing, Summary bool

	Planning time.Duration
	// Run is nil without ANALYZE. It is of the whole statement, since the engine's operations are not the nodes.
	Run *Run
}

// Run is what a statement did.
type Run struct {
	Rows int64
	// Startup lasts until the first rows are ready.
	Startup, Total time.Duration
}

// decimal is a number that is printed with a fixed number of places.
type decimal string

func fixed(number float64, places int) decimal { return decimal(fmt.Sprintf("%.*f", places, number)) }

func milliseconds(d time.Duration) decimal { return fixed(d.Seconds()*1000, 3) }

// Lines is the text format.
func (r *Report) Lines() []string {
	lines := r.appendLines(nil, r.Plan, "")
	for _, p := range r.summary() {
		lines = append(lines, fmt.Sprintf("%s: %s ms", p.Name, p.Value))
	}
	return lines
}

func (r *Report) appendLines(lines []string, n *Node, indent string) []string {
	if n.Label != "" {
		lines, indent = append(lines, indent+n.Label), indent+"  "
	}
	if n == r.Plan {
		lines, indent = append(lines, r.heading(n)), "  "
	} else {
		lines, indent = append(lines, indent+"->  "+r.heading(n)), indent+"      "
	}
	for _, p := range r.details(n) {
		if list, ok := p.Value.([]string); ok {
			p.Value = strings.Join(list, ", ")
		}
		lines = append(lines, fmt.Sprintf("%s%s: %s", indent, p.Name, p.Value))
	}
	for _, input := range n.Inputs {
		lines = r.appendLines(lines, input, indent)
	}
	return lines
}

func (r *Report) heading(n *Node) string {
	text := n.Type
	if n.Relation != "" && r.Verbose {
		text += " on " + ident.Quote(n.Schema) + "." + ident.Quote(n.Relation)
	} else if n.Relation != "" {
		text += " on " + ident.Quote(n.Relation)
	}
	if r.Costs {
		text += fmt.Sprintf("  (cost=0.00..%.2f rows=%.0f width=%d)", n.Cost, n.Rows, n.Width)
	}
	switch {
	case r.Run == nil || n != r.Plan:
		return text
	case r.Timing:
		return text + fmt.Sprintf(" (actual time=%s..%s rows=%d loops=1)", milliseconds(r.Run.Startup), milliseconds(r.Run.Total), r.Run.Rows)
	}
	return text + fmt.Sprintf(" (actual rows=%d loops=1)", r.Run.Rows)
}

func (r *Report) details(n *Node) []Property {
	if r.Verbose && len(n.Output) > 0 {
		return append([]Property{{"Output", n.Output}}, n.Details...)
	}
	return n.Details
}

func (r *Report) summary() (times []Property) {
	if r.Summary {
		times = append(times, Property{"Planning Time", milliseconds(r.Planning)})
	}
	if r.Summary && r.Run != nil {
		times = append(times, Property{"Execution Time", milliseconds(r.Run.Total)})
	}
	return times
}

// properties is a node in the structured formats.
func (r *Report) properties(n *Node) (all []Property) {
	add := func(wanted bool, properties ...Property) {
		if wanted {
			all = append(all, properties...)
		}
	}
	add(true, Property{"Node Type", n.Type})
	add(n.Label != "", Property{"Subplan Name", n.Label})
	add(n.Relation != "", Property{"Relation Name", n.Relation})
	add(n.Relation != "" && r.Verbose, Property{"Schema", n.Schema})
	add(r.Costs, Property{"Startup Cost", fixed(0, 2)}, Property{"Total Cost", fixed(n.Cost, 2)},
		Property{"Plan Rows", fixed(n.Rows, 0)}, Property{"Plan Width", n.Width})
	if r.Run != nil && n == r.Plan {
		add(r.Timing, Property{"Actual Startup Time", milliseconds(r.Run.Startup)}, Property{"Actual Total Time", milliseconds(r.Run.Total)})
		add(true, Property{"Actual Rows", r.Run.Rows}, Property{"Actual Loops", 1})
	}
	add(true, r.details(n)...)
	var inputs [][]Property
	for _, input := range n.Inputs {
		inputs = append(inputs, r.properties(input))
	}
	add(inputs != nil, Property{"Plans", inputs})
	return all
}

// JSON is the format of that name.
func (r *Report) JSON() string {
	whole := append([]Property{{"Plan", r.properties(r.Plan)}}, r.summary()...)
	return jsonOf([][]Property{whole}, "\n")
}

// jsonOf spells a property's value. newline starts a line at the value's depth.
func jsonOf(value any, newline string) string {
	var items []string
	inner := newline + "  "
	switch value := value.(type) {
	case string:
		return string(types.AppendJSONString(nil, value))
	case []string:
		for _, item := range value {
			items = append(items, jsonOf(item, inner))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case []Property:
		for _, p := range value {
			items = append(items, jsonOf(p.Name, inner)+": "+jsonOf(p.Value, inner))
		}
		return "{" + inner + strings.Join(items, ","+inner) + newline + "}"
	case [][]Property:
		for _, item := range value {
			items = append(items, jsonOf(item, inner))
		}
		return "[" + inner + strings.Join(items, ","+inner) + newline + "]"
	}
	return fmt.Sprint(value)
}
