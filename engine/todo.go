// Package engine runs DuckDB. No other package imports it.
package engine

import (
	"context"

	"go.uber.org/zap"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

// Extensions says where the pinned extensions are kept and fetched from.
type Extensions struct {
	Dir    string // "" is the user's cache folder
	Source string // auto, duckdb, wheels or none
}

// Install fetches those of the named extensions that are missing; with no names, all four.
func (x Extensions) Install(ctx context.Context, log *zap.Logger, names ...string) error {
	panic("todo")
}

// Config describes an instance.
type Config struct {
	Extensions Extensions
	// Load names the extensions to load, installing them if need be.
	Load        []string
	SpillDir    string
	MemoryLimit int64 // bytes; 0 leaves DuckDB's default
	Functions   []vector.Function
	Log         *zap.Logger
}

// Engine is one DuckDB instance with an in-memory main database. Its time zone is always UTC.
type Engine struct{}

// Open starts an instance that can still attach databases and create secrets. Call Lock before any client's query.
func Open(ctx context.Context, config Config) (*Engine, error) { panic("todo") }

// Lock ends outside access, except under the given folders or bucket prefixes, and freezes the configuration.
func (e *Engine) Lock(ctx context.Context, allowed []string) error { panic("todo") }

// Close ends the instance. All connections must have been released.
func (e *Engine) Close() { panic("todo") }

// Conn takes a connection from the pool; it never waits for one.
func (e *Engine) Conn() (*Conn, error) { panic("todo") }

// Feed makes Go rows readable in SQL, on any connection, until release is called. The SQL is a table
// function call with the columns c0, c1, …. Each scan calls open once, and fails with exactly the
// reader's error. After release returns, no reader is called again.
func (e *Engine) Feed(columns []types.Type, open func() types.RowReader) (sql string, release func()) {
	panic("todo")
}

// Conn runs one statement at a time. Cancelling a statement's context interrupts it, and it
// fails with context.Cause. Other failures are *pgerr.Error, safe to show to a client.
type Conn struct{}

// Release returns the connection to the pool. It must have no open transaction, temporary object or setting.
func (c *Conn) Release() { panic("todo") }

// Close drops the connection with whatever state it has.
func (c *Conn) Close() { panic("todo") }

// Exec runs one statement and returns the number of rows that it changed.
func (c *Conn) Exec(ctx context.Context, sql string) (int64, error) { panic("todo") }

// Rows runs one statement and returns all of a small result.
func (c *Conn) Rows(ctx context.Context, sql string) ([][]types.Value, error) { panic("todo") }

// Query starts a streaming statement. ctx covers it until the stream is closed.
func (c *Conn) Query(ctx context.Context, sql string) (*Stream, error) { panic("todo") }

// Stream is a result that is computed as it is read.
type Stream struct{}

// Next returns a chunk that is valid until the next call, or nil at the end.
func (s *Stream) Next() (*vector.Chunk, error) { panic("todo") }

// Close abandons what is left.
func (s *Stream) Close() { panic("todo") }

// IsCommitRace reports that a DuckLake commit failed because another snapshot came first.
func IsCommitRace(err error) bool { panic("todo") }

// IsDecimalOverflow reports an overflow that wider decimals might not have.
func IsDecimalOverflow(err error) bool { panic("todo") }

// Reason is DuckDB's own text for an error, for the operator only. It may hold paths and data, and has passwords removed.
func Reason(err error) string { panic("todo") }

// Versions returns DuckDB's version and the DuckLake format's.
func Versions() (duckdb, ducklake string) { panic("todo") }
