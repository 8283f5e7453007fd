// Package pggen is the body of the programs that copy facts from PostgreSQL 17's catalogs into data files.
package pggen

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Main runs a query on the server that the program's argument connects to, and writes its rows, which are JSON, as an array.
func Main(file, query string) {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen CONNECTION_STRING")
	}
	if err := generate(context.Background(), os.Args[1], file, query); err != nil {
		log.Fatal(err)
	}
}

func generate(ctx context.Context, connString, file, query string) error {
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
	return os.WriteFile(file, []byte("[\n"+strings.Join(lines, ",\n")+"\n]\n"), 0o644)
}
