package imports

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

// options gives the type of each option that a format takes. They mean what they do in DuckDB.
var options = map[string]map[string]types.OID{
	"parquet": {"union_by_name": types.Bool, "hive_partitioning": types.Bool, "filename": types.Bool, "binary_as_string": types.Bool},
	"csv": {
		"header": types.Bool, "delim": types.Text, "sep": types.Text, "quote": types.Text, "escape": types.Text,
		"nullstr": types.Text, "comment": types.Text, "skip": types.Int8, "all_varchar": types.Bool, "sample_size": types.Int8,
		"dateformat": types.Text, "timestampformat": types.Text, "decimal_separator": types.Text, "null_padding": types.Bool,
		"normalize_names": types.Bool, "compression": types.Text, "encoding": types.Text,
		"union_by_name": types.Bool, "hive_partitioning": types.Bool, "filename": types.Bool,
	},
	"json": {
		"format": types.Text, "records": types.Text, "sample_size": types.Int8, "maximum_depth": types.Int8,
		"dateformat": types.Text, "timestampformat": types.Text, "compression": types.Text,
		"union_by_name": types.Bool, "hive_partitioning": types.Bool, "filename": types.Bool,
	},
}

// readSQL is the call that reads the files, with options from optionsSQL.
func readSQL(read *plan.FileRead, paths []string, options string) string {
	return "read_" + read.Format + "(" + ducksql.Strings(paths) + options + ")"
}

func optionsSQL(read *plan.FileRead) (string, error) {
	allowed, known := options[read.Format]
	if !known {
		return "", pgerr.Unsupported("the file format %q", read.Format)
	}
	var sql strings.Builder
	for _, name := range slices.Sorted(maps.Keys(read.Options)) {
		oid, known := allowed[name]
		if !known {
			return "", pgerr.New(pgerr.FeatureNotSupported, "read_%s has no option %q", read.Format, name).
				WithHint("Its options are %s.", strings.Join(slices.Sorted(maps.Keys(allowed)), ", "))
		}
		var text string
		switch value := read.Options[name].(type) {
		case string:
			text = value
		case bool:
			text = strconv.FormatBool(value)
		case int64:
			text = strconv.FormatInt(value, 10)
		default:
			return "", pgerr.New(pgerr.InvalidParameterValue, "option %q takes a value of type %s", name, oid)
		}
		value, err := types.Parse(types.Of(oid), text, nil)
		if err != nil {
			return "", pgerr.New(pgerr.InvalidParameterValue, "option %q takes a value of type %s", name, oid)
		}
		sql.WriteString(", " + ducksql.Ident(name) + " := " + ducksql.Literal(value, types.Of(oid)))
	}
	return sql.String(), nil
}

// Explain adds DuckDB's own account to an error in reading files. Only those who may see every tenant can read files.
func Explain(err error) error {
	known := *pgerr.From(err)
	if known.Cause == nil || known.Code == pgerr.QueryCanceled || known.Code == pgerr.OutOfMemory || engine.IsFatal(err) {
		return err
	}
	reason, _, _ := strings.Cut(engine.Reason(err), "\n\nLINE ")
	reason, _, _ = strings.Cut(reason, "\nPossible ") // fixes, in DuckDB's syntax
	headline, detail, _ := strings.Cut(strings.TrimSpace(reason), "\n")
	switch {
	case engine.IsMissingFile(err):
		known.Code = pgerr.UndefinedFile
	case engine.IsBadFile(err):
		known.Code = pgerr.BadCopyFileFormat
	case known.Code != pgerr.InternalError:
		known.Detail = strings.TrimSpace(reason)
		return &known
	default:
		known.Code = pgerr.IOError
	}
	known.Message, known.Detail, known.Hint = "could not read file: "+headline, strings.TrimSpace(detail), ""
	return &known
}
