// Command gen writes pg_type.json from the PostgreSQL 17 that its argument connects to.
package main

import (
	_ "embed"

	"github.com/lakegate/lakegate/internal/pggen"
)

//go:embed pg_type.sql
var query string

func main() { pggen.Main("pg_type.json", query) }
