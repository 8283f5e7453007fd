package lake

import (
	"context"
	"errors"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/lake/meta"
)

// Finding says how a table, or a view that DuckDB made, is stored and served.
type Finding struct {
	Name     string
	Relation *catalog.Relation
	Stored   *meta.Table
	meta.Survey
	// Problem says why a view cannot be read.
	Problem string
}

// Check reads an existing lake, and writes nothing to its catalog or data path. DataDir is for scratch files alone.
func Check(ctx context.Context, config Config) (snapshot int64, findings []Finding, err error) {
	l := &Lake{config: config}
	defer func() { err = errors.Join(err, l.Close()) }()
	if err := l.attach(ctx, true); err != nil {
		return 0, nil, err
	}
	head := l.tracker.Head()
	for _, relation := range head.Catalog.Relations() {
		finding := Finding{Name: head.Catalog.FullName(relation), Relation: relation}
		if view := head.View(relation.OID); view != nil {
			finding.Stored, finding.Problem = &view.Table, view.Problem
		} else if version := head.Version(relation.OID); version == nil {
			continue
		} else {
			finding.Stored = version.Table
			if finding.Survey, err = l.db.Survey(ctx, version.Table, head.ID); err != nil {
				return 0, nil, err
			}
		}
		findings = append(findings, finding)
	}
	return head.ID, findings, nil
}
