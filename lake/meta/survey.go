package meta

import "context"

// Survey says what about a table's storage bears on how it is served.
type Survey struct {
	// Mixed counts the files of a scoped table that were not written for one tenant.
	Files, Mixed    int
	Inlined, Sorted bool
}

// Survey looks at a table of the latest snapshot.
func (db *DB) Survey(ctx context.Context, table *Table, snapshot int64) (survey Survey, err error) {
	files, err := db.Files(ctx, table)
	if err != nil {
		return survey, err
	}
	survey.Files = len(files)
	for _, file := range files {
		if file.Mixed {
			survey.Mixed++
		}
	}
	if survey.Inlined, err = db.mayBeInlined(ctx, args{"table": table.ID, "snapshot": snapshot}); err != nil {
		return survey, err
	}
	sorted, err := db.query(ctx, "SELECT sort_id FROM $meta.ducklake_sort_info WHERE table_id = $table AND end_snapshot IS NULL", args{"table": table.ID})
	survey.Sorted = len(sorted) > 0
	return survey, err
}
