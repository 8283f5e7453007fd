// Command gen writes pg_type.json and zones.json from the PostgreSQL 17 that its argument connects to.
package main

import (
	_ "embed"

	"github.com/lakegate/lakegate/internal/pggen"
)

//go:embed pg_type.sql
var typesQuery string

//go:embed zones.sql
var zonesQuery string

func main() {
	pggen.Main("pg_type.json", typesQuery)
	pggen.Main("zones.json", zonesQuery)
}
