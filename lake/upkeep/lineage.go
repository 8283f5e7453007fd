package upkeep

import (
	"context"
	"fmt"

	"github.com/lakegate/lakegate/lake/commit"
	"github.com/lakegate/lakegate/lake/meta"
)

// dropSavedRows deletes what was saved for the steps of lineage whose snapshots have expired. As for any table, the next expiry frees the files.
func (k *Keeper) dropSavedRows(ctx context.Context) error {
	oldest, err := k.db.OldestSnapshot(ctx)
	if err != nil {
		return err
	}
	_, err = k.committer.Move(ctx, func(head *meta.Snapshot) (*commit.Move, error) {
		rows := head.Lineage.Rows
		if rows.ID == meta.Planned {
			return nil, nil
		}
		return &commit.Move{Table: rows, SQL: fmt.Sprintf("DELETE FROM %s WHERE version < %d", rows.SQL(), oldest), Removes: true}, nil
	})
	return err
}
