package funcs

import (
	"slices"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func init() {
	Register("enum_labels", Impl{SeesNulls: true, Row: enumLabels})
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
