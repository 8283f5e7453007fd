package engine

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

type readerFunc func() ([]types.Value, error)

func (f readerFunc) Next() ([]types.Value, error) { return f() }

// repeated yields a row count times, and then fails with end.
func repeated(row []types.Value, count int, end error) func() types.RowReader {
	return func() types.RowReader {
		left := count
		return readerFunc(func() ([]types.Value, error) {
			if left--; left < 0 {
				return nil, end
			}
			return row, nil
		})
	}
}

func TestFeedCarriesEveryType(t *testing.T) {
	e, conn := open(t, Config{})
	var columns []types.Type
	rows := make([][]types.Value, 2*chunkRows+7)
	for _, s := range samples() {
		columns = append(columns, s.t)
		for i := range rows {
			rows[i] = append(rows[i], s.values[i%len(s.values)])
		}
	}
	feed, release := e.Feed(columns, func() types.RowReader { return types.SliceReader(rows) })
	defer release()
	got, err := conn.Rows(t.Context(), "FROM "+feed)
	if err != nil {
		t.Fatal(Reason(err))
	}
	if !reflect.DeepEqual(rows, got) {
		t.Errorf("%.2000s", cmp.Diff(rows, got))
	}
	wantRow(t, connect(t, e), "SELECT c10, c2 FROM "+feed+" OFFSET 4 LIMIT 1", rows[4][10], rows[4][2])
	wantRow(t, conn, fmt.Sprintf("SELECT count(*) FROM (FROM %s UNION ALL FROM %[1]s)", feed), int64(2*len(rows)))
}

func TestFeedWithoutColumns(t *testing.T) {
	e, conn := open(t, Config{})
	feed, release := e.Feed(nil, repeated(nil, chunkRows, io.EOF))
	defer release()
	wantRow(t, conn, "SELECT count(*) FROM "+feed, int64(chunkRows))
}

func TestFeedFailures(t *testing.T) {
	e, conn := open(t, Config{})
	columns, own := []types.Type{types.Of(types.Int8)}, errors.New("a bad row")
	run(t, conn, "CREATE TABLE t (n BIGINT)")

	feed, release := e.Feed(columns, repeated([]types.Value{int64(1)}, 300000, own))
	if _, err := conn.Exec(t.Context(), "INSERT INTO t FROM "+feed); !errors.Is(err, own) {
		t.Errorf("INSERT gave %v", err)
	}
	if _, err := drain(t.Context(), conn, "FROM "+feed); !errors.Is(err, own) {
		t.Errorf("a stream gave %v", err)
	}
	release()
	if _, err := drain(t.Context(), conn, "FROM "+feed); err == nil {
		t.Error("a released feed was read")
	}

	feed, release = e.Feed(columns, func() types.RowReader { panic("in open") })
	if _, err := drain(t.Context(), conn, "FROM "+feed); !pgerr.Is(err, pgerr.InternalError) {
		t.Errorf("a panic gave %v", err)
	}
	release()
	wantRow(t, conn, "SELECT count(*) FROM t", int64(0))
}

func TestFeedReleasedDuringAScan(t *testing.T) {
	e, conn := open(t, Config{})
	var released, late atomic.Bool
	row := []types.Value{int64(1)}
	feed, release := e.Feed([]types.Type{types.Of(types.Int8)}, func() types.RowReader {
		return readerFunc(func() ([]types.Value, error) {
			late.CompareAndSwap(false, released.Load())
			return row, nil
		})
	})
	stream, err := conn.Query(t.Context(), "FROM "+feed)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	release()
	released.Store(true)
	for {
		chunk, err := stream.Next()
		if chunk != nil {
			continue
		}
		if !errors.Is(err, errFeedReleased) || late.Load() {
			t.Errorf("the scan ended with %v; read late: %v", err, late.Load())
		}
		return
	}
}

func BenchmarkFeed(b *testing.B) {
	e, conn := open(b, Config{})
	feed, release := e.Feed(
		[]types.Type{types.Of(types.Int8), types.Of(types.Text), types.Of(types.Text), types.NumericOf(12, 2), types.Of(types.Date)},
		repeated([]types.Value{int64(1), "acme", "a comment that is too long to inline", types.Decimal{Lo: 1234, Scale: 2}, types.Days(1)}, b.N, io.EOF))
	defer release()
	b.ResetTimer()
	run(b, conn, "SELECT count(COLUMNS(*)) FROM "+feed)
}
