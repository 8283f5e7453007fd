// Package lake reads and writes one DuckLake: sources, local copies, stages and the committer.
package lake

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/vector"
)

// Config mirrors the flags of the same names.
type Config struct {
	DataDir      string
	Catalog      string // "" is DATA_DIR/catalog.ducklake
	DataPath     string // "" is what the catalog records, or else DATA_DIR/data/
	ImportPaths  []string
	TenantColumn string
	MemoryLimit  int64
	CacheSize    int64 // 0 turns local copies off
	Bucket       BucketAccess
	Extensions   engine.Extensions
	Functions    []vector.Function
	Log          *zap.Logger
	Metrics      prometheus.Registerer // may be nil
}

// BucketAccess holds what the AWS_* variables say.
type BucketAccess struct {
	KeyID, Secret, SessionToken, Region string
	Endpoint                            string // a URL, or empty
}

// Lake is an open DuckLake. It is safe for concurrent use.
type Lake struct{}

// Open attaches the lake, creating it if need be. An error is one sentence that tells the operator what to do.
// A new lake has the schema public, on which everyone has USAGE, and no role.
func Open(ctx context.Context, config Config) (*Lake, error) { panic("todo") }

// Close waits for queued commits and stops the engine.
func (l *Lake) Close() error { panic("todo") }

// Catalog is no older than any commit acknowledged before the call.
func (l *Lake) Catalog(ctx context.Context) (*catalog.Catalog, error) { panic("todo") }

// TenantColumn is the column name that scopes a table by default.
func (l *Lake) TenantColumn() string { panic("todo") }

// Begin starts a transaction for a role and tenant, which the commit records. It costs nothing until it is used.
func (l *Lake) Begin(role, tenant string) *Txn { panic("todo") }

// Txn is a snapshot and a stage. One goroutine uses it at a time.
type Txn struct{}

// Advance moves to the latest snapshot, keeping what is staged. It must come before the first read.
// Results that are open stay at their own snapshot.
func (t *Txn) Advance(ctx context.Context) error { panic("todo") }

// Snapshot is the id of the snapshot that is being read.
func (t *Txn) Snapshot() int64 { panic("todo") }

// Catalog is the snapshot's catalog with the transaction's own DDL.
func (t *Txn) Catalog() *catalog.Catalog { panic("todo") }

// SetCatalog stages DDL. c must derive from Catalog().
func (t *Txn) SetCatalog(c *catalog.Catalog) error { panic("todo") }

// NewOID returns an OID for a new object.
func (t *Txn) NewOID() catalog.OID { panic("todo") }

// FileColumns checks the path and the options, and describes the files.
func (t *Txn) FileColumns(ctx context.Context, file *plan.FileRead) ([]catalog.Column, error) {
	panic("todo")
}

// Query starts a query, which sees the staged rows too. ctx covers it until it is closed, and reaches
// Go functions. Several results may be open at once; close them all before the transaction ends.
func (t *Txn) Query(ctx context.Context, query *plan.Query) (*Result, error) { panic("todo") }

// Insert stages rows and counts them. On an error it stages none.
func (t *Txn) Insert(ctx context.Context, write *plan.Write) (int64, error) { panic("todo") }

// Commit ends the transaction, and returns nil only once the stage is a durable snapshot.
func (t *Txn) Commit(ctx context.Context) error { panic("todo") }

// Rollback discards the stage. After Commit it does nothing.
func (t *Txn) Rollback() { panic("todo") }

// Result is a streaming result.
type Result struct{}

// Next returns a chunk that is valid until the next call, or nil at the end.
func (r *Result) Next() (*vector.Chunk, error) { panic("todo") }

// Close abandons what is left, and frees the sources.
func (r *Result) Close() { panic("todo") }
