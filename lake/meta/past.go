package meta

import (
	"context"
	"fmt"
	"time"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// pastModels is how many snapshots' definitions a tracker keeps.
const pastModels = 32

// Past is the lake at an earlier snapshot. It serves one statement, since the snapshot may expire.
type Past struct {
	ID      int64
	Catalog *catalog.Catalog
	model   *model
}

// Table returns how a table was stored, or nil if it was not in the lake.
func (p *Past) Table(oid catalog.OID) *Table { return p.model.tables[oid] }

// View returns an outside writer's view, or nil.
func (p *Past) View(oid catalog.OID) *View { return p.model.views[oid] }

// Slice returns all the rows of a table that was in the lake.
func (p *Past) Slice(oid catalog.OID) Slice {
	return Slice{Version: newVersion(p.Table(oid), p.ID), Snapshot: p.ID, Table: p.Table(oid)}
}

// At returns a snapshot no later than present.
func (t *Tracker) At(ctx context.Context, present *Snapshot, id int64) (*Past, error) {
	if id > present.ID {
		return nil, t.db.unavailable(ctx, present, id)
	}
	rows, err := t.db.query(ctx, "SELECT snapshot_id FROM $meta.ducklake_snapshot WHERE snapshot_id = $id", args{"id": id})
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, t.db.unavailable(ctx, present, id)
	}
	m, known := t.past.Get(id)
	if present.model.snapshot <= id {
		m = present.model
	} else if !known {
		then := &Snapshot{ID: id, db: t.db}
		if err := t.remodel(ctx, beforeAll(t.db), then); err != nil {
			return nil, err
		}
		m = then.model
		t.past.Add(id, m)
	}
	return &Past{ID: id, Catalog: m.catalog, model: m}, nil
}

// micros is a snapshot's time as a bigint. SQLite keeps it as text.
const micros = "CAST(extract(epoch FROM CAST(snapshot_time AS TIMESTAMPTZ)) * 1000000 AS BIGINT)"

// SnapshotAt finds the last snapshot, up to present, that was made by a time.
func (db *DB) SnapshotAt(ctx context.Context, present *Snapshot, at types.Instant) (int64, error) {
	rows, err := db.query(ctx, "SELECT max(snapshot_id) FROM $meta.ducklake_snapshot WHERE snapshot_id <= $present AND $micros <= $at",
		args{"present": present.ID, "micros": micros, "at": max(int64(at), 0)})
	if err != nil {
		return 0, err
	}
	if rows[0][0] == nil {
		return 0, db.outOfRange(ctx, present, pgerr.SnapshotTooOld, fmt.Sprintf("the lake has no snapshot as old as %s", spellTime(at)))
	}
	return number(rows[0][0]), nil
}

func (db *DB) unavailable(ctx context.Context, present *Snapshot, id int64) error {
	if id < 0 || id > present.ID {
		return db.outOfRange(ctx, present, pgerr.InvalidParameterValue, fmt.Sprintf("snapshot %d does not exist", id))
	}
	return db.outOfRange(ctx, present, pgerr.SnapshotTooOld, fmt.Sprintf("snapshot %d has expired", id))
}

// outOfRange adds to a problem which snapshots there are.
func (db *DB) outOfRange(ctx context.Context, present *Snapshot, code pgerr.Code, problem string) error {
	rows, err := db.query(ctx, "SELECT snapshot_id, $micros FROM $meta.ducklake_snapshot ORDER BY snapshot_id LIMIT 1", args{"micros": micros})
	if err != nil {
		return err
	}
	oldest := number(rows[0][0])
	return pgerr.New(code, "%s; snapshots %d to %d are available", problem, oldest, max(oldest, present.ID)).
		WithDetail("The oldest was made at %s.", spellTime(types.Instant(number(rows[0][1]))))
}

func spellTime(at types.Instant) []byte {
	return types.AppendText(nil, types.Of(types.TimestampTZ), at, &types.Style{Zone: time.UTC})
}

// Lifetime returns the snapshot that made a table, and the last one up to present that has it.
func (db *DB) Lifetime(ctx context.Context, present *Snapshot, table *Table) (first, last int64, err error) {
	rows, err := db.query(ctx, "SELECT min(begin_snapshot), max(coalesce(end_snapshot - 1, $present)) FROM $meta.ducklake_table WHERE table_id = $table",
		args{"table": table.ID, "present": present.ID})
	if err != nil {
		return 0, 0, err
	}
	return number(rows[0][0]), min(number(rows[0][1]), present.ID), nil
}
