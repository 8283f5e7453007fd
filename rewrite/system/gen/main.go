// Command gen writes relations.json from the PostgreSQL 17 that its argument connects to.
package main

import (
	_ "embed"

	"github.com/lakegate/lakegate/internal/pggen"
)

//go:embed relations.sql
var query string

func main() { pggen.Main("relations.json", query) }
