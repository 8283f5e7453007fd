package funcs

import (
	"slices"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func init() {
	Register("enum_labels", Impl{SeesNulls: true, Row: enumLabels})
}

// SortKey is Key for ordering, where an enum counts by the position of its label.
func SortKey(sql string, t types.Type, env *Env) (string, error) {
	if !scalarOf(t.OID).IsEnum() {
		return Key(sql, t), nil
	}
	enum, err := env.Style.Enum(scalarOf(t.OID))
	if err != nil {
		return "", err
	}
	labels := ducksql.Literal(valuesOf(enum.Labels), types.Of(types.Text).Array())
	if t.OID.IsEnum() {
		return "list_position(" + labels + ", " + sql + ")", nil
	}
	return "list_transform(" + sql + ", lambda element: list_position(" + labels + ", element))", nil
}

// enumLabels is enum_range, enum_first or enum_last. A NULL bound is open.
func enumLabels(s *Site, bounds []types.Value) (types.Value, error) {
	enum, err := s.Env.Style.Enum(s.Args[0].OID)
	if err != nil {
		return nil, err
	}
	labels := valuesOf(enum.Labels)
	if len(bounds) == 2 {
		if last := slices.Index(labels, bounds[1]); last >= 0 {
			labels = labels[:last+1]
		}
		return labels[min(max(slices.Index(valuesOf(enum.Labels), bounds[0]), 0), len(labels)):], nil
	}
	switch {
	case s.Name == "enum_range":
		return labels, nil
	case len(labels) == 0:
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "enum %s contains no values", enum.Name)
	case s.Name == "enum_first":
		return labels[0], nil
	}
	return labels[len(labels)-1], nil
}
