package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/internal/testenv/duck"
	"github.com/lakegate/lakegate/internal/vector"
)

// A client queries one system as the tenant.
type client interface {
	// Rows returns a small result as text.
	Rows(sql string) [][]string
	// Try runs a statement. Unlike the other methods, it may be called from any goroutine.
	Try(sql string) error
	// Stream passes on the first column, a bigint, of each row as it arrives.
	Stream(sql string, each func(int64))
}

// A wireClient speaks the Postgres protocol, in its text format.
type wireClient struct {
	*scope
	conn *pgconn.PgConn
}

func (s *scope) connect(url string) wireClient {
	conn, err := pgconn.Connect(context.Background(), url)
	s.check(err)
	s.Cleanup(func() { _ = conn.Close(context.Background()) })
	return wireClient{s, conn}
}

func (c wireClient) scan(sql string, each func([][]byte)) error {
	results := c.conn.Exec(context.Background(), sql)
	for results.NextResult() {
		for rows := results.ResultReader(); rows.NextRow(); {
			each(rows.Values())
		}
	}
	if err := results.Close(); err != nil {
		return fmt.Errorf("%w\n%s", err, sql)
	}
	return nil
}

func (c wireClient) Try(sql string) error { return c.scan(sql, func([][]byte) {}) }

func (c wireClient) exec(format string, args ...any) { c.Rows(fmt.Sprintf(format, args...)) }

func (c wireClient) Rows(sql string) (rows [][]string) {
	c.check(c.scan(sql, func(values [][]byte) {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = string(value)
		}
		rows = append(rows, row)
	}))
	return rows
}

func (c wireClient) Stream(sql string, each func(int64)) {
	c.check(c.scan(sql, func(values [][]byte) {
		n, err := strconv.ParseInt(string(values[0]), 10, 64)
		c.check(err)
		each(n)
	}))
}

// A duckClient is DuckDB in this process, so it neither encodes nor sends its rows.
type duckClient struct{ *duck.DB }

func (c duckClient) Stream(sql string, each func(int64)) {
	c.Scan(sql, func(chunk *vector.Chunk) {
		for _, n := range vector.Slice[int64](&chunk.Columns[0]) {
			each(n)
		}
	})
}
