package imports

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

// dateOptions are named as the columns of sniff_csv that hold DuckDB's guesses for them.
var dateOptions = []struct{ name, duckType string }{{"dateformat", "DATE"}, {"timestampformat", "TIMESTAMP"}}

// openOrder matches a format that does not start with a year of four digits, and captures its separator and time.
var openOrder = regexp.MustCompile(`^%[dmy](.)%[dm].%[dyY](.*)$`)

// checkDateOrder refuses CSV files whose dates fit several orders of day, month and year, of which DuckDB would silently pick one.
// described is what DESCRIBE gave for the files with these options.
func (p *Paths) checkDateOrder(ctx context.Context, read *plan.FileRead, paths []string, options string, described [][]types.Value) error {
	for _, option := range dateOptions {
		at := slices.IndexFunc(described, func(column []types.Value) bool { return column[1] == option.duckType })
		if _, given := read.Options[option.name]; given || at < 0 {
			continue
		}
		guess, err := p.db.Rows(ctx, fmt.Sprintf("SELECT coalesce(%s, '') FROM sniff_csv(%s%s)", option.name, ducksql.String(paths[0]), options))
		if err != nil {
			return Explain(err)
		}
		var fitting []string
		for _, format := range orders(guess[0][0].(string)) {
			setting := option.name + " => " + ducksql.String(format)
			other, err := p.describe(ctx, readSQL(read, paths, options+", "+setting))
			if err != nil {
				return err
			}
			if slices.EqualFunc(described, other, func(a, b []types.Value) bool { return a[1] == b[1] }) {
				fitting = append(fitting, setting)
			}
		}
		if len(fitting) > 1 {
			return pgerr.New(pgerr.InvalidDatetimeFormat, "the order of day and month in column %q is ambiguous", described[at][0]).
				WithHint("Add the option %s.", strings.Join(fitting, " or "))
		}
	}
	return nil
}

// orders returns a format in each customary order, or nothing if its order is certain.
func orders(format string) []string {
	match := openOrder.FindStringSubmatch(format)
	if match == nil {
		return nil
	}
	layouts := []string{"%d/%m/%Y", "%m/%d/%Y"}
	if strings.Contains(format, "%y") {
		layouts = []string{"%d/%m/%y", "%m/%d/%y", "%y/%m/%d"}
	}
	for i, layout := range layouts {
		layouts[i] = strings.ReplaceAll(layout, "/", match[1]) + match[2]
	}
	return layouts
}
