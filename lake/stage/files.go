package stage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/lake/store"
)

// rowGroupRows is the size of DuckDB's Parquet row groups.
const rowGroupRows = 122880

// FileSet is the Parquet files of one write, with one tenant to a file.
type FileSet struct {
	// Table is the form in which the rows were written.
	Table *meta.Table
	// Registrable says that the files can join the lake as they are, if the table still has that form.
	Registrable bool
	// Taken says that the lake has, or may have, registered the files.
	Taken bool

	store store.Store
	dir   string
	files []file
}

type file struct{ path, tenant string }

// NewFileSet starts a set in the folder of a table that can register it.
func NewFileSet(db *meta.DB, table *meta.Table) *FileSet {
	return &FileSet{Table: table, Registrable: true, store: db.Store, dir: table.Dir}
}

// Paths lists a tenant's files, or with "" all of them.
func (s *FileSet) Paths(tenant string) []string {
	var paths []string
	for _, f := range s.files {
		if tenant == "" || f.tenant == tenant {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// Tenants lists the tenant of each file.
func (s *FileSet) Tenants() []string {
	tenants := make([]string, len(s.files))
	for i, f := range s.files {
		tenants[i] = f.tenant
	}
	return tenants
}

// From is a FROM clause that reads files under the name meta.Alias.
func From(paths []string) string {
	return "FROM read_parquet(" + ducksql.Strings(paths) + ", hive_partitioning = false) AS " + meta.Alias
}

// Stored selects the columns c0, c1, … of a FROM item in the form in which the table stores them.
func Stored(table *meta.Table, from string) string {
	columns := make([]string, len(table.Columns))
	for i, c := range table.Columns {
		columns[i] = c.Stored.Write("r."+plan.ColumnName(i), c.Type) + " AS " + ducksql.Ident(c.Name)
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + from + " AS r"
}

// Feed makes rows of a table a FROM item, until release is called.
func Feed(eng *engine.Engine, table *meta.Table, rows [][]types.Value) (from string, release func()) {
	columns := make([]types.Type, len(table.Columns))
	for i, c := range table.Columns {
		columns[i] = c.Type
	}
	return eng.Feed(columns, func() types.RowReader { return types.SliceReader(rows) })
}

// TenantOf is the tenant of a row in memory, or "" if it has none.
func TenantOf(table *meta.Table, row []types.Value) string {
	if table.Tenant < 0 || row[table.Tenant] == nil {
		return ""
	}
	return string(types.AppendText(nil, table.Columns[table.Tenant].Type, row[table.Tenant], nil))
}

// WriteRows writes rows from memory.
func (s *FileSet) WriteRows(ctx context.Context, eng *engine.Engine, rows [][]types.Value) error {
	conn, err := eng.Conn()
	if err != nil {
		return err
	}
	defer conn.Release()
	from, release := Feed(eng, s.Table, rows)
	defer release()
	tenant := TenantOf(s.Table, rows[0])
	if slices.ContainsFunc(rows, func(row []types.Value) bool { return TenantOf(s.Table, row) != tenant }) {
		tenant = ""
	}
	_, err = s.Write(ctx, conn, from, tenant)
	return err
}

// Write writes and counts the rows of a FROM item. tenant is theirs, if they are known to have just one.
func (s *FileSet) Write(ctx context.Context, conn *engine.Conn, from, tenant string) (int64, error) {
	dir, name, options := s.dir, "lakegate-"+rand.Text()+".parquet", ""
	if s.Table.Tenant >= 0 {
		key := s.Table.Columns[s.Table.Tenant].Name
		if tenant != "" {
			dir += escape(key) + "=" + escape(tenant) + "/"
		} else {
			name, options = "", fmt.Sprintf(", PARTITION_BY (%s), WRITE_PARTITION_COLUMNS, APPEND, FILENAME_PATTERN 'lakegate-{uuid}'", ducksql.Ident(key))
		}
	}
	if err := s.store.MakeDir(dir); err != nil {
		return 0, FileError(err)
	}
	result, err := conn.Rows(ctx, fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, RETURN_FILES%s)",
		Stored(s.Table, from), ducksql.String(strings.TrimSuffix(dir+name, "/")), options))
	if err != nil {
		return 0, err
	}
	paths, _ := result[0][1].([]types.Value)
	for _, written := range paths {
		f := file{path: written.(string)}
		if s.Table.Tenant >= 0 {
			_, escaped, _ := strings.Cut(path.Base(path.Dir(f.path)), "=")
			if f.tenant, err = url.PathUnescape(escaped); err != nil {
				return 0, err
			}
		}
		s.files = append(s.files, f)
	}
	return result[0][0].(int64), nil
}

// escape spells a partition's name or value as DuckDB does in a path.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// FileError is a failure of the store, in a form that a client may see.
func FileError(cause error) error {
	code := pgerr.IOError
	if errors.Is(cause, syscall.ENOSPC) {
		code = pgerr.DiskFull
	}
	return &pgerr.Error{Code: code, Message: "could not write the lake's files", Hint: "The server log has the cause.", Cause: cause}
}
