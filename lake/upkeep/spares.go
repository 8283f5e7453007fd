package upkeep

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/lakegate/lakegate/lake/commit"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/stage"
)

// DuckLake deletes the files of a commit whose answer is lost. A process that died before it learnt the outcome has left only their spares.

// RecoverFiles puts such files back at once, since their tables cannot be read without them. The spares go later, as orphans.
func RecoverFiles(ctx context.Context, db *meta.DB) error {
	listed, err := db.Store.List(ctx, db.DataPath)
	if err != nil {
		return stage.FileError(err)
	}
	known, err := db.KnownNames(ctx)
	if err != nil {
		return err
	}
	return putBack(ctx, db, listed, known)
}

// putBack copies those of some files that are spares to their originals, if the catalog knows these.
func putBack(ctx context.Context, db *meta.DB, files []string, known map[string]bool) error {
	for _, file := range files {
		if original, spare := strings.CutSuffix(file, commit.SpareSuffix); spare && known[path.Base(original)] {
			if err := db.Store.Copy(ctx, file, original); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return stage.FileError(err)
			}
			if err := db.Store.Sync(db.DataPath, []string{original}); err != nil {
				return stage.FileError(err)
			}
		}
	}
	return nil
}
