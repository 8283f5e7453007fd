// Package remote reads tables of the PostgreSQL databases that the operator has named.
// It goes by binary COPY, so that each value arrives exactly, in its own type.
package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/copyfmt"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

const connectTimeout = 10 * time.Second

// Sources has the databases by name. A connection lasts for one request.
type Sources map[string]*pgconn.Config

// Parse checks the URLs, and connects to none.
func Parse(urls map[string]string) (Sources, error) {
	sources := Sources{}
	for name, url := range urls {
		config, err := pgconn.ParseConfig(url)
		if err != nil || !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") { // the error can quote the password
			return nil, fmt.Errorf("the source %q is not a valid URL; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded", name)
		}
		if config.ConnectTimeout == 0 {
			config.ConnectTimeout = connectTimeout
		}
		config.RuntimeParams["client_encoding"], sources[name] = "UTF8", config
	}
	return sources, nil
}

// Table is a source's table or view.
type Table struct {
	Columns []catalog.Column

	source, name string
	config       *pgconn.Config
	// asText marks the columns whose types the gateway lacks.
	asText []bool
}

// Describe finds a table's columns.
func (s Sources) Describe(ctx context.Context, source, name string) (*Table, error) {
	if s[source] == nil {
		return nil, pgerr.New(pgerr.UndefinedObject, "source %q does not exist", source).
			WithHint("The config file names these under sources: %s.", strings.Join(append(slices.Sorted(maps.Keys(s)), "no others"), ", "))
	}
	parts, valid := ident.Split(name, '.')
	if !valid || len(parts) == 0 || len(parts) > 2 {
		return nil, pgerr.New(pgerr.InvalidName, "invalid name syntax").WithHint("Name the table as 'schema.table'.")
	}
	for i, part := range parts {
		parts[i] = quote(part)
	}
	t := &Table{source: source, name: strings.Join(parts, "."), config: s[source]}
	return t, t.connected(ctx, func(conn *pgconn.PgConn) error {
		described, err := conn.Prepare(ctx, "", "SELECT * FROM "+t.name, nil)
		if err != nil {
			return err
		}
		for _, field := range described.Fields {
			column, known := types.WithMod(types.OID(field.DataTypeOID), field.TypeModifier), isPlain(types.OID(field.DataTypeOID))
			if !known {
				column = types.Of(types.Text)
			}
			t.Columns, t.asText = append(t.Columns, catalog.Column{Name: field.Name, Type: column}), append(t.asText, !known)
		}
		return nil
	})
}

// plainTypes mean the same in any database.
var plainTypes = []types.OID{
	types.Bool, types.Bytea, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric, types.Text, types.Varchar, types.BPChar,
	types.JSON, types.JSONB, types.UUID, types.Date, types.Time, types.Timestamp, types.TimestampTZ, types.Interval,
}

func isPlain(oid types.OID) bool {
	return slices.ContainsFunc(plainTypes, func(plain types.OID) bool { return oid == plain || oid == plain.Array() })
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// connected passes on what the source's server says of a statement. Of a failure to connect the client learns nothing but that.
func (t *Table) connected(ctx context.Context, work func(*pgconn.PgConn) error) error {
	conn, err := pgconn.ConnectConfig(ctx, t.config)
	if err == nil {
		defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
		err = work(conn)
		if refusal, said := errors.AsType[*pgconn.PgError](err); said && ctx.Err() == nil && refusal.Severity == "ERROR" {
			return pgerr.New(pgerr.Code(refusal.Code), "source %q: %s", t.source, refusal.Message)
		}
	}
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return &pgerr.Error{Code: pgerr.ConnectionFailure, Message: fmt.Sprintf("could not read from source %q", t.source), Hint: "The server log has the cause.", Cause: err}
}

// query selects some columns. It passes on the filters that mean the same there, whatever the collation.
func (t *Table) query(positions []int, filters []plan.Filter) string {
	var columns []string
	for _, position := range positions {
		if columns = append(columns, quote(t.Columns[position].Name)); t.asText[position] {
			columns[len(columns)-1] += "::text"
		}
	}
	sql := "SELECT " + strings.Join(columns, ", ") + " FROM " + t.name + " WHERE true"
	for _, f := range filters {
		ordered := slices.Contains([]types.OID{types.Bool, types.Int2, types.Int4, types.Int8, types.Numeric, types.UUID, types.Date, types.Timestamp, types.TimestampTZ}, f.Type.OID)
		zoned := (f.Type.OID == types.TimestampTZ) != (t.Columns[f.Column].Type.OID == types.TimestampTZ)
		if !t.asText[f.Column] && !zoned && (ordered || f.Type.OID == types.Text && f.Operator == "=") {
			text := strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(string(types.AppendText(nil, f.Type, f.Value, nil)))
			sql += fmt.Sprintf(" AND %s %s E'%s'::%s", quote(t.Columns[f.Column].Name), f.Operator, text, f.Type.OID)
		}
	}
	return sql
}

// Read returns a read of some columns, each opening of which is one COPY. stop ends those that are under way.
func (t *Table) Read(ctx context.Context, positions []int, filters []plan.Filter) (read *plan.RowsRead, stop func(), err error) {
	read = &plan.RowsRead{}
	var names []string
	for _, position := range positions {
		names, read.Columns = append(names, t.Columns[position].Name), append(read.Columns, t.Columns[position].Type)
	}
	options, err := copyfmt.NewOptions([]copyfmt.Option{{Name: "format", Value: "binary", HasValue: true}}, names, true)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	read.Open = func(context.Context) types.RowReader {
		out, in := io.Pipe()
		context.AfterFunc(ctx, func() { _ = in.CloseWithError(context.Cause(ctx)) })
		running.Go(func() { _ = in.CloseWithError(t.copyTo(ctx, in, t.query(positions, filters))) })
		return copyfmt.NewReader(out, t.name, read.Columns, options, nil)
	}
	return read, func() { cancel(); running.Wait() }, err
}

func (t *Table) copyTo(ctx context.Context, out io.Writer, query string) error {
	return t.connected(ctx, func(conn *pgconn.PgConn) error {
		buffered := bufio.NewWriterSize(out, 256<<10)
		if _, err := conn.CopyTo(ctx, buffered, "COPY ("+query+") TO STDOUT (FORMAT binary)"); err != nil {
			return err
		}
		return buffered.Flush()
	})
}
