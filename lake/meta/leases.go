package meta

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
)

// Gateways that share a Postgres catalog publish their holds in one table beside DuckLake's:
//
//	process   the gateway
//	since     all its work that began before this has ended
//	snapshot  it needs none before this one
//	renewed   when it last said so; after LeaseLength it is taken for dead
//
// Times are microseconds on the catalog's clock, so the gateways' own need not agree.
const (
	leaseTable  = "$meta.lakegate_lease"
	LeaseLength = time.Minute

	catalogNow = "CAST(extract(epoch FROM now()) * 1000000 AS BIGINT)"
)

// Moment is a point in time, on this process's clock and on the catalog's.
type Moment struct {
	local   time.Time
	catalog int64
}

// Now returns a moment no earlier than the call.
func (db *DB) Now(ctx context.Context) (Moment, error) {
	if db.pool == nil {
		return Moment{local: time.Now()}, nil
	}
	rows, err := db.query(ctx, "SELECT "+catalogNow, nil)
	if err != nil {
		return Moment{}, err
	}
	return Moment{local: time.Now(), catalog: number(rows[0][0])}, nil
}

// Process names this process's lease.
func (db *DB) Process() string { return db.process }

// RenewLease publishes the holds as of a moment, when the process had reached a snapshot.
func (db *DB) RenewLease(ctx context.Context, at Moment, reached int64) error {
	if db.pool == nil {
		return nil
	}
	since, snapshot := db.holds.oldest()
	values := args{
		"process": ducksql.String(db.process), "snapshot": min(snapshot, reached),
		"since": at.catalog - max(time.Since(since), 0).Microseconds(), "lapse": LeaseLength.Microseconds(),
	}
	const renew = "INSERT INTO " + leaseTable + " VALUES ($process, $since, $snapshot, " + catalogNow + ") " +
		"ON CONFLICT (process) DO UPDATE SET since = excluded.since, snapshot = excluded.snapshot, renewed = excluded.renewed"
	_, err := db.query(ctx, renew, values)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == string(pgerr.UndefinedTable) {
		_, unmade := db.query(ctx, "CREATE TABLE "+leaseTable+" (process text PRIMARY KEY, since bigint, snapshot bigint, renewed bigint)", nil)
		if _, err = db.query(ctx, renew, values); err != nil && unmade != nil { // another gateway may have made it
			return unmade
		}
	}
	return err
}

// EndLease removes the lease of a process that has stopped, and those that have lapsed.
func (db *DB) EndLease(ctx context.Context, process string) error {
	if db.pool == nil {
		return nil
	}
	_, err := db.query(ctx, "DELETE FROM "+leaseTable+" WHERE process = $process OR renewed < "+catalogNow+" - $lapse",
		args{"process": ducksql.String(process), "lapse": LeaseLength.Microseconds()})
	return err
}

// Needs is what the work in hand needs, in all gateways.
type Needs struct {
	since Moment
	// Snapshot is the oldest that must stay.
	Snapshot int64
}

// Past reports whether all the work that began before a moment has ended.
func (n Needs) Past(m Moment) bool {
	return n.since.local.After(m.local) && n.since.catalog >= m.catalog
}

// Needs joins this process's holds with the others' leases.
func (db *DB) Needs(ctx context.Context) (Needs, error) {
	n := Needs{since: Moment{catalog: noSnapshot}}
	if n.since.local, n.Snapshot = db.holds.oldest(); db.pool == nil {
		return n, nil
	}
	rows, err := db.query(ctx, "SELECT since, snapshot FROM "+leaseTable+" WHERE process <> $process AND renewed >= "+catalogNow+" - $lapse",
		args{"process": ducksql.String(db.process), "lapse": LeaseLength.Microseconds()})
	for _, row := range rows {
		n.since.catalog, n.Snapshot = min(n.since.catalog, number(row[0])), min(n.Snapshot, number(row[1]))
	}
	return n, err
}

// Settled reports whether all this process's work that began before a time has ended.
func (db *DB) Settled(before time.Time) bool {
	since, _ := db.holds.oldest()
	return since.After(before)
}
