// Package duck is plain DuckDB for tests and benchmarks: not locked down, and with every optimizer on.
package duck

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

// DB is an instance with one connection. Any error ends the test.
type DB struct {
	// Close frees the instance's files before the test ends.
	Close func()

	t        testenv.T
	instance *engine.Engine
	conn     *engine.Conn
	others   []*engine.Conn
}

// Open starts an instance with the given extensions.
func Open(t testenv.T, extensions ...string) *DB {
	t.Helper()
	instance, err := engine.Open(context.Background(), engine.Config{
		Extensions: engine.Extensions{Source: "wheels"}, Load: extensions, SpillDir: t.TempDir(),
	})
	db := &DB{t: t, instance: instance}
	db.check("starting", err)
	db.conn, err = instance.Conn()
	db.check("connecting", err)
	db.Close = sync.OnceFunc(func() {
		for _, conn := range append(db.others, db.conn) {
			conn.Close()
		}
		instance.Close()
	})
	t.Cleanup(db.Close)
	db.Exec("SET GLOBAL disabled_optimizers = ''")
	return db
}

// Attach starts an instance whose default database, lake, is the given one, which it creates if need be.
// An embedded lake admits one process at a time.
func Attach(t testenv.T, lake testenv.Lake) *DB {
	t.Helper()
	db := Open(t, "ducklake", "postgres_scanner", "sqlite_scanner", "httpfs")
	catalog, options := filepath.Join(lake.Dir, "catalog.ducklake"), "DATA_PATH "+ducksql.String(lake.DataPath())
	if strings.HasPrefix(lake.Catalog, "sqlite:") {
		catalog = lake.Catalog
	} else if lake.Catalog != "" {
		server, err := pgconn.ParseConfig(lake.Catalog)
		db.check("reading the catalog's URL", err)
		db.Exec(fmt.Sprintf("CREATE SECRET catalog (TYPE postgres, HOST '%s', PORT %d, DATABASE '%s', USER '%s', PASSWORD '%s')",
			server.Host, server.Port, server.Database, server.User, server.Password))
		catalog, options = "postgres:", options+", META_SECRET 'catalog'"
	}
	if bucket := lake.Bucket; bucket.Name != "" {
		endpoint, err := url.Parse(bucket.Endpoint)
		db.check("reading the endpoint", err)
		db.Exec(fmt.Sprintf("CREATE SECRET (TYPE s3, PROVIDER config, KEY_ID '%s', SECRET '%s', REGION '%s', ENDPOINT '%s', URL_STYLE 'path', USE_SSL false)",
			bucket.KeyID, bucket.Secret, bucket.Region, endpoint.Host))
	}
	db.Exec(fmt.Sprintf("ATTACH %s AS lake (%s)", ducksql.String("ducklake:"+catalog), options), "USE lake")
	return db
}

// Connect returns another connection to the instance, which it closes with db.
func (db *DB) Connect() *DB {
	db.t.Helper()
	conn, err := db.instance.Conn()
	db.check("connecting", err)
	db.others = append(db.others, conn)
	return &DB{Close: db.Close, t: db.t, instance: db.instance, conn: conn}
}

// Exec runs statements one by one.
func (db *DB) Exec(statements ...string) {
	db.t.Helper()
	for _, sql := range statements {
		_, err := db.conn.Exec(context.Background(), sql)
		db.check(sql, err)
	}
}

// Try runs a statement, and returns its error instead of ending the test.
func (db *DB) Try(sql string) error {
	_, err := db.Query(sql)
	return err
}

// Scan passes on each chunk of a result as it is computed.
func (db *DB) Scan(sql string, each func(*vector.Chunk)) {
	db.t.Helper()
	stream, err := db.conn.Query(context.Background(), sql)
	db.check(sql, err)
	defer stream.Close()
	for {
		chunk, err := stream.Next()
		if db.check(sql, err); chunk == nil {
			return
		}
		each(chunk)
	}
}

// Rows returns a small result of numbers, dates and strings as text. NULL is empty.
func (db *DB) Rows(sql string) [][]string {
	db.t.Helper()
	rows, err := db.Query(sql)
	if err != nil {
		db.t.Fatalf("%v", err)
	}
	return rows
}

// Query is Rows that returns its error instead of ending the test.
func (db *DB) Query(sql string) ([][]string, error) {
	values, err := db.conn.Rows(context.Background(), sql)
	if err != nil {
		return nil, fmt.Errorf("DuckDB: %.300s: %s", sql, engine.Reason(err))
	}
	rows := make([][]string, len(values))
	for i, row := range values {
		for _, value := range row {
			rows[i] = append(rows[i], text(value))
		}
	}
	return rows, nil
}

func text(value types.Value) string {
	switch value := value.(type) {
	case nil:
		return ""
	case types.Micros:
		return string(types.AppendTimestamp(nil, value))
	case types.Days:
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(value)).Format(time.DateOnly)
	}
	return fmt.Sprint(value)
}

func (db *DB) check(doing string, err error) {
	db.t.Helper()
	if err != nil {
		db.t.Fatalf("DuckDB: %.300s: %s", doing, engine.Reason(err))
	}
}
