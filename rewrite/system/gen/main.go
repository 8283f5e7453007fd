// Command gen writes relations.json and fixed.json from the PostgreSQL 17 that its argument connects to.
package main

import (
	_ "embed"

	"github.com/lakegate/lakegate/internal/pggen"
)

//go:embed relations.sql
var relations string

//go:embed fixed.sql
var fixed string

func main() {
	pggen.Main("relations.json", relations)
	pggen.Main("fixed.json", fixed)
}
