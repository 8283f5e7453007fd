package lake

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// viewSource has DuckDB run a view of its own on the committed rows of all tenants.
func (s *statement) viewSource(ctx context.Context, read *plan.ViewRead) (string, error) {
	snapshot, view, err := s.outsideView(ctx, read)
	switch {
	case err != nil:
		return "", err
	case view.Problem != "":
		return "", pgerr.New(pgerr.InvalidObjectDefinition, `DuckDB cannot run view "%s"`, read.View.Name).WithDetail("%s", view.Problem)
	}
	overlay := &stage.Overlay{Relation: read.View, Columns: read.Columns}
	scan := overlay.Select(func(position int) string { return view.Columns[position].Read(meta.Alias) }) + view.Scan(snapshot)
	if s.mayStream() {
		s.lake.reads.scan.Inc()
		return "(" + scan + stage.Fence + ")", nil
	}
	rows, err := s.filtered(ctx, scan)
	return "(" + rows + ")", err
}

func (s *statement) outsideView(ctx context.Context, read *plan.ViewRead) (snapshot int64, view *meta.View, err error) {
	oid := read.View.OID
	if read.Snapshot != 0 {
		past, err := s.at(ctx, read.Snapshot)
		if err != nil {
			return 0, nil, err
		}
		return past.ID, past.View(oid), nil
	}
	present := s.view.snapshot
	if err := stage.SameTable(read.View, present.Catalog.Relation(oid)); err != nil {
		return 0, nil, err
	}
	view = present.View(oid)
	if slices.ContainsFunc(s.view.staged.Tables(), func(table catalog.OID) bool {
		return present.Version(table) != nil && slices.Contains(view.Mentions, present.Version(table).Table.ID)
	}) {
		return 0, nil, pgerr.Unsupported("reading a view that DuckDB made, after changing one of its tables in the same transaction,")
	}
	return present.ID, view, nil
}
