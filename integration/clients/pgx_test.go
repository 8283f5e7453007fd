package clients

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A session is a pgx connection that writes what it is told to a transcript.
type session struct {
	*pgx.Conn
	*transcript
	t *testing.T
}

func connect(t *testing.T, url string, seen *transcript) session {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return session{conn, seen, t}
}

// query shows a statement's rows and tag. It must succeed.
func (s session) query(sql string, args ...any) {
	s.t.Helper()
	rows, _ := s.Query(s.t.Context(), sql, args...)
	values, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	if err != nil {
		s.t.Errorf("%s\n  %v", sql, err)
	}
	s.show(values, rows.CommandTag())
}

// showFailure shows the SQLSTATE of what must be a server's error.
func (s session) showFailure(err error) {
	s.t.Helper()
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		s.t.Fatalf("want an error from the server, got %v", err)
	}
	s.show(failure.Code)
}

func TestPgx(t *testing.T) {
	compare(t, func(t *testing.T, l login) string {
		s := connect(t, l.url(), new(transcript))
		must(t, s.Ping(t.Context()))
		for _, step := range []func(session){pgxQueryModes, pgxCopy, pgxBatches, pgxNestedTransactions, pgxLoadTypes} {
			step(s)
		}
		return s.String()
	})
}

func pgxQueryModes(s session) {
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe,
		pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		s.query("SELECT id, total::float8, placed, note FROM orders WHERE id = ANY($1) AND placed > $2 AND total > $3 ORDER BY id LIMIT $4",
			mode, []int64{6, 7, 8}, time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), 1.5, 2)
	}
}

func pgxCopy(s session) {
	s.query("CREATE TABLE readings (id int PRIMARY KEY, at timestamptz, value numeric(8,3), tags text[], raw bytea)")
	n, err := s.CopyFrom(s.t.Context(), pgx.Identifier{"readings"}, []string{"id", "at", "value", "tags", "raw"},
		pgx.CopyFromSlice(1000, func(i int) ([]any, error) {
			return []any{i, time.Unix(int64(i), 0), float64(i) / 8, []string{fmt.Sprint(i), ""}, []byte{byte(i)}}, nil
		}))
	must(s.t, err)
	s.show(n)
	s.query("SELECT sum(value)::text, max(at), max(tags), count(DISTINCT raw) FROM readings")
}

func pgxBatches(s session) {
	send := func(ids ...int) error {
		var batch pgx.Batch
		for _, id := range ids {
			batch.Queue("INSERT INTO readings (id) VALUES ($1)", id)
		}
		return s.SendBatch(s.t.Context(), &batch).Close()
	}
	must(s.t, send(-1, -2))
	s.showFailure(send(-3, -1, -4))
	s.query("SELECT id FROM readings WHERE id < 0 ORDER BY id")
}

func pgxNestedTransactions(s session) {
	ctx := s.t.Context()
	must(s.t, pgx.BeginTxFunc(ctx, s.Conn, pgx.TxOptions{IsoLevel: pgx.Serializable}, func(tx pgx.Tx) error {
		s.query("DELETE FROM readings WHERE id >= $1", 10)
		s.showFailure(pgx.BeginFunc(ctx, tx, func(inner pgx.Tx) error {
			s.query("DELETE FROM readings")
			_, err := inner.Exec(ctx, "SELECT 1 / count(*) FROM readings")
			return err
		}))
		return nil
	}))
	s.query("SELECT count(*) FROM readings")
}

func pgxLoadTypes(s session) {
	s.query("CREATE TYPE mood AS ENUM ('sad', 'glad')")
	one, err := s.LoadType(s.t.Context(), "mood")
	must(s.t, err)
	all, err := s.LoadTypes(s.t.Context(), []string{"mood", "_mood"})
	must(s.t, err)
	s.TypeMap().RegisterTypes(all)
	s.show(one.Name, len(all))
	s.query("SELECT $1::mood[]", []string{"glad", "sad"})
}
