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
	survey.Sorted, err = db.Sorted(ctx, table)
	return survey, err
}
