package meta

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lakegate/lakegate/internal/ducksql"
)

type kind int

const (
	duckDBFile kind = iota
	sqliteFile
	postgres
)

const (
	connectTimeout = 5 * time.Second
	poolSize       = 6
)

// Location says where a catalog is.
type Location struct {
	// File is the absolute path of a DuckDB or SQLite catalog, or empty.
	File string

	kind   kind
	pool   *pgxpool.Config
	schema string
	// options are libpq's, without the secrets, which DuckDB would print in its errors.
	options url.Values
}

// notAPath matches other programs' ways to name a database: URLs, DuckDB's prefixes and libpq's keywords.
// Taken as a path, one would start an empty lake in a file that is named after its password.
var notAPath = regexp.MustCompile(`://|^(postgres|postgresql|mysql|ducklake):|(^|\s)(host|service|dbname|user|password)\s*=`)

// ParseLocation reads the --catalog flag.
func ParseLocation(catalog string) (*Location, error) {
	if strings.HasPrefix(catalog, "postgres://") || strings.HasPrefix(catalog, "postgresql://") {
		return parsePostgres(catalog)
	}
	location := &Location{kind: duckDBFile}
	path, isSQLite := strings.CutPrefix(catalog, "sqlite:")
	if isSQLite {
		location.kind = sqliteFile
	}
	if path == "" || notAPath.MatchString(path) {
		return nil, errors.New("--catalog is not understood; give a postgres:// URL, sqlite:PATH, or the path of a DuckDB file")
	}
	var err error
	location.File, err = filepath.Abs(path)
	return location, err
}

func parsePostgres(catalog string) (*Location, error) {
	// The parsers' own errors can quote the password.
	invalid := errors.New("--catalog is not a valid URL; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded")
	address, err := url.Parse(catalog)
	if err != nil {
		return nil, invalid
	}
	location := &Location{kind: postgres, schema: "public", options: address.Query()}
	if location.options.Has("metadata_schema") {
		location.schema = location.options.Get("metadata_schema")
		location.options.Del("metadata_schema")
		address.RawQuery = strings.ReplaceAll(location.options.Encode(), "+", "%20")
	}
	if location.pool, err = pgxpool.ParseConfig(address.String()); err != nil {
		return nil, invalid
	}
	for _, inSecret := range []string{"host", "port", "dbname", "user", "password", "sslpassword"} {
		location.options.Del(inSecret)
	}
	if !location.options.Has("connect_timeout") {
		location.pool.ConnConfig.ConnectTimeout = connectTimeout
		location.options.Set("connect_timeout", fmt.Sprint(connectTimeout.Seconds()))
	}
	location.pool.MaxConns = poolSize
	// One round trip, and no prepared statement for a pooler to lose.
	location.pool.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	return location, nil
}

// Embedded reports whether the catalog serves one process only.
func (l *Location) Embedded() bool { return l.kind == duckDBFile }

// Same reports whether two locations are spellings of one.
func (l *Location) Same(other *Location) bool {
	if l.kind != postgres || other.kind != postgres {
		return l.File == other.File
	}
	ours, theirs := l.pool.ConnConfig, other.pool.ConnConfig
	return ours.Host == theirs.Host && ours.Port == theirs.Port && ours.Database == theirs.Database && l.schema == other.schema
}

// Extensions names what the engine must load to attach the catalog.
func (l *Location) Extensions() []string {
	return map[kind][]string{
		duckDBFile: {"ducklake"},
		sqliteFile: {"ducklake", "sqlite_scanner"},
		postgres:   {"ducklake", "postgres_scanner"},
	}[l.kind]
}

// attachSQL returns the statements that attach the lake. options are further ones for ATTACH.
func (l *Location) attachSQL(options string) []string {
	attach := func(path string) string {
		return fmt.Sprintf("ATTACH %s AS %s (%s)", ducksql.String("ducklake:"+path), Lake, options)
	}
	switch l.kind {
	case duckDBFile:
		return []string{attach(l.File)}
	case sqliteFile:
		options += ", META_BUSY_TIMEOUT 5000"
		return []string{attach("sqlite:" + l.File)}
	}
	var settings []string
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`, " ", `\ `)
	for _, name := range slices.Sorted(maps.Keys(l.options)) {
		settings = append(settings, name+"="+escape.Replace(l.options.Get(name)))
	}
	options += ", META_SECRET 'catalog', METADATA_SCHEMA " + ducksql.String(l.schema)
	server := l.pool.ConnConfig
	return []string{
		fmt.Sprintf("CREATE TEMPORARY SECRET catalog (TYPE postgres, HOST %s, PORT %d, DATABASE %s, USER %s, PASSWORD %s)",
			ducksql.String(server.Host), server.Port, ducksql.String(server.Database), ducksql.String(server.User), ducksql.String(server.Password)),
		fmt.Sprintf("SET GLOBAL pg_pool_max_connections = %d", maxBulkReads),
		"SET GLOBAL pg_pool_acquire_mode = 'force'",
		attach("postgres:" + strings.Join(settings, " ")),
	}
}
