package imports

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

// keepFractions returns the options that keep DuckDB from rounding a 1.5 in a column whose sample has only integers.
// It reads all rows, unless the query sets the size of the sample. described is what DESCRIBE gave for the files.
func (p *Paths) keepFractions(ctx context.Context, read *plan.FileRead, paths []string, options string, described [][]types.Value) (string, error) {
	if _, given := read.Options["sample_size"]; given || read.Format == "parquet" {
		return "", nil
	}
	if read.Format == "json" {
		return ", sample_size := -1, maximum_sample_files := -1", nil
	}
	// DuckDB holds a sample of CSV in memory, so the rest is checked by a query.
	var names, checks []string
	for i, column := range described {
		names = append(names, plan.ColumnName(i))
		if column[1] == "BIGINT" {
			setting := ducksql.String(column[0].(string)) + ": 'DOUBLE'"
			checks = append(checks, fmt.Sprintf("CASE WHEN bool_or(TRY_CAST(%s AS DOUBLE) %% 1 <> 0) THEN %s END", names[i], ducksql.String(setting)))
		}
	}
	if len(checks) == 0 {
		return "", nil
	}
	if _, given := read.Options["all_varchar"]; !given {
		options += ", all_varchar := true"
	}
	found, err := p.db.Rows(ctx, fmt.Sprintf("SELECT concat_ws(', ', %s) FROM %s AS f(%s)",
		strings.Join(checks, ", "), readSQL(read, paths, options), strings.Join(names, ", ")))
	if err != nil {
		return "", Explain(err)
	}
	if settings := found[0][0].(string); settings != "" {
		return ", types := {" + settings + "}", nil
	}
	return "", nil
}
