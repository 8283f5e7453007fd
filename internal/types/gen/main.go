// Command gen writes pg_type.json from the PostgreSQL 17 that its argument connects to.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
)

//go:embed pg_type.sql
var query string

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen CONNECTION_STRING")
	}
	if err := generate(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(ctx context.Context, connString string) error {
	conn, err := pgx.Connect(ctx, connString)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if version := conn.PgConn().ParameterStatus("server_version"); !strings.HasPrefix(version, "17.") {
		return fmt.Errorf("the server is PostgreSQL %s, not 17", version)
	}
	rows, _ := conn.Query(ctx, query) // CollectRows reports the error
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	return os.WriteFile("pg_type.json", []byte("[\n"+strings.Join(lines, ",\n")+"\n]\n"), 0o644)
}
