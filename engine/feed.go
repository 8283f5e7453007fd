package engine

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

const (
	feedFunction = "lakegate_feed"
	chunkRows    = 2048
	// A chunk of large rows ends early, at about chunkBytes.
	chunkBytes = 16 << 20
)

var errFeedReleased = errors.New("the feed has been released")

type feed struct {
	columns []types.Type
	count   int

	// A scan holds mu for reading while it calls the reader.
	mu   sync.RWMutex
	open func() types.RowReader // nil once released
}

// Feed makes Go rows readable in SQL, on any connection, until release is called. The SQL is a table
// function call with the columns c0, c1, …; with no columns it has one that is NULL. Each scan calls
// open once, and fails with exactly the reader's error. After release returns, no reader is called
// again, so it waits for a call that is under way.
func (e *Engine) Feed(columns []types.Type, open func() types.RowReader) (sql string, release func()) {
	return e.CountedFeed(columns, 0, open)
}

// CountedFeed is Feed for about count rows, by which the engine orders its joins. A count of 0 says nothing.
func (e *Engine) CountedFeed(columns []types.Type, count int, open func() types.RowReader) (sql string, release func()) {
	id, f := e.lastFeed.Add(1), &feed{columns: columns, count: count, open: open}
	e.feeds.Store(id, f)
	return feedFunction + "(" + strconv.FormatInt(id, 10) + ")", func() {
		e.feeds.Delete(id)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.open = nil
	}
}

func (c *Conn) registerFeeds() error {
	id := duckdb.CreateLogicalType(duckdb.TypeBigInt)
	defer duckdb.DestroyLogicalType(&id)
	raw := duckdb.CreateTableFunction()
	defer duckdb.DestroyTableFunction(&raw)

	duckdb.TableFunctionSetName(raw, feedFunction)
	duckdb.TableFunctionAddParameter(raw, id)
	duckdb.TableFunctionSupportsProjectionPushdown(raw, true)
	hookFeeds(raw, c.engine.handle(c.engine))
	if duckdb.RegisterTableFunction(c.raw, raw) != duckdb.StateSuccess {
		return errors.New("DuckDB refuses the function " + feedFunction)
	}
	return nil
}

// boundFeed is a feed in one statement's plan.
type boundFeed struct {
	*feed
	engine *Engine
	connID uint64
}

func (e *Engine) bindFeed(info duckdb.BindInfo) (*boundFeed, error) {
	id := duckdb.BindGetParameter(info, 0)
	defer duckdb.DestroyValue(&id)
	found, ok := e.feeds.Load(duckdb.GetInt64(id))
	if !ok {
		return nil, errFeedReleased
	}
	f := found.(*feed)
	for i := range max(len(f.columns), 1) {
		logical, err := logicalType(f.columnType(i))
		if err != nil {
			return nil, err
		}
		duckdb.BindAddResultColumn(info, "c"+strconv.Itoa(i), logical)
		duckdb.DestroyLogicalType(&logical)
	}
	if f.count > 0 {
		duckdb.BindSetCardinality(info, duckdb.IdxT(f.count), false)
	}
	var client duckdb.ClientContext
	duckdb.TableFunctionGetClientContext(info, &client)
	return &boundFeed{f, e, connectionID(client)}, nil
}

// columnType also answers for the placeholder that DuckDB needs where there is no column.
func (f *feed) columnType(index int) types.Type {
	if index >= len(f.columns) {
		return types.Type{OID: types.Bool}
	}
	return f.columns[index]
}

// scan is one pass over a feed. DuckDB runs it on one thread at a time.
type scan struct {
	*boundFeed
	wanted  []int // the feed's column for each output column
	writers []*writer
	growing []*writer // those whose values have no fixed size
	reader  types.RowReader
	drained bool
}

func (f *boundFeed) startScan(info duckdb.InitInfo) *scan {
	wanted := make([]int, duckdb.InitGetColumnCount(info))
	for i := range wanted {
		wanted[i] = int(min(duckdb.InitGetColumnIndex(info, duckdb.IdxT(i)), duckdb.IdxT(len(f.columns))))
	}
	return &scan{boundFeed: f, wanted: wanted, writers: make([]*writer, len(wanted))}
}

// fill reads the next chunk. An empty one ends the scan.
func (s *scan) fill(output duckdb.DataChunk) (err error) {
	if s.drained {
		return nil
	}
	for i, column := range s.wanted {
		raw := duckdb.DataChunkGetVector(output, duckdb.IdxT(i))
		if s.writers[i] == nil {
			if s.writers[i], err = newWriter(raw, s.columnType(column)); err != nil {
				return err
			}
			if slices.Contains([]vector.Kind{vector.String, vector.Blob, vector.List, vector.Struct}, s.writers[i].vector.Kind) {
				s.growing = append(s.growing, s.writers[i])
			}
		}
		s.writers[i].reset(raw, chunkRows)
	}
	rows, err := s.read()
	if err != nil {
		return err
	}
	for _, w := range s.writers {
		if err := w.finish(); err != nil {
			return err
		}
	}
	duckdb.DataChunkSetSize(output, duckdb.IdxT(rows))
	return nil
}

func (s *scan) read() (int, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.open == nil {
		return 0, pgerr.From(errFeedReleased)
	}
	if s.reader == nil {
		s.reader = s.open()
	}
	for row := range chunkRows {
		values, err := s.reader.Next()
		if errors.Is(err, io.EOF) {
			s.drained = true
			return row, nil
		}
		if err != nil {
			return 0, err
		}
		for i, column := range s.wanted {
			var value types.Value
			if column < len(s.columns) {
				value = values[column]
			}
			if err := s.writers[i].Set(row, value); err != nil {
				return 0, err
			}
		}
		bytes := 0
		for _, w := range s.growing {
			bytes += w.bytes()
		}
		if bytes > chunkBytes {
			return row + 1, nil
		}
	}
	return chunkRows, nil
}
